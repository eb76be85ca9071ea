"""The stored labels, and segments that are yet to get one."""

import math
import os
from collections import Counter
from collections.abc import Collection
from itertools import chain, zip_longest
from typing import Any

from soundalike.errors import SoundalikeError, require
from soundalike.io.folders import find_audio
from soundalike.io.labels import folder_labels
from soundalike.regions import Label
from soundalike.web.downloads import exported
from soundalike.web.explorer import Explorer
from soundalike.web.refusals import ConflictError, NotFoundError
from soundalike.web.routing import route
from soundalike.web.values import Values

LONGEST_NAME = 200


def _oldest_first(labels: list[Label]) -> list[Label]:
    return sorted(labels, key=lambda each: each.id or 0)


def _counts(labels: list[Label]) -> list[dict[str, Any]]:
    """In order of first use, so that a label keeps its number key."""
    counts = Counter(each.label for each in _oldest_first(labels) if each.label and each.present)
    return [{"name": name, "count": count} for name, count in counts.items()]


def _label(file: str, values: Values) -> Label:
    name = (values.text("label") or "").strip()
    is_one_line = not any("\ud800" <= sign <= "\udfff" or sign < " " for sign in name)
    require(is_one_line and 0 < len(name) <= LONGEST_NAME, f"a label is 1 to {LONGEST_NAME} characters on one line")
    extent = {part: values.number(part) for part in ("start", "end", "low", "high")}
    require(0 <= (extent["low"] or 0) < (extent["high"] or math.inf), "a band's low must lie below its high")
    rest: dict[str, Any] = extent | {part: values.text(part) for part in ("group", "fold", "split")}
    return Label(file, name, **rest)


def _asked_for(explorer: Explorer, values: Values) -> tuple[list[Label], dict[str, str]]:
    """The labels to add, and the name by id of each recording that has left the folder and so can get none."""
    known = explorer.catalogue.by_id
    labels = []
    missing = {}
    for each in map(Values, values.each("add")):
        audio = each.text("audio") or ""
        require(audio not in explorer.uploads.by_id, "only the folder's own recordings can be labelled")
        if audio not in known:
            missing[audio] = each.text("file") or audio
        elif not os.path.isfile(explorer.index.folder / known[audio].file):
            missing[audio] = known[audio].file
        else:
            labels.append(_label(known[audio].file, each))
    if missing and not labels:
        raise NotFoundError(f"there is no such recording in the folder now: {', '.join(missing.values())}")
    return labels, missing


def _replaced(stored: list[Label], new: list[Label], ids: set[int], missing: Collection[str]) -> list[int]:
    """Those of `ids` that give way to `new` labels. A recording that can get no label keeps those that it has."""
    unwanted = [label for label in stored if label.id in ids]
    is_done_already = set(new) <= set(stored)  # the answer to an earlier try was lost
    if len(unwanted) < len(ids) and not is_done_already:
        raise ConflictError("the label that this would replace has been changed elsewhere, perhaps in another tab")
    return [label.id for label in unwanted if label.id and label.file not in missing]


@route("GET", "/api/labels/names")
def names(explorer: Explorer, _: Values) -> object:
    stored = explorer.index.labels.all()
    return {"stored": _counts(stored), "folder": [] if stored else _counts(explorer.catalogue.folder_labels)}


@route("POST", "/api/labels/find")
def find(explorer: Explorer, values: Values) -> object:
    known = explorer.catalogue.by_id
    files = {known[audio].file for audio in map(str, values.each("audio")) if audio in known}
    found = []
    for file in sorted(files):
        found += explorer.index.labels.all(file)
    return explorer.described(found)


@route("GET", "/api/labels")
def listed(explorer: Explorer, values: Values) -> object:
    wanted = values.each("label")
    found = [each for each in explorer.index.labels.all() if not wanted or each.label in wanted]
    newest_first = _oldest_first(found)[::-1]
    return explorer.described(newest_first[: values.whole("k", len(found))])


@route("POST", "/api/labels")
def change(explorer: Explorer, values: Values) -> object:
    index = explorer.index
    if values.text("index") not in (None, explorer.index_id):
        raise SoundalikeError("the explorer at this address now shows another folder")
    new, missing = _asked_for(explorer, values)
    if values.flag("from_folder"):
        new += folder_labels(index.folder, find_audio(index.folder))
    unwanted = values.wholes("remove")
    with explorer.labelling:
        if new and unwanted:
            unwanted = _replaced(index.labels.all(), new, set(unwanted), set(missing.values()))
        added, removed = index.labels.change(new, unwanted)
    return {"added": explorer.described(added), "removed": explorer.described(removed), "missing": missing}


@route("GET", "/api/labels/export")
def export(explorer: Explorer, values: Values) -> object:
    return exported(explorer.index.labels.export, "labels", values.text("format"))


@route("GET", "/api/labels/queue")
def queue(explorer: Explorer, values: Values) -> object:
    k = values.whole("k", 50, 1000)
    stored = explorer.index.labels.all()
    _, main = explorer.survey()
    queues = [main.varied(k, stored)]
    for expansion in main.shifts:
        if expansion != main.shift:
            _, other = explorer.survey(expansion=expansion)
            queues.append(other.varied(k, stored))
    in_turn = chain.from_iterable(zip_longest(*queues))
    segments = [segment for segment in in_turn if segment]
    return explorer.described_for_labelling(segments[:k])
