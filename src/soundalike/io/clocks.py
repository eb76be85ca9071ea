"""One time for a recording, from what its header, its name and its recorder's other files say."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo

from soundalike.io.metadata import Metadata
from soundalike.io.names import name_metadata

SAME_CLOCK = timedelta(minutes=1)
"""A header and a name that differ by less than this were read from one clock."""

LONGEST_ORIGINAL = timedelta(days=1)
"""A file that starts this shortly before a piece may be the one that it was cut from."""

SAME_SETTING = timedelta(days=7)
"""A recorder is taken to have kept its zone for this long before and after a file that states it."""

_EVENT_NAME = re.compile(r"[0-9]{8}_[0-9]{6}_([0-9]{3})\.\w+$")
"""AudioMoth's app gives the milliseconds of each event that it expands from a triggered file."""


def combined(file: str, header: Metadata, pattern: str | None) -> Metadata:
    """What a file's header and name say together. The header comes first, unless only the name states a zone."""
    if header.time and header.time.tzinfo and header.device:
        return header
    named = name_metadata(file, pattern)
    time = header.time or named.time
    if header.time and not header.time.tzinfo and named.time and named.time.tzinfo:
        zoned = header.time.replace(tzinfo=named.time.tzinfo)
        time = zoned if abs(zoned - named.time) < SAME_CLOCK else named.time
    if time and not header.time and _is_audiomoth(header.device):
        event = _EVENT_NAME.search(file)
        time += timedelta(milliseconds=int(event[1]) if event else 0)
    return Metadata(time, header.device or named.device, header.latitude, header.longitude)


class AudioMothClocks:
    """The zones that AudioMoths were set to, by the files that state them.

    When the maker's app splits or expands a file, it names the pieces on that file's clock and keeps the serial
    number, but overwrites the comment that gave the zone.
    """

    def __init__(self, headers: Mapping[str, Metadata]) -> None:
        self._starts: defaultdict[tuple[str | None, str | None], list[datetime]] = defaultdict(list)
        """By device and folder, and by device alone."""
        for file, header in headers.items():
            if header.time and header.time.tzinfo and _is_audiomoth(header.device):
                self._starts[header.device, posixpath.dirname(file)].append(header.time)
                self._starts[header.device, None].append(header.time)
        for starts in self._starts.values():
            starts.sort(key=_as_shown)

    def zone(self, file: str, device: str | None, time: datetime) -> tzinfo | None:
        """The zone of a device when its clock showed `time`, if its other files tell. The nearest come first."""
        anywhere = self._starts.get((device, None))
        if not anywhere:
            return None
        in_folder = self._starts.get((device, posixpath.dirname(file)), [])
        original = _original(in_folder, time) or _original(anywhere, time)
        return original.tzinfo if original else _agreed_zone(in_folder, time) or _agreed_zone(anywhere, time)


def zone_source(header: Metadata) -> str | None:
    """The device whose other files may tell a file's zone, if its own header does not."""
    is_zoned = header.time and header.time.tzinfo
    return header.device if _is_audiomoth(header.device) and not is_zoned else None


def _is_audiomoth(device: str | None) -> bool:
    return (device or "").startswith("AudioMoth ")


def _as_shown(time: datetime) -> datetime:
    return time.replace(tzinfo=None)


def _original(starts: Sequence[datetime], time: datetime) -> datetime | None:
    after = bisect_right(starts, time, key=_as_shown)
    return starts[after - 1] if after and time - _as_shown(starts[after - 1]) <= LONGEST_ORIGINAL else None


def _agreed_zone(starts: Sequence[datetime], time: datetime) -> tzinfo | None:
    after = bisect_right(starts, time, key=_as_shown)
    neighbours = starts[max(0, after - 1) : after + 1]
    zones = {start.tzinfo for start in neighbours if abs(_as_shown(start) - time) <= SAME_SETTING}
    return zones.pop() if len(zones) == 1 else None
