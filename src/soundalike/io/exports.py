"""Write labelled stretches for other programs: spreadsheets, Raven, Audacity, or as audio."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from soundalike.errors import require, unknown
from soundalike.io.clips import Audio as Audio
from soundalike.io.clips import write_clips
from soundalike.io.output import replacing, spreadsheet_path, spreadsheet_text, write_csv
from soundalike.regions import Label

FORMATS = ("csv", "raven", "audacity", "clips")
_OPTIONAL = ("start", "end", "low", "high", "group", "fold", "split")

_SPELT_OUT = "backslashreplace"
"""For a file's name that is not UTF-8, so that the table stays text. `FileFinder` reads that spelling."""


def export_format(path: str | os.PathLike[str], format: str | None) -> str:
    """`format`, or the one that the destination's name implies."""
    format = format or {".csv": "csv", ".txt": "raven"}.get(Path(path).suffix.lower())
    require(format, f"{path}: say what to write with --format: {', '.join(FORMATS)}")
    if format not in FORMATS:
        raise unknown("format", str(format), FORMATS)
    return format


def export(
    labels: Sequence[Label],
    audio: Callable[[str], Audio],
    path: str | os.PathLike[str],
    format: str | None = None,
    extra: Mapping[str, Sequence[object]] | None = None,
    *,
    overwrite: bool = False,
) -> list[Path]:
    """Write `labels`, with `extra` columns where the format has room, and return the files written.

    Clips go into the folder `path`. So do the Audacity labels of several recordings, a file for each.
    """
    path, format, extra = Path(path), export_format(path, format), extra or {}
    if format == "csv":
        used = [name for name in _OPTIONAL if any(getattr(label, name) is not None for label in labels)]
        columns = {name: [getattr(label, name) for label in labels] for name in ("label", *used)} | dict(extra)
        cells = [map(_cell, column) for column in columns.values()]
        files = (spreadsheet_path(label.file) for label in labels)
        write_csv(path, [["file", *columns], *zip(files, *cells, strict=True)], overwrite=overwrite)
        return [path]
    recordings = {file: audio(file) for file in sorted({label.file for label in labels})}
    if format == "raven":
        return [_write_lines(path, _raven_rows(labels, recordings, extra), overwrite)]
    if format == "audacity":
        return _write_audacity(labels, recordings, path, overwrite)
    return write_clips([(label, label.label) for label in labels], recordings, path)


def _cell(value: object) -> str:
    return spreadsheet_text(value) if isinstance(value, str) else "" if value is None else str(value)


def _span(label: Label, audio: Audio) -> tuple[float, float]:
    return label.start or 0.0, audio.seconds if label.end is None else label.end


def _write_lines(path: Path, rows: Sequence[Sequence[str]], overwrite: bool) -> Path:
    lines = ("\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in row) + "\n" for row in rows)
    with replacing(path, overwrite=overwrite) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8", errors=_SPELT_OUT)
    return path


def _raven_rows(
    labels: Sequence[Label], recordings: dict[str, Audio], extra: Mapping[str, Sequence[object]]
) -> list[list[str]]:
    """Raven opens several files as one sound, so its times run on from each file to the next."""
    begins = dict(
        zip(recordings, accumulate((each.seconds for each in recordings.values()), initial=0.0), strict=False)
    )
    header = (
        "Selection,View,Channel,Begin Time (s),End Time (s),Low Freq (Hz),High Freq (Hz),Begin Path,File Offset (s)"
    )
    rows = [[*header.split(","), "Annotation", *map(str.capitalize, extra)]]
    for at in sorted(range(len(labels)), key=lambda at: (labels[at].file, labels[at].start or 0)):
        label, audio = labels[at], recordings[labels[at].file]
        start, end = _span(label, audio)
        times = (f"{begins[label.file] + each:.6f}" for each in (start, end))
        band = (f"{each:.3f}" for each in (label.low or 0, label.high or audio.rate / 2))
        place = os.path.abspath(audio.clip.path), f"{start:.6f}"
        notes = map(_cell, [label.label, *(column[at] for column in extra.values())])
        rows.append([str(len(rows)), "Spectrogram 1", str(audio.clip.channel or 1), *times, *band, *place, *notes])
    return rows


def _write_audacity(labels: Sequence[Label], recordings: dict[str, Audio], path: Path, overwrite: bool) -> list[Path]:
    tracks: defaultdict[str, list[list[str]]] = defaultdict(list)
    for label in sorted(labels, key=lambda each: each.start or 0):
        tracks[label.file].append([*(f"{each:.6f}" for each in _span(label, recordings[label.file])), label.label])
        if label.low is not None or label.high is not None:
            tracks[label.file].append(["\\", *(f"{-1 if hz is None else hz:.6f}" for hz in (label.low, label.high))])
    if path.suffix.lower() == ".txt":
        require(
            len(tracks) <= 1, f"{path}: Audacity labels are of one recording, and these of {len(tracks)}; name a folder"
        )
        return [_write_lines(path, next(iter(tracks.values()), []), overwrite)]
    path.mkdir(parents=True, exist_ok=True)
    for file in tracks:
        (path / file).parent.mkdir(parents=True, exist_ok=True)
    return [_write_lines(path / f"{file}.txt", tracks[file], overwrite) for file in sorted(tracks)]
