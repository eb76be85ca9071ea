"""A bounded sample of an index's keypoints, drawn by the recordings' content and so without regard to their names."""

import logging
from dataclasses import dataclass

import numpy as np

from soundalike.analysis.keypoints import pass_key
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.features.salient_points import KEYPOINT, ULTRASOUND, expansions_for
from soundalike.index import Index
from soundalike.index.store.keypoints import KeypointStore
from soundalike.wording import counted

# Seconds here are those of the audio as it is played: for bats, eight times the recording's.

SAMPLED = 4 * 3600
STRETCH = 30
"""So many seconds are drawn, in stretches of so many."""

OPENED = 300 * 3600
"""The seconds of the recordings from which they are drawn, as those are read whole."""


@dataclass(frozen=True)
class Sample:
    stretches: list[tuple[str, Array]]
    """A file's name and some of its `KEYPOINT`s, of one expansion and in order of time."""
    share: float
    """Of all the audio."""


def samples_of(index: Index) -> dict[float, Sample]:
    """One for each time expansion that has keypoints."""
    store = KeypointStore(index.store.database)
    digests = {each: store.digests(pass_key(each)) for each in index.store.passes()}
    advice = "run `soundalike index` on it with no --method"
    require(any(digests.values()), f"{index.folder}: has no keypoints yet; {advice}")
    if lacking := sorted(index.store.stamps().keys() - max(digests.values(), key=len).keys()):
        message = f"Left out, for lack of keypoints: {counted(len(lacking), 'file')}, such as {lacking[0]}."
        logging.getLogger("soundalike").warning("%s `soundalike status` says why.", message)
    return {expansion: _sample(index, store, expansion, own) for expansion, own in digests.items()}


def _sample(index: Index, store: KeypointStore, expansion: float, digests: dict[str, str]) -> Sample:
    known = index.recordings()
    files = [file for file in sorted(digests, key=digests.__getitem__) if file in known]
    files = [file for file in files if expansion < ULTRASOUND or ULTRASOUND in expansions_for(known[file].rate)]
    if not files:
        return Sample([], 1.0)
    lengths = np.array([known[file].end for file in files]) * expansion
    opened = lengths[: _enough(lengths, OPENED)]
    owners = np.repeat(np.arange(len(opened)), np.ceil(opened / STRETCH).astype(int))
    starts = STRETCH * (np.arange(len(owners)) - np.searchsorted(owners, owners))
    seconds = np.minimum(opened[owners] - starts, STRETCH)
    order = np.random.default_rng(0).permutation(len(owners))
    drawn = np.sort(order[: _enough(seconds[order], SAMPLED)])

    used = np.unique(owners[drawn])
    stored = store.read(pass_key(expansion), [digests[files[each]] for each in used])
    stretches = []
    for owner, rows in zip(used, stored, strict=True):
        keypoints = np.frombuffer(rows, KEYPOINT)
        numbers = starts[drawn[owners[drawn] == owner]] // STRETCH
        stretches.append((files[owner], keypoints[np.isin(keypoints["time"] * expansion // STRETCH, numbers)]))
    is_whole = len(opened) == len(lengths) and len(drawn) == len(owners)
    return Sample(stretches, 1.0 if is_whole else float(seconds[drawn].sum() / lengths.sum()))


def _enough(seconds: Array, wanted: float) -> int:
    """How many of the first make up the seconds wanted."""
    return int(np.searchsorted(np.cumsum(seconds), wanted)) + 1
