"""Scores of polyphonic event detection, by segment and by event, as in sed_eval. They know nothing of models."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.evaluation.classification import ClassScores


class Event(Protocol):
    @property
    def file(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...


@dataclass(frozen=True)
class Measure:
    """Scores over all classes together, their mean F1, and each one's own."""

    precision: float
    recall: float
    f1: float
    macro_f1: float
    classes: dict[str, ClassScores]


@dataclass(frozen=True)
class DetectionScores:
    segment: Measure
    """Whether each class is active in each second."""
    event: Measure
    """Whether each event's onset and offset were found."""
    onset: Measure
    """Whether each event's onset was found."""


def detection_scores(
    truth: Iterable[Event], found: Iterable[Event], *, segment: float = 1.0, collar: float = 0.2
) -> DetectionScores:
    """An onset may be `collar` seconds out, and an offset that or half of the event's length."""
    require(segment > 0 and collar >= 0, "segment must be above 0 s, and collar 0 s or more")
    spans: defaultdict[tuple[str, str], tuple[list[object], list[object]]] = defaultdict(lambda: ([], []))
    for side, events in enumerate((truth, found)):
        for event in events:
            require(event.start is not None, f"{event.file}: an event needs a start and an end")
            spans[event.label, event.file][side].append((event.start, event.end))
    counts: defaultdict[str, Array] = defaultdict(lambda: np.zeros((3, 3), int))
    for (label, _), sides in sorted(spans.items()):
        true, given = (np.array(sorted(side), float).reshape(-1, 2) for side in sides)  # type: ignore[type-var]
        active, claimed = _active(true, segment), _active(given, segment)
        counts[label] += [
            [len(active & claimed), len(claimed), len(active)],
            *([_matches(true, given, collar, offsets), len(given), len(true)] for offsets in (True, False)),
        ]
    return DetectionScores(*(_measure(list(counts), [each[kind] for each in counts.values()]) for kind in range(3)))


def are_real(truth: Iterable[Event], found: Sequence[Event]) -> Array:
    """Whether the middle of each event that was found lies in a true event of its class."""
    spans = defaultdict(list)
    for event in truth:
        spans[event.label, event.file].append((event.start, event.end))
    edges = {key: np.sort(np.array(each, float).T, axis=1) for key, each in spans.items()}
    is_real = np.zeros(len(found), bool)
    for at, event in enumerate(found):
        starts, ends = edges.get((event.label, event.file), np.zeros((2, 0)))
        middle = ((event.start or 0) + (event.end or 0)) / 2
        is_real[at] = np.searchsorted(starts, middle, side="right") > np.searchsorted(ends, middle)
    return is_real


def _active(spans: Array, segment: float) -> set[int]:
    return {at for start, end in spans for at in range(math.floor(start / segment), math.ceil(end / segment))}


def _matches(true: Array, given: Array, collar: float, offsets: bool) -> int:
    """The most pairs that can be made of two lists of spans, each in order of onset."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    nearby = np.searchsorted(given[:, 0], true[:, :1] + np.array([-1, 1]) * (collar + 1e-6))
    pairs = [
        (row, column)
        for row, (start, end) in enumerate(true)
        for column in range(*nearby[row])
        if abs(given[column, 0] - start) <= collar
        and (not offsets or abs(given[column, 1] - end) <= max(collar, 0.5 * (end - start)))
    ]
    if not pairs:
        return 0
    graph = csr_array((np.ones(len(pairs)), tuple(np.array(pairs, np.int32).T)), shape=(len(true), len(given)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def _measure(labels: Sequence[str], counts: Sequence[Array]) -> Measure:
    classes = {label: ClassScores.of(*each) for label, each in zip(labels, counts, strict=True)}
    overall = ClassScores.of(*sum(counts, np.zeros(3)))
    macro = sum(each.f1 for each in classes.values()) / max(1, len(classes))
    return Measure(overall.precision, overall.recall, overall.f1, macro, classes)
