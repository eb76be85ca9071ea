"""When, where and with what a recording was made, from its header."""

import re
import struct
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from soundalike.io.wav import CHUNK_LIMIT, Wav

YEARS = range(1980, 2200)
"""A time outside these comes from a clock that was never set."""

_AUDIOMOTH_COMMENT = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(\.\d{1,6})? (\d\d/\d\d/\d{4}) \(UTC(?:([-+])(\d\d?))?(?:: ?(\d\d?))?\)", re.ASCII
)
_AUDIOMOTH_DEVICE = re.compile(r"AudioMoth [0-9A-F]{16}")

# The numbers of the fields in Wildlife Acoustics' wamd chunk, from the maker's wa_meta.h.
_WAMD_MODEL = 0x01
_WAMD_SERIAL = 0x02
_WAMD_TIME = 0x05
_WAMD_FIRST_FIX = 0x06
_WAMD_POSITION = 0x14
_WAMD_FIELD = struct.Struct("<HI")
_WAMD_LIMIT = 2**24
"""Bytes. A spoken note may stand before the fields that matter."""
_WAMD_TIMESTAMP = re.compile(r"(.{10}[ T]\d\d:\d\d:\d\d(?:\.\d+)?Z?) ?(?:([-+])(\d\d?)(?::?(\d\d))?)?", re.ASCII)


class Metadata(NamedTuple):
    time: datetime | None = None
    """When the recording starts. It has no time zone if the recorder gave none."""
    device: str | None = None
    latitude: float | None = None
    longitude: float | None = None

    def __or__(self, other: "Metadata") -> "Metadata":
        """Each of these values, or else the other's."""
        return Metadata._make(theirs if ours is None else ours for ours, theirs in zip(self, other, strict=True))


def read_metadata(path: Path, tags: Mapping[str, str]) -> Metadata:
    """What a file says of itself, in its WAV chunks or its `tags`. Whatever cannot be read is left out."""
    with path.open("rb") as file:
        wav = Wav(file)
        guano = [*map(_text, wav.contents(b"guan")), tags.get("guano", "")]
        wamd = b"".join(wav.contents(b"wamd", _WAMD_LIMIT))
        broadcast = wav.contents(b"bext")
        comments = [*map(_text, wav.contents(b"LIST") + broadcast), *tags.values()]
    return (
        _from_guano("\n".join(guano).split("\n"))
        | _from_wamd(_wamd_fields(wamd))
        | _from_audiomoth(" ".join(comments))
        | _from_broadcast(broadcast[0] if broadcast else b"")
    )


def _merged(parse: Callable[[str], Metadata], texts: Iterable[str]) -> Metadata:
    """What `parse` makes of each text, so that a spoilt one costs no other."""
    merged = Metadata()
    for text in texts:
        with suppress(ValueError, TypeError, IndexError, OverflowError):
            found = parse(text)
            if found.time is None or found.time.year in YEARS:
                merged |= found
    return merged


def _text(content: bytes) -> str:
    return content.decode(errors="replace").strip("\0 ")


def _device(*names: str | None) -> Metadata:
    return Metadata(device=" ".join(filter(None, names))[:200] or None)


def _position(latitude: float, longitude: float) -> Metadata:
    is_fixed = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return Metadata(latitude=latitude, longitude=longitude) if is_fixed else Metadata()


def _zone(sign: str | None, hours: str | None, minutes: str | None) -> timezone:
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset)


def _from_guano(lines: list[str]) -> Metadata:
    fields = {}
    for line in lines:
        name, _, value = line.partition(":")
        fields[name.strip()] = value.strip("\0 \r")
    return _merged(_guano_line, lines) | _device(fields.get("Model") or fields.get("Make"), fields.get("Serial"))


def _guano_line(line: str) -> Metadata:
    if not line.lstrip().startswith(("Timestamp", "Loc Position")):
        return Metadata()
    from guano import GuanoFile

    fields = GuanoFile.from_string(line, strict=True)
    if time := fields.get("Timestamp"):
        offset = time.utcoffset()
        return Metadata(time if offset is None else time.replace(tzinfo=timezone(offset)))
    return _position(*fields.get("Loc Position"))


def _wamd_fields(chunk: bytes) -> dict[int, str]:
    """The start of each field, as text. A field is its number, its size and its content."""
    fields: dict[int, str] = {}
    at = 0
    for _ in range(CHUNK_LIMIT):
        start = at + _WAMD_FIELD.size
        if start > len(chunk):
            break
        number, size = _WAMD_FIELD.unpack_from(chunk, at)
        at = start + size
        if at <= len(chunk):
            fields.setdefault(number, _text(chunk[start : min(at, start + 200)]))
    return fields


def _from_wamd(fields: Mapping[int, str]) -> Metadata:
    return (
        _merged(_wamd_time, [fields.get(_WAMD_TIME, "")])
        | _merged(_wamd_position, [fields.get(_WAMD_FIRST_FIX, ""), fields.get(_WAMD_POSITION, "")])
        | _device(fields.get(_WAMD_MODEL), fields.get(_WAMD_SERIAL))
    )


def _wamd_time(text: str) -> Metadata:
    match = _WAMD_TIMESTAMP.fullmatch(text)
    if not match:
        return Metadata()
    clock, sign, hours, minutes = match.groups()
    time = datetime.fromisoformat(clock)
    return Metadata(time.replace(tzinfo=_zone(sign, hours, minutes)) if sign else time)


def _wamd_position(text: str) -> Metadata:
    """After the datum, Song Meters write `45.78,N,64.23,W`, and the Echo Meter Touch `45.78,-64.23`."""
    values = [value.strip() for value in text.upper().split(",")[1:]]
    if values[1] not in ("N", "S"):
        return _position(float(values[0]), float(values[1]))
    latitude = -abs(float(values[0])) if values[1] == "S" else float(values[0])
    longitude = -abs(float(values[2])) if values[3] == "W" else float(values[2])
    return _position(latitude, longitude)


def _from_audiomoth(comments: str) -> Metadata:
    device = _AUDIOMOTH_DEVICE.search(comments)
    return _merged(_audiomoth_time, [comments]) | _device(device[0] if device else None)


def _audiomoth_time(comments: str) -> Metadata:
    match = _AUDIOMOTH_COMMENT.search(comments)
    if not match:
        return Metadata()
    clock, fraction, day, sign, hours, minutes = match.groups()
    time = datetime.strptime(f"{day} {clock}{fraction or '.0'}", "%d/%m/%Y %H:%M:%S.%f")
    return Metadata(time.replace(tzinfo=_zone(sign, hours, minutes)))


def _from_broadcast(chunk: bytes) -> Metadata:
    originator = _text(chunk[256:288])
    origination = _text(chunk[320:338])
    return _merged(_broadcast_time, [origination]) | _device(originator)


def _broadcast_time(text: str) -> Metadata:
    # The standard allows any separator between the fields.
    date = text[:4] + text[5:7] + text[8:10]
    clock = text[10:12] + text[13:15] + text[16:18]
    return Metadata(datetime.fromisoformat(f"{date}T{clock}"))
