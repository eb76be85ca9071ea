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

_QUOTED_CELL = r'"(?P<inside>(?:[^"\t]|"")*|(?:[^"\n]|"")*)"(?=[\t\n]|\Z)'
"""One with both tabs and line breaks inside would more likely be several rows."""
_CELL_WITH_QUOTE = re.compile(rf'(?<=\t)(?:{_QUOTED_CELL}| *"[^\t\n]*)')


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path, limit: int = SIZE_LIMIT) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with its lines ended one way."""
    from charset_normalizer import from_bytes

    try:
        require(not path.is_dir(), f"{path}: is a folder, not a file")
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise SoundalikeError(f"{path}: {error.strerror}") from None
    require(len(content) <= limit, f"{path}: is over {limit >> 20} MB; split it")
    require(not content.startswith(b"PK\3\4"), f"{path}: is a workbook; save it as CSV UTF-8")
    # With no chunk to judge by its looks, the first encoding that can decode every byte wins.
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = from_bytes(content, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False).best()
    require(text is not None, f"{path}: is not text; save it as UTF-8")
    return re.sub("\r+\n?", "\n", str(text).lstrip("\ufeff").rstrip("\x1a"))


def read_table(path: Path, begins: Callable[[list[str]], object]) -> list[Row]:
    """The rows with anything in them, from the first that `begins` accepts. Empty if it accepts none."""
    return table_rows(path, read_text(path), begins)


def table_rows(path: Path, text: str, begins: Callable[[list[str]], object]) -> list[Row]:
    """`read_table`, of the `text` that was read from `path`."""
    starts = []
    for separator in "\t;,|":
        with suppress(csv.Error):
            head = islice(_rows(text, separator, strict=False), HEADER_SEARCH)
            row = next((row for row in head if begins(row.cells)), None)
            if row:
                starts.append((row.line, -len(row.cells), separator))
    if not starts:
        return []
    first, _, separator = min(starts)
    if separator == "\t" and not re.search('^"', text, re.MULTILINE):
        text = _CELL_WITH_QUOTE.sub(_quoted, text)
    try:
        return [row for row in _rows(text, separator, strict=True) if row.line >= first]
    except csv.Error as error:
        raise SoundalikeError(f"{path}, {error}; is a quotation mark left open?") from None


def _quoted(cell: re.Match[str]) -> str:
    """Raven and Audacity write quotation marks as they were typed. A spreadsheet adds its own only where it must."""
    if re.search('[",;\t\n]', cell["inside"] or ""):
        return cell[0]
    return '"' + cell[0].replace('"', '""') + '"'


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    if strict:  # spaces after a closing quotation mark are harmless
        text = re.sub(f'(?<!")" +(?=[{separator}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for written in reader:
            cells = [_cleaned(cell) for cell in written]
            is_comment = bool(cells) and cells[0].startswith("# ") and not any(cells[1:])
            if any(cells) and not is_comment:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _cleaned(cell: str) -> str:
    cell = cell.strip().strip("\0")
    is_guarded_formula = cell.startswith("'") and cell.lstrip("'").startswith(FORMULA_SIGNS)
    return cell[1:] if is_guarded_formula else cell


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def find_columns(header: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """For each role, the position of the first of its `plain` names that the header has."""
    have = [plain(cell) for cell in header]
    found = {}
    for role, choices in names.items():
        positions = [have.index(name) for name in choices if name in have]
        if positions:
            found[role] = positions[0]
    return found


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


def has_decimals(cells: Iterable[str]) -> bool:
    """Whether any of some numbers is written with a fraction, or as a time."""
    return any(re.search("[.,:]", cell) for cell in cells)


class Numbers:
    """Reads a table's numbers. The clear ones among `cells` settle whether 1,234 has decimals or thousands."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal = {_last_mark(cell) for cell in cells if not _MAY_BE_THOUSANDS.fullmatch(cell)} - {""}

    def is_in_doubt(self, cell: str) -> bool:
        """Whether nothing in the table tells if the mark in a number such as 1,234 is for thousands."""
        return not self._decimal and bool(_MAY_BE_THOUSANDS.fullmatch(cell)) and cell.count(_last_mark(cell)) == 1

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
