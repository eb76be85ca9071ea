"""When, where and with what a recording was made, from its header and its name."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from soundalike.io.wav import Wav

YEARS = range(1980, 2200)
"""A time outside these comes from a clock that was never set."""

_AUDIOMOTH_COMMENT = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(\.\d{1,6})? (\d\d/\d\d/\d{4}) \(UTC(?:([-+])(\d\d?))?(?:: ?(\d\d?))?\)", re.ASCII
)
_AUDIOMOTH_DEVICE = re.compile(r"AudioMoth [0-9A-F]{16}")
_TIMED_NAME = re.compile(r"(?:(.*?)(?:_[-+01_]+)?_)??((?:19|20)\d{6})[_$T-](\d{6})(?!\d).*", re.ASCII | re.DOTALL)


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
        guano, lists, broadcast = (wav.contents(name) for name in (b"guan", b"LIST", b"bext"))
    comments = " ".join([*map(_text, lists + broadcast), *tags.values()])
    guano_lines = "\n".join([*map(_text, guano), tags.get("guano", "")]).split("\n")
    return (
        _merged(_from_guano, guano_lines)
        | _guano_device(guano_lines)
        | _merged(_from_audiomoth_comment, [comments])
        | _merged(_audiomoth_device, [comments])
        | _merged(_from_broadcast_time, [_text(each[320:338]) for each in broadcast])
        | _merged(lambda name: Metadata(device=name or None), [_text(each[256:288]) for each in broadcast])
    )


def name_metadata(file: str) -> tuple[Metadata, bool]:
    """What a file's name says, with its time as written, and whether the name is an AudioMoth's."""
    stem = posixpath.splitext(posixpath.basename(file))[0]
    with suppress(ValueError):
        if re.fullmatch("[5-7][0-9A-F]{7}", stem) and not stem.isdigit():  # early AudioMoths: Unix time in hexadecimal
            return Metadata(datetime.fromtimestamp(int(stem, 16), UTC)), True
        if match := _TIMED_NAME.fullmatch(stem):
            prefix, time = match[1], datetime.fromisoformat(f"{match[2]}T{match[3]}")
            is_serial = bool(re.fullmatch("[0-9A-F]{16}", prefix or ""))
            device = f"AudioMoth {prefix}" if is_serial else prefix or None
            return Metadata(time if time.year in YEARS else None, device), is_serial or not prefix
    return Metadata(), False


def _merged(parse: Callable[[str], Metadata], texts: Iterable[str]) -> Metadata:
    merged = Metadata()
    for text in texts:
        with suppress(ValueError, TypeError, IndexError, OverflowError):
            found = parse(text)
            if found.time is None or found.time.year in YEARS:
                merged |= found
    return merged


def _text(content: bytes) -> str:
    return content.decode(errors="replace").strip("\0 ")


def _from_guano(line: str) -> Metadata:
    if not line.lstrip().startswith(("Timestamp", "Loc Position")):
        return Metadata()
    from guano import GuanoFile

    fields = GuanoFile.from_string(line, strict=True)
    if time := fields.get("Timestamp"):
        offset = time.utcoffset()
        return Metadata(time if offset is None else time.replace(tzinfo=timezone(offset)))
    latitude, longitude = fields.get("Loc Position")
    is_fixed = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return Metadata(None, None, latitude, longitude) if is_fixed else Metadata()


def _guano_device(lines: list[str]) -> Metadata:
    fields = {name.strip(): value.strip("\0 \r") for name, _, value in (line.partition(":") for line in lines)}
    names = filter(None, [fields.get("Model") or fields.get("Make"), fields.get("Serial")])
    return Metadata(device=" ".join(names)[:200] or None)


def _from_audiomoth_comment(comment: str) -> Metadata:
    if not (match := _AUDIOMOTH_COMMENT.search(comment)):
        return Metadata()
    clock, fraction, day, sign, hours, minutes = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    time = datetime.strptime(f"{day} {clock}{fraction or '.0'}", "%d/%m/%Y %H:%M:%S.%f")
    return Metadata(time.replace(tzinfo=timezone(-offset if sign == "-" else offset)))


def _audiomoth_device(comment: str) -> Metadata:
    match = _AUDIOMOTH_DEVICE.search(comment)
    return Metadata(device=match[0] if match else None)


def _from_broadcast_time(text: str) -> Metadata:
    # The standard allows any separator between the fields.
    return Metadata(
        datetime.fromisoformat(f"{text[:4]}{text[5:7]}{text[8:10]}T{text[10:12]}{text[13:15]}{text[16:18]}")
    )
