"""The layouts of label files: tables with a header (CSV, Raven), and lists without one (DCASE, Audacity)."""

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path

from soundalike.errors import require, unknown
from soundalike.io.folders import AUDIO_SUFFIXES
from soundalike.io.tables import Numbers, Row, at_line, find_columns, is_number, pick, plain, read_table
from soundalike.regions import Label

_USUAL = {
    "file": "file filename filepath path slicefilename beginpath beginfile fname audiofile audiofilename audiopath "
    "soundfile soundfiles recording audio clip",
    "label": "label eventlabel scenelabel category class classname annotation species commonname scientificname "
    "primarylabel speciescode manualid labels tag tags scene event sound calltype target classid",
    "group": "group srcfile fsid identifier",
    "fold": "fold",
    "split": "split subset set",
    "start": "start begintimes begintime starttime starttimes starts startsec startseconds onset onsets eventonset "
    "begin tmin mint",
    "end": "end endtimes endtime ends endsec endseconds offset offsets eventoffset stop tmax maxt",
    "low": "low lowfreqhz lowfreq lowhz lowf fmin minf",
    "high": "high highfreqhz highfreq highhz highf fmax maxf",
}
COLUMNS = {role: names.split() for role, names in _USUAL.items()}
"""The usual names of each column, the likeliest first."""

TRAIN_SPLITS = frozenset(("train", "training", "dev", "development"))
TEST_SPLITS = frozenset(("test", "testing", "eval", "evaluate", "evaluation"))
VALIDATION_SPLITS = frozenset(("val", "valid", "validate", "validation"))
SPLITS = TRAIN_SPLITS | TEST_SPLITS | VALIDATION_SPLITS

_RAVEN = {"selection": ["selection"], "offset": ["fileoffsets", "fileoffset"]}
_RAVEN_OWN = ("selection", "view", "channel", "begin", "end", "fileoffset", "delta")
_NUMERIC = ("start", "end", "low", "high", "offset")


def parse_labels(path: Path, named: Mapping[str, str] | None = None, *, names_only: bool = False) -> dict[int, Label]:
    """The label on each line, with files as the table spells them: empty where it names none.

    `named` gives the name of a column for some of the roles in `COLUMNS`. A list of `names_only` needs no labels.
    """
    named = named or {}
    for role in named.keys() - COLUMNS.keys():
        raise unknown("column role", role, COLUMNS)
    names = COLUMNS | _RAVEN | {role: [plain(name)] for role, name in named.items()}

    def is_header(cells: list[str]) -> bool:
        roles = find_columns(cells, names).keys()
        return roles >= {"start", "end"} or ("file" in roles and ("label" in roles or names_only))

    def is_listed(cells: list[str]) -> bool:
        return _list_columns(cells).keys() > (set() if names_only else {"file"}) or _is_span(cells, 0)

    wanted = ", ".join(named.values()) or "file and label"
    no_header = f"{path}: needs a header row with the columns {wanted}; --column ROLE=NAME gives other names"
    rows = read_table(path, is_header) or read_table(
        path, lambda cells: "file" in find_columns(cells, names) and any(cells[1:])
    )
    if rows:
        records = _table_records(path, rows, names, named, names_only)
    else:
        rows = [] if named else read_table(path, is_listed)
        require(rows, no_header)
        # A header that we do not know must not pass for a title, or its columns would be taken in the wrong order.
        width = len(rows[0].cells)
        above = read_table(path, lambda cells: len(cells) == width and all(cells))[:1] if width > 2 else []
        if above and above[0].line < rows[0].line:
            require(any(map(is_number, above[0].cells)), no_header)
            rows = above + rows  # it is no header but a faulty row, which the error should name
        records = _list_records(path, rows)
    number = Numbers(record[role] for record in records.values() for role in _NUMERIC if role in record)
    labels = {}
    for line, record in records.items():
        with at_line(path, line):
            labels[line] = _label(record, number, names_only)
    return labels


def _label(record: dict[str, str], number: Numbers, names_only: bool) -> Label:
    start, end, low, high, offset = (number(record[role]) if role in record else None for role in _NUMERIC)
    if offset is not None and start is not None and end is not None:  # Raven's times run on from file to file
        start, end = offset, round(offset + end - start, 9)
    file, label = record.get("file", ""), record.get("label", "").replace("\u00a0", " ")
    require(label or start is not None or names_only, f"{file} has no label")
    low, high = (None if hz is None or hz < 0 else hz for hz in (low, high))  # Audacity writes -1 for no limit
    split = record.get("split", "").casefold() or None
    group, fold = (re.sub(r"^([0-9]+)[.,]0$", r"\1", record.get(role, "")) or None for role in ("group", "fold"))
    return Label(file, label, group, fold, start=start, end=end, low=low, high=high, split=split)


