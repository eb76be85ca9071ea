"""When things are heard: counts for each hour of each day, on the recordings' local clocks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.index import Filter, Hit, Index
from soundalike.index.filters import local_times
from soundalike.regions import place
from soundalike.similarity.collection import Collection
from soundalike.workflows.survey import Segment, segments_at


@dataclass(frozen=True)
class Hour:
    """An hour in which something was recorded."""

    day: date
    hour: int
    segments: int
    matches: int


class Calendar:
    """When some `hits` occur, or else the segments that pass the filter `where`.

    They are set beside all that was recorded in that filter's places and times. A segment that is indexed both as
    audible sound and as ultrasound counts once.
    """

    def __init__(self, index: Index, hits: Sequence[Hit] | None = None, where: Filter | None = None) -> None:
        self._collection = index.sketch()
        hours = local_hours(index, self._collection)
        require(hours.max() >= 0, "no recording has a time, in its metadata or its name")
        places_and_times = where and replace(where, label=())
        is_recorded = index.allowed(self._collection, places_and_times) & (hours >= 0)
        self._recorded = hours[_each_span_once(self._collection, is_recorded)]
        self._hits = None if hits is None else _first_of_each_span(hits)
        if self._hits is None:
            is_match = index.allowed(self._collection, where) & is_recorded
            self._positions = _each_span_once(self._collection, is_match)
            self._matched = hours[self._positions]
        else:
            times = [hit.time for hit in self._hits if hit.time]
            self._matched = np.array([24 * time.toordinal() + time.hour for time in times], int)

    def hours(self) -> list[Hour]:
        """In order of time."""
        recorded, counts = np.unique(self._recorded, return_counts=True)
        matches = Counter(self._matched.tolist())
        return [
            Hour(date.fromordinal(hour // 24), hour % 24, count, matches[hour])
            for hour, count in zip(recorded.tolist(), counts.tolist(), strict=True)
        ]

    def matches(self, day: date | None = None, hour: int | None = None, k: int = 24) -> Sequence[Hit | Segment]:
        """The first `k` matches on a day, at an hour of the day, or both."""
        is_then = np.ones(len(self._matched), bool)
        if day is not None:
            is_then &= self._matched // 24 == day.toordinal()
        if hour is not None:
            is_then &= self._matched % 24 == hour
        chosen = np.flatnonzero(is_then)[:k]
        if self._hits is None:
            return segments_at(self._collection, self._positions[chosen])
        return [self._hits[at] for at in chosen]


def is_indexed_twice(spans: Array, expansions: Array) -> Array:
    """Whether each of one recording's segments is there both as audible sound and as ultrasound."""
    starts = spans[:, 0]
    return np.isin(starts, starts[expansions == 1]) & np.isin(starts, starts[expansions > 1])


def _each_span_once(collection: Collection, is_wanted: Array) -> Array:
    """The positions of the wanted segments, less any with the same recording and start as the one before."""
    positions = np.flatnonzero(is_wanted)
    is_new_recording = np.diff(collection.recordings[positions], prepend=-1) != 0
    is_new_start = np.diff(collection.spans[positions, 0], prepend=-1) != 0
    return np.asarray(positions[is_new_recording | is_new_start])


def _first_of_each_span(hits: Sequence[Hit]) -> list[Hit]:
    """Hits with no time are left out."""
    first: dict[tuple[str, float], Hit] = {}
    for hit in hits:
        if hit.time:
            first.setdefault(place(hit), hit)
    return list(first.values())


def local_hours(index: Index, collection: Collection) -> Array:
    """The hour in which each segment starts, as 24 x its day's ordinal + its hour, or -1 where that is not known."""
    times = local_times(collection, index.recordings())
    return np.asarray(np.nan_to_num(times // 3600, nan=-1), dtype=int)
