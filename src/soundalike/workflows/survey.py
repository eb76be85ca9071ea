"""A first look at a collection: a map of its segments, its clusters, and what is most unusual in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundalike.analysis.ultrasound import band_name
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.index import Index
from soundalike.index.filters import labelled
from soundalike.index.hits import Selection
from soundalike.learn.solvers.layout import Landscape
from soundalike.regions import Label, Region
from soundalike.similarity import Method
from soundalike.similarity.collection import Collection


@dataclass(frozen=True)
class Segment(Region):
    start: float
    end: float
    shift: int
    """The factor by which it was slowed for analysis: more than 1 for ultrasound."""


@dataclass(frozen=True)
class Cluster(Segment):
    """Segments that sound alike. `file`, `start` and `end` are those of the most typical."""

    cluster: int
    """Its number, from 1 for the largest."""
    segments: int
    recordings: int


@dataclass(frozen=True)
class Unusual(Segment):
    isolation: float
    """Its mean distance to the few segments that are most like it."""


@dataclass(frozen=True)
class Point(Segment):
    """A segment on the map."""

    cluster: int
    x: float
    y: float


def segments_at(collection: Collection, positions: Array) -> list[Segment]:
    files, spans = collection.recordings[positions].tolist(), collection.spans[positions].tolist()
    each = zip(files, spans, collection.shifts[positions].tolist(), strict=True)
    return [Segment(collection.files[file], start, end, shift) for file, (start, end), shift in each]


class Survey:
    """An index's segments as one method hears them, in `clusters` groups, or as many as stand apart best.

    Ultrasound does not compare with audible sound, so a survey is of one band `shift`: by default the commonest.
    Arrays are in the order of `collection`.
    """

    def __init__(
        self, index: Index, method: Method | str | None = None, *, clusters: int | None = None, shift: int | None = None
    ) -> None:
        require(clusters is None or 1 <= clusters <= 200, f"clusters must be from 1 to 200, not {clusters}")
        self.method, self._count = index.prepared(method), clusters
        sketch = index.sketch(self.method)
        counts = np.bincount(sketch.shifts)
        self.shifts: list[int] = np.flatnonzero(counts).tolist()
        self.shift = shift or int(counts.argmax())
        require(self.shift in self.shifts, f"{index.folder}: holds no {band_name(self.shift)}")
        self.collection = sketch.band(self.shift)
        self._landscape = Landscape(self.collection.signatures[:, 0])

    @property
    def places(self) -> Array:
        """(segments, 2) coordinates on the map, from 0 to 1."""
        return self._landscape.places

    @cached_property
    def membership(self) -> Array:
        """The number of each segment's cluster."""
        return np.asarray(self._landscape.clusters(self._count) + 1)

    @cached_property
    def typical(self) -> Array:
        """The position of each cluster's most typical segment."""
        numbers = range(1, self.membership.max() + 1)
        return np.array([self._landscape.typical(np.flatnonzero(self.membership == each)) for each in numbers])

    def clusters(self) -> list[Cluster]:
        """Largest first."""
        recordings = [self.collection.recordings[self.membership == each] for each in self.membership[self.typical]]
        return [
            Cluster(**vars(example), cluster=number, segments=len(members), recordings=len(np.unique(members)))
            for number, (example, members) in enumerate(zip(self.segments(self.typical), recordings, strict=True), 1)
        ]

    def points(self) -> list[Point]:
        """Every segment."""
        each = zip(
            self.segments(np.arange(len(self.places))), self.membership.tolist(), self.places.tolist(), strict=True
        )
        return [Point(**vars(segment), cluster=number, x=x, y=y) for segment, number, (x, y) in each]

    def unusual(self, k: int = 10) -> list[Unusual]:
        """The `k` segments that are least like any other, most unusual first, and no two side by side."""
        require(1 <= k <= 1000, f"k must be from 1 to 1,000, not {k}")
        positions, isolation = self._landscape.isolated(max(4 * k, 128))
        scores = np.zeros(len(self.collection.spans))
        scores[positions] = isolation
        chosen = np.array(Selection(k)(self.collection, -scores, scores > 0), int)
        return [
            Unusual(**vars(segment), isolation=score)
            for segment, score in zip(self.segments(chosen), scores[chosen].tolist(), strict=True)
        ]

    def varied(self, k: int, labels: Sequence[Label] = ()) -> list[Segment]:
        """Up to `k` segments that have none of `labels`, from each cluster in turn, the typical ones first."""
        allowed = ~labelled(self.collection, labels)
        shuffled = np.random.default_rng(0).permutation(len(allowed))
        order = np.concatenate([self.typical, shuffled[~np.isin(shuffled, self.typical)]])
        order = order[allowed[order]]
        turns = np.zeros(len(order), int)
        for number in np.unique(self.membership):
            is_member = self.membership[order] == number
            turns[is_member] = np.arange(is_member.sum())
        return self.segments(order[np.argsort(turns, kind="stable")[:k]])

    def segments(self, positions: Array) -> list[Segment]:
        return segments_at(self.collection, positions)

    def position(self, segment: Segment) -> int:
        """Where one of the collection's segments stands in its order."""
        in_file = self.collection.recordings == self.collection.files.index(segment.file)
        return int(np.argmax(in_file & (self.collection.spans[:, 0] == segment.start)))
