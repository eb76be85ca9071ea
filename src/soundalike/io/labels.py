"""Whole-file labels, from a table or from the names of subfolders."""

import csv
import io
import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from soundalike.errors import SoundalikeError, require


@dataclass(frozen=True)
class Label:
    """What a recording, or its stretch from `start` to `end` seconds, holds."""

    file: str
    """Relative to the folder, with forward slashes."""
    label: str
    group: str | None = None
    """Names what several files were cut from. They never retrieve each other or straddle a split."""
    fold: str | None = None
    start: float | None = None
    end: float | None = None


def folder_labels(folder: Path, files: Sequence[str], table: str | os.PathLike[str] | None = None) -> list[Label]:
    """Labels for a folder's `files`: from `table`, else its own labels.csv, else its subfolders' names."""
    if table is None and (folder / "labels.csv").is_file():
        table = folder / "labels.csv"
    if table is not None:
        return _read_table(Path(table), folder, set(files))
    labels = [Label(file, file.split("/")[0]) for file in files if "/" in file]
    require(labels, f"{folder}: no labels; give a file,label table with --labels, or a subfolder for each label")
    return labels


def _read_table(table: Path, folder: Path, files: set[str]) -> list[Label]:
    try:
        text = table.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SoundalikeError(f"{table}: {error.strerror}") from None
    except UnicodeError:
        raise SoundalikeError(f"{table}: is not UTF-8 text; save it as CSV UTF-8") from None
    labels = []
    for line, row in _rows(table, text):
        file = posixpath.normpath(row.get("file", "").replace("\\", "/"))
        require(file in files, f"{table}, line {line}: {row.get('file')!r} is not a recording in {folder}")
        require(row.get("label"), f"{table}, line {line}: {file} has no label")
        labels.append(Label(file, row["label"], row.get("group") or None, row.get("fold") or None))
    require(labels, f"{table}: holds no labels")
    return labels


def _rows(table: Path, text: str) -> list[tuple[int, dict[str, str]]]:
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                header = [cell.strip().lower() for cell in cells]
                if {"file", "label"} <= set(header):
                    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
                    return [(line, dict(zip(header, row, strict=False))) for line, row in rows if any(row)]
        except csv.Error as error:
            raise SoundalikeError(f"{table}, line {reader.line_num}: {error}") from None
    raise SoundalikeError(f"{table}: needs a header row with the columns file and label")
