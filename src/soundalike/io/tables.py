"""Read tables as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from soundalike.errors import SoundalikeError, require

SIZE_LIMIT = 2**28
HEADER_SEARCH = 50
"""Rows that may stand above a header."""

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")

_GROUPING = ".,' \u00a0\u202f"
_NUMBER = re.compile(rf"[-+]?([0-9]+:){{0,2}}[0-9{_GROUPING}]*[0-9]\.?([eE][-+]?[0-9]+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}((\.[0-9]{3})+|(,[0-9]{3})+)")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(path: Path, begins: Callable[[list[str]], object]) -> list[Row]:
    """The rows with anything in them, from the first that `begins` accepts. Empty if it accepts none."""
    text = _text(path)
    starts = []
    for separator in "\t;,|":
        with suppress(csv.Error):
            head = islice(_rows(text, separator, strict=False), HEADER_SEARCH)
            if row := next((row for row in head if begins(row.cells)), None):
                starts.append((row.line, -len(row.cells), separator))
    if not starts:
        return []
    first, _, separator = min(starts)
    try:
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        require(separator == "\t", f"{path}, {error}; is a quotation mark left open?")
        # Raven and Audacity write quotation marks as they were typed.
        rows = [Row(line, _cleaned(each.split("\t"))) for line, each in enumerate(text.split("\n"), 1) if each.strip()]
    return [row for row in rows if row.line >= first]


def _text(path: Path) -> str:
    from charset_normalizer import from_bytes

    try:
        require(not path.is_dir(), f"{path}: is a folder, not a table")
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise SoundalikeError(f"{path}: {error.strerror}") from None
    require(len(content) <= SIZE_LIMIT, f"{path}: is over {SIZE_LIMIT >> 20} MB; split it")
    require(not content.startswith(b"PK\3\4"), f"{path}: is a workbook; save it as CSV UTF-8")
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    require(text is not None, f"{path}: is not text; save it as CSV UTF-8")
    return re.sub("\r+\n?", "\n", str(text).lstrip("\ufeff").rstrip("\x1a"))


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    if strict:  # spaces after a closing quotation mark are harmless
        text = re.sub(f'(?<!")" +(?=[{separator}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cells := _cleaned(cells)) and not (cells[0].startswith("# ") and not any(cells[1:])):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _cleaned(cells: list[str]) -> list[str]:
    stripped = (cell.strip().strip("\0") for cell in cells)
    return [cell[1:] if cell[:1] == "'" and cell.lstrip("'").startswith(FORMULA_SIGNS) else cell for cell in stripped]


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_columns(header: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """For each role, the position of the first of its `plain` names that the header has."""
    have = [plain(cell) for cell in header]
    found = {role: [have.index(name) for name in choices if name in have] for role, choices in names.items()}
    return {role: positions[0] for role, positions in found.items() if positions}


def pick(row: Row, columns: Mapping[str, int]) -> dict[str, str]:
    """A row's cell for each role, where it has anything in it."""
    return {role: row.cells[at] for role, at in columns.items() if at < len(row.cells) and row.cells[at]}


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    """Say where an error in the block arose."""
    try:
        yield
    except SoundalikeError as error:
        raise SoundalikeError(f"{path}, line {line}: {error}") from None


def is_number(cell: str) -> bool:
    return len(cell) < 64 and bool(_NUMBER.fullmatch(cell))


class Numbers:
    """Reads a table's numbers. The clear ones among `cells` settle whether 1,234 has decimals or thousands."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal = {_last_mark(cell) for cell in cells if not _MAY_BE_THOUSANDS.fullmatch(cell)} - {""}

    def __call__(self, cell: str) -> float:
        """A number, or the seconds in a time such as 1:02:03.5."""
        cell = cell.replace("\u2212", "-")
        require(is_number(cell), f"{cell[:40]!r} is not a number")
        mark = _last_mark(cell)
        marks_thousands = cell.count(mark) > 1 or (self._decimal and mark not in self._decimal)
        if marks_thousands and _MAY_BE_THOUSANDS.fullmatch(cell):
            mark = ""
        text = "".join("." if each == mark else each for each in cell if each == mark or each not in _GROUPING)
        try:
            parts = [float(part) for part in text.split(":")]
        except ValueError:
            raise SoundalikeError(f"{cell!r} is not a number") from None
        value = float(sum(part * 60**place for place, part in enumerate(reversed(parts))))
        require(math.isfinite(value), f"{cell!r} is too large")
        return value


def _last_mark(cell: str) -> str:
    return re.sub("[^.,]", "", cell)[-1:]
