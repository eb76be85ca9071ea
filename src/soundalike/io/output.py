"""Write files so that a failure leaves nothing half-written, and text stays text."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from soundalike.errors import require
from soundalike.io.folders import AUDIO_SUFFIXES, holds_audio
from soundalike.io.tables import FORMULA_SIGNS


def check_destination(path: str | os.PathLike[str], *, audio: bool = False) -> Path:
    """Refuse a path that cannot be written, or that would replace a recording or an index."""
    path = Path(path)
    require(path.parent.is_dir(), f"{path}: the folder {path.parent} does not exist")
    require(not path.exists() or path.is_file(), f"{path}: is not a file")
    is_recording = path.suffix.lower() in AUDIO_SUFFIXES and (path.exists() or not audio)
    is_recording = is_recording or (path.exists() and holds_audio(path))
    require(not is_recording, f"{path}: that is a recording's name; choose another")
    require(not _is_database(path), f"{path}: is an index or another database; choose another name")
    require(os.access(path.parent, os.W_OK), f"{path}: the folder {path.parent} is read-only")
    return path


def _is_database(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


@contextmanager
def replacing(path: str | os.PathLike[str], *, audio: bool = False) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block succeeds."""
    path = check_destination(path, audio=audio)
    scratch = path.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def spreadsheet_path(path: str) -> str:
    """The same relative path, spelt so that a spreadsheet does not run it as a formula."""
    return f"./{path}" if path.startswith(FORMULA_SIGNS) else path


def spreadsheet_text(text: str) -> str:
    """Text behind the apostrophe that stops a spreadsheet from running it. `read_table` takes that off again."""
    return f"'{text}" if text.lstrip("'").startswith(FORMULA_SIGNS) else text


def write_csv(path: str | os.PathLike[str], rows: Iterable[Iterable[object]], errors: str = "surrogateescape") -> None:
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8", errors=errors) as file:
        csv.writer(file).writerows(rows)