def _table_records(
    path: Path, rows: list[Row], names: dict[str, list[str]], named: Mapping[str, str], names_only: bool
) -> dict[int, dict[str, str]]:
    header, *body = rows
    columns = find_columns(header.cells, names)
    # Raven adds an Annotation column, which stays empty if the labels are in another.
    filled = [name if any(any(row.cells[at : at + 1]) for row in body) else "" for at, name in enumerate(header.cells)]
    columns |= find_columns(filled, {"label": names["label"]})
    for role, name in named.items():
        require(role in columns, f"{path}: has no column {name!r}, only {', '.join(filter(None, header.cells))}")
    plain_names = [plain(cell) for cell in header.cells]
    for role, at in columns.items():
        require(plain_names.count(plain_names[at]) == 1, f"{path}: has two {role} columns, {header.cells[at]!r}")
    if "slicefilename" in plain_names and "start" not in named:  # UrbanSound8K's times are in the source recording
        columns = {role: at for role, at in columns.items() if role not in ("start", "end")}
    is_raven = "selection" in columns and "start" in columns
    if "label" not in columns and not names_only:
        own = [at for at, name in enumerate(header.cells) if name and "(" not in name and at not in columns.values()]
        own = [at for at in own if not plain_names[at].startswith(_RAVEN_OWN)]
        require(len(own) <= 1, f"{path}: say which column holds the labels, with --column label=NAME")
        columns |= {"label": own[0]} if own else {}
    records, selections = {}, set()
    for row in body:
        record = pick(row, columns)
        if not record or row.cells == header.cells:
            continue
        with at_line(path, row.line):
            require(not any(row.cells[len(header.cells) :]), "has more cells than the header; quote a cell with commas")
            require("file" in record or "file" not in columns, "names no file")
        selection = tuple(record.get(role) for role in ("selection", "file", "start", "label"))
        is_eventless = "start" in columns and not record.keys() & {"start", "end", "label"}
        if not (is_raven and selection in selections) and (names_only or not is_eventless):
            records[row.line] = record
        selections.add(selection)  # Raven lists a selection once for each view
    if is_raven and "offset" not in columns:
        files = {record.get("file") for record in records.values()}
        require(len(files) <= 1, f"{path}: covers several files, so it needs Raven's measurement File Offset (s)")
    return records


def _list_records(path: Path, rows: list[Row]) -> dict[int, dict[str, str]]:
    records: dict[int, dict[str, str]] = {}
    has_events = any("start" in _list_columns(row.cells) for row in rows)
    for row in rows:
        if row.cells[0] == "\\" and records:  # Audacity gives the band on a line of its own
            records[next(reversed(records))] |= pick(row, {"low": 1, "high": 2})
            continue
        columns = _list_columns(row.cells)
        is_eventless = has_events and "start" not in columns and not any(row.cells[2:])
        with at_line(path, row.line):
            require(columns, "should begin with a recording's name, or with a start and an end in seconds")
            require("start" in columns or is_eventless or not has_events, "needs a start and an end in seconds")
        if not is_eventless:
            records[row.line] = pick(row, columns)
    return records


def _list_columns(cells: list[str]) -> dict[str, int]:
    if _is_span(cells, 0):
        return {"start": 0, "end": 1, "label": 2}
    if posixpath.splitext(cells[0])[1].lower() not in AUDIO_SUFFIXES:
        return {}
    for at in (1, 2):  # a scene's name may stand before the times
        if _is_span(cells, at) and any(cells[at + 2 :]):
            return {"file": 0, "start": at, "end": at + 1, "label": at + 2}
    # Whole numbers could be a class, a group or a fold. Decimals are times.
    if _is_span(cells, 1) and _has_decimals(cells[1:3]):
        return {"file": 0, "start": 1, "end": 2}
    if _is_span(cells, 2) and _has_decimals(cells[2:4]):
        return {"file": 0, "label": 1, "start": 2, "end": 3}
    return {"file": 0, "label": 1, "group": 2} if any(cells[1:]) else {"file": 0}


def _is_span(cells: list[str], at: int) -> bool:
    return len(cells) > at + 1 and is_number(cells[at]) and is_number(cells[at + 1])


def _has_decimals(cells: list[str]) -> bool:
    return any(re.search("[.,:]", cell) for cell in cells)
