"""Turn a query's distances into a varied list of hits."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array
from soundalike.similarity.collection import Collection

PER_FILE = 3


@dataclass(frozen=True)
class Hit:
    """A segment that sounds like the query. `file` is relative to the folder; lower `distance` is closer."""

    file: str
    start: float
    end: float
    distance: float


def best_hits(collection: Collection, distances: Array, allowed: Array, k: int, per_file: int) -> list[Hit]:
    """The `k` nearest `allowed` segments, none touching a better one.

    A file gives more than `per_file` of them only where the list could not be filled otherwise.
    """
    candidates = np.flatnonzero(allowed)
    taken: defaultdict[int, list[int]] = defaultdict(list)
    chosen: list[int] = []
    spare: list[int] = []
    for segment in candidates[np.argsort(distances[candidates], kind="stable")].tolist():
        same_file = taken[collection.recordings[segment]]
        if len(same_file) >= k or any(_touch(collection.spans[segment], collection.spans[i]) for i in same_file):
            continue
        (chosen if len(same_file) < per_file else spare).append(segment)
        same_file.append(segment)
        if len(chosen) == k:
            break
    best = sorted((chosen + spare)[:k], key=lambda i: distances[i])
    return [
        Hit(collection.files[collection.recordings[i]], start, end, float(distances[i]))
        for i, (start, end) in zip(best, collection.spans[best].tolist(), strict=True)
    ]


def _touch(one: Array, other: Array) -> bool:
    return bool(one[0] <= other[1] and other[0] <= one[1])
