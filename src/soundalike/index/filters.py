"""Limit a search to some folders, sites, dates, times of day or labels."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require, unknown
from soundalike.index.recordings import Recording
from soundalike.io.folders import subfolder_name
from soundalike.regions import Label
from soundalike.similarity.collection import Collection

DAY = 86400
_CLOCK = r"([01]?[0-9]|2[0-4])(?::([0-5][0-9]))?"


@dataclass(frozen=True)
class Filter:
    """A segment must meet every condition that is given, and any one of a condition's values."""

    folder: str | Sequence[str] = ()
    site: str | Sequence[str] = ()
    date: str | Sequence[str] = ()
    """A local day, "2019-05-22", or days from one to another, "2019-05-22..2019-06-30". Either end may be left open."""
    hours: str | Sequence[str] = ()
    """A local time of day, "04:30-07:00" or "22-4", or one hour, "5"."""
    label: str | Sequence[str] = ()
    """The segment overlaps a label of this name."""

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def allows(
        self,
        collection: Collection,
        recordings: Mapping[str, Recording],
        labels: Callable[[], Sequence[Label]],
        root: Path,
    ) -> Array:
        """Whether each of a collection's segments passes."""
        each_file = [recordings.get(file) or Recording(file) for file in collection.files]
        allowed = np.ones(len(collection.spans), bool)
        if self.folder:
            allowed &= _in_folders(collection.files, _values(self.folder), root)[collection.recordings]
        if self.site:
            sites = _known("site", self.site, (each.site for each in recordings.values()))
            allowed &= np.array([each.site in sites for each in each_file])[collection.recordings]
        if self.date or self.hours:
            days, clocks = [_days(each) for each in _values(self.date)], [_clock(each) for each in _values(self.hours)]
            require(any(each.time for each in each_file), "no recording has a time, in its metadata or its name")
            day, clock = np.divmod(local_times(collection, recordings), DAY)
            if days:
                allowed &= np.any([(first <= day) & (day <= last) for first, last in days], axis=0)
            if clocks:
                allowed &= np.any([(clock - start) % DAY < length for start, length in clocks], axis=0)
        if self.label:
            every = labels()
            names = _known("label", self.label, (each.label for each in every))
            allowed &= labelled(collection, [each for each in every if each.label in names])
        return allowed


def _values(condition: str | Sequence[str]) -> Sequence[str]:
    return [condition] if isinstance(condition, str) and condition else condition


def _known(what: str, condition: str | Sequence[str], names: Iterable[str | None]) -> set[str]:
    known = set(filter(None, names))
    for value in _values(condition):
        if value.casefold() not in map(str.casefold, known):
            raise unknown(what, value, known)
    return {name for name in known if name.casefold() in map(str.casefold, _values(condition))}


def _in_folders(files: Sequence[str], folders: Sequence[str], root: Path) -> Array:
    inside = np.zeros(len(files), bool)
    for folder in folders:
        prefix = f"{subfolder_name(folder, root)}/".removeprefix("./")
        matches = [f"{file}/".startswith(prefix) for file in files]
        if not any(matches):
            raise unknown("folder", folder, {file.partition("/")[0] for file in files if "/" in file})
        inside |= matches
    return inside


def _days(text: str) -> tuple[int, int]:
    first, dots, last = (each.strip() for each in text.partition(".."))
    try:
        ends = (date.fromisoformat(each) for each in (first or "0001-01-01", (last or "9999-12-31") if dots else first))
        start, end = map(date.toordinal, ends)
    except ValueError:
        raise SoundalikeError(f"{text!r} is not a date; write 2019-05-22 or 2019-05-22..2019-06-30") from None
    require(start <= end, f"{text!r} ends before it starts")
    return start, end


def _clock(text: str) -> tuple[int, int]:
    """The start and the length, in seconds, of a stretch of the day."""
    match = re.fullmatch(rf"{_CLOCK}(?: ?(?:-|\.\.) ?{_CLOCK})?", text.strip())
    if not match:
        raise SoundalikeError(f"{text!r} is not a time of day; write 04:30-07:00 or 22-4")
    start, end = (3600 * int(match[at] or 0) + 60 * int(match[at + 1] or 0) for at in (1, 3))
    return start, ((end - start) % DAY or DAY) if match[3] else 3600


def local_times(collection: Collection, recordings: Mapping[str, Recording]) -> Array:
    """Each segment's start on the local clock, in seconds from the day before the year 1; NaN where unknown."""
    times = np.full(len(collection.spans), np.nan)
    for file, segments in zip(collection.files, collection.slices(), strict=True):
        if (recording := recordings.get(file)) and recording.time:
            starts, end = collection.spans[segments, 0], recording.time_at(recording.seconds)
            if end and end.utcoffset() == recording.time.utcoffset():
                times[segments] = _wall_seconds(recording.time) + starts
            else:
                times[segments] = [_wall_seconds(recording.time_at(start) or recording.time) for start in starts]
    return times


def _wall_seconds(time: datetime) -> float:
    return (time.replace(tzinfo=None) - datetime.min).total_seconds() + DAY


def by_file(collection: Collection, labels: Sequence[Label]) -> list[tuple[slice, list[Label]]]:
    """The segments and the labels of each indexed file that has labels."""
    of_file = defaultdict(list)
    for label in labels:
        of_file[label.file].append(label)
    pairs = zip(collection.files, collection.slices(), strict=True)
    return [(segments, of_file[file]) for file, segments in pairs if file in of_file]


def labelled(collection: Collection, labels: Sequence[Label]) -> Array:
    """Whether each segment overlaps any of `labels`."""
    inside = np.zeros(len(collection.spans), bool)
    for segments, of_file in by_file(collection, labels):
        for label in of_file:
            starts, ends = collection.spans[segments].T
            start, end = label.start or 0.0, np.inf if label.end is None else label.end
            inside[segments] |= (start < ends) & ((starts < end) | (starts == start))
    return inside
