"""From the keypoints of many recordings to one detection for each call."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.finding.points import Points
from soundalike.finding.query import Pass, Query
from soundalike.regions import Detection, Timeline

THRESHOLD = 0.5

EVEN_FIT = 0.106
"""The fit that scores 0.5, as scripts/calibrate_scores.py gives it."""

FIT_SPREAD = 0.15
"""The rise in fit that multiplies a score's odds by e. It only spreads scores out: they are not probabilities."""

BATCH = 2**16
"""Keypoints of short recordings that are taken together."""

ANCHORS_AT_ONCE = 512

APART = 2**40
"""Frames between the starts of stretches, when they are laid on one time line."""

CANDIDATE = np.dtype([("recording", np.intp), ("fit", np.float64), ("box", np.float64, 4)])


def find_calls(
    query: Query,
    stretches: Iterable[tuple[str, Array]],
    *,
    threshold: float = THRESHOLD,
    limit: int | None = None,
    label: str = "",
) -> list[Detection]:
    """The calls that score `threshold` or more, best first, and at most `limit` of them.

    A stretch is a recording's name and its `KEYPOINT`s in order of time. A score depends only on the query and on the
    keypoints within `query.reach`, so a stretch may be a whole recording, or just the surroundings of the keypoints
    that a first pass has picked. A name may come more than once.
    """
    require(0 <= threshold <= 1, f"a threshold must be between 0 and 1, not {threshold:g}")
    require(limit is None or limit > 0, "the number of detections must be at least 1")
    numbers: dict[str, int] = {}
    numbered = ((numbers.setdefault(name, len(numbers)), keypoints) for name, keypoints in stretches)
    best = _Best(fit_of(threshold), limit)
    for batch in _batches(numbered):
        for each in query.passes:
            _search(each, batch, best)
    names = list(numbers)
    calls = best.calls()
    rows = zip(calls["recording"].tolist(), calls["box"].tolist(), score_of(calls["fit"]).tolist(), strict=True)
    return [
        Detection(names[recording], start, end, label, score, "find", low=low, high=high)
        for recording, (start, end, low, high), score in rows
    ]


def score_of(fits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp((EVEN_FIT - fits) / FIT_SPREAD)))


def fit_of(score: float) -> float:
    with np.errstate(divide="ignore"):
        return float(EVEN_FIT + FIT_SPREAD * (np.log(score) - np.log(1 - score)))


class _Best:
    """The candidates so far, and the fit that another needs to be among the best `limit` calls."""

    def __init__(self, least_fit: float, limit: int | None) -> None:
        self.least_fit = least_fit
        self.limit = limit
        self.candidates = [np.zeros(0, CANDIDATE)]
        self.fresh = 0

    def add(self, candidates: Array) -> None:
        self.candidates.append(candidates[candidates["fit"] >= self.least_fit])
        self.fresh += len(self.candidates[-1])
        if self.limit and self.fresh >= 2 * self.limit:
            self.fresh = 0
            # Twice the limit, as a better candidate that is still to come may swallow two of these.
            candidates = np.concatenate(self.candidates)
            calls = _one_for_each_call(candidates, 2 * self.limit)
            if len(calls) == 2 * self.limit:
                self.least_fit = calls["fit"][-1]
                self.candidates = [candidates[candidates["fit"] >= self.least_fit]]

    def calls(self) -> Array:
        return _one_for_each_call(np.concatenate(self.candidates), self.limit)


def _one_for_each_call(candidates: Array, limit: int | None) -> Array:
    """The best first, without those that touch a better one in time."""
    ranked = candidates[np.lexsort((candidates["box"][:, 0], candidates["recording"], -candidates["fit"]))]
    timelines: defaultdict[int, Timeline] = defaultdict(Timeline)
    kept = []
    spans = zip(ranked["recording"].tolist(), ranked["box"][:, :2].tolist(), strict=True)
    for rank, (recording, (start, end)) in enumerate(spans):
        if timelines[recording].claim(start, end):
            kept.append(rank)
            if len(kept) == limit:
                break
    return ranked[kept]


def _batches(stretches: Iterable[tuple[int, Array]]) -> Iterator[list[tuple[int, Array]]]:
    batch = []
    size = 0
    for recording, keypoints in stretches:
        batch.append((recording, keypoints))
        size += len(keypoints)
        if size >= BATCH:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


def _search(query: Pass, batch: Sequence[tuple[int, Array]], best: _Best) -> None:
    """Fit the query at the most promising keypoints first, until none that is left could be among the best."""
    recordings = np.array([recording for recording, _ in batch])
    # Joined as bytes, since NumPy would compare the fields of every pair of arrays.
    keypoints = np.frombuffer(b"".join(own.tobytes() for _, own in batch), batch[0][1].dtype)
    is_heard = keypoints["expansion"] == query.expansion
    owners = np.repeat(np.arange(len(batch)), [len(own) for _, own in batch])[is_heard]
    points = Points.of(np.compress(is_heard, keypoints))
    points = points._replace(frames=points.frames + APART * owners)

    bounds = query.affinity(points)
    shortlist = np.flatnonzero(bounds >= best.least_fit)
    shortlist = shortlist[np.argsort(-bounds[shortlist], kind="stable")]
    for first in range(0, len(shortlist), ANCHORS_AT_ONCE):
        anchors = shortlist[first : first + ANCHORS_AT_ONCE]
        if bounds[anchors[0]] < best.least_fit:
            break
        near = _surroundings(points.frames, anchors, query.reach)
        fits, boxes = query.calls(points.chosen(near), np.searchsorted(near, anchors), APART * owners[anchors])
        candidates = np.empty(len(anchors), CANDIDATE)
        candidates["recording"] = recordings[owners[anchors]]
        candidates["fit"] = np.minimum(fits, bounds[anchors])
        candidates["box"] = boxes
        best.add(candidates)


def _surroundings(frames: Array, anchors: Array, reach: int) -> Array:
    """The indices of the points within `reach` frames of any anchor."""
    firsts = np.searchsorted(frames, frames[anchors] - reach)
    ends = np.searchsorted(frames, frames[anchors] + reach, side="right")
    changes = np.bincount(firsts, minlength=len(frames) + 1) - np.bincount(ends, minlength=len(frames) + 1)
    return np.flatnonzero(np.cumsum(changes))
