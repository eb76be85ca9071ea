"""Hits: which segments become one, and their counts by site and hour."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.regions import Region
from soundalike.similarity.collection import Collection

HITS = 10
PER_FILE = 3


@dataclass(frozen=True)
class Hit(Region):
    """A segment that sounds like the query. Lower `distance` is closer."""

    start: float
    end: float
    distance: float
    site: str | None = None
    time: datetime | None = None
    """When the segment starts, in its site's time zone if that is known."""
    shift: int = 1
    """The factor by which it was slowed for analysis: more than 1 for ultrasound."""


@dataclass(frozen=True)
class Count:
    """The hits at one site in one hour of the day. Either is None where it is not known."""

    site: str | None
    hour: int | None
    hits: int


def count_hits(hits: Iterable[Hit]) -> list[Count]:
    counts = Counter((hit.site, hit.time.hour if hit.time else None) for hit in hits)
    order = sorted(counts, key=lambda key: (key[0] is None, key[0] or "", key[1] is None, key[1] or 0))
    return [Count(*key, counts[key]) for key in order]


@dataclass(frozen=True)
class Selection:
    """Which segments become hits: `k` varied ones, or all that lie `within` a distance."""

    k: int | None = None
    per_file: int = PER_FILE
    within: float | None = None

    def __post_init__(self) -> None:
        require(self.k is None or self.k >= 1, f"k must be at least 1, not {self.k}")
        require(self.per_file >= 1, f"per_file must be at least 1, not {self.per_file}")
        require(self.within is None or self.within >= 0, f"within must be a distance of 0 or more, not {self.within}")

    def __call__(self, collection: Collection, distances: Array, allowed: Array) -> list[int]:
        """The chosen segments, nearest first."""
        candidates = np.flatnonzero(allowed if self.within is None else allowed & (distances <= self.within))
        ranked: list[int] = candidates[np.argsort(distances[candidates], kind="stable")].tolist()
        if self.within is not None:
            return ranked[: self.k]
        return sorted(_varied(collection, ranked, self.k or HITS, self.per_file), key=lambda i: distances[i])


def _varied(collection: Collection, ranked: list[int], k: int, per_file: int) -> list[int]:
    """The first `k` segments that touch no better one.

    A file gives more than `per_file` of them only where the list could not be filled otherwise.
    """
    taken: defaultdict[int, list[int]] = defaultdict(list)
    chosen: list[int] = []
    spare: list[int] = []
    for segment in ranked:
        same_file = taken[collection.recordings[segment]]
        if len(same_file) >= k or any(_touch(collection.spans[segment], collection.spans[i]) for i in same_file):
            continue
        (chosen if len(same_file) < per_file else spare).append(segment)
        same_file.append(segment)
        if len(chosen) == k:
            break
    return (chosen + spare)[:k]


def _touch(one: Array, other: Array) -> bool:
    return bool(one[0] <= other[1] and other[0] <= one[1])
