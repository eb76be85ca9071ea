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

    They are set beside all that was recorded in that filter's places and times.
    """

    def __init__(self, index: Index, hits: Sequence[Hit] | None = None, where: Filter | None = None) -> None:
        self._collection = index.sketch()
        self._hours = local_hours(index, self._collection)
        require(self._hours.max() >= 0, "no recording has a time, in its metadata or its name")
        self._is_counted = index.allowed(self._collection, where and replace(where, label=())) & (self._hours >= 0)
        if hits is None:
            self._positions = np.flatnonzero(index.allowed(self._collection, where) & self._is_counted)
            self._matched = self._hours[self._positions]
        else:
            self._matched = np.array([24 * hit.time.toordinal() + hit.time.hour for hit in hits if hit.time], int)
        self._hits = None if hits is None else [hit for hit in hits if hit.time]

    def hours(self) -> list[Hour]:
        """In order of time."""
        recorded, counts = np.unique(self._hours[self._is_counted], return_counts=True)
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


def local_hours(index: Index, collection: Collection) -> Array:
    """The hour in which each segment starts, as 24 x its day's ordinal + its hour, or -1 where that is not known."""
    times = local_times(collection, index.recordings())
    return np.asarray(np.nan_to_num(times // 3600, nan=-1), dtype=int)
