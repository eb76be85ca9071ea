"""The stored labels, and segments that are yet to get one."""

import math
from collections import Counter
from itertools import zip_longest
from typing import Any

from soundalike.errors import require
from soundalike.regions import Label
from soundalike.web.downloads import exported
from soundalike.web.explorer import Explorer
from soundalike.web.routing import route
from soundalike.web.values import Values

LONGEST_NAME = 200


def _counts(labels: list[Label]) -> list[dict[str, Any]]:
    """In order of first use, so that a label keeps its number key."""
    counts = Counter(each.label for each in sorted(labels, key=lambda each: each.id or 0) if each.label)
    return [{"name": name, "count": count} for name, count in counts.items()]


def _label(explorer: Explorer, values: Values) -> Label:
    name = (values.text("label") or "").strip()
    is_text = 0 < len(name) <= LONGEST_NAME and not any("\ud800" <= sign <= "\udfff" or sign < " " for sign in name)
    require(is_text, f"a label is 1 to {LONGEST_NAME} characters on one line")
    require(values.text("audio") not in explorer.uploads.by_id, "only the folder's own recordings can be labelled")
    extent = {part: values.number(part) for part in ("start", "end", "low", "high")}
    require(0 <= (extent["low"] or 0) < (extent["high"] or math.inf), "a band's low must lie below its high")
    rest: dict[str, Any] = extent | {part: values.text(part) for part in ("group", "fold", "split")}
    return Label(explorer.recording(values.text("audio")).file, name, **rest)


@route("GET", "/api/labels/names")
def names(explorer: Explorer, _: Values) -> object:
    stored = explorer.index.labels.all()
    return {"stored": _counts(stored), "folder": [] if stored else _counts(explorer.catalogue.folder_labels)}


@route("POST", "/api/labels/find")
def find(explorer: Explorer, values: Values) -> object:
    known = explorer.catalogue.by_id
    files = {known[audio].file for audio in map(str, values.each("audio")) if audio in known}
    return explorer.described(label for file in sorted(files) for label in explorer.index.labels.all(file))


@route("GET", "/api/labels")
def listed(explorer: Explorer, values: Values) -> object:
    wanted = values.each("label")
    found = [each for each in explorer.index.labels.all() if not wanted or each.label in wanted]
    return explorer.described(sorted(found, key=lambda each: -(each.id or 0))[: values.whole("k", len(found))])


@route("POST", "/api/labels")
def change(explorer: Explorer, values: Values) -> object:
    new, unwanted = [_label(explorer, Values(each)) for each in values.each("add")], values.wholes("remove")
    if values.flag("from_folder"):
        new += explorer.index.labels.known()
    added = explorer.index.labels.add(new) if new else []
    removed = explorer.index.labels.remove(unwanted) if unwanted else []
    return {"added": explorer.described(added), "removed": explorer.described(removed)}


@route("GET", "/api/labels/export")
def export(explorer: Explorer, values: Values) -> object:
    return exported(explorer.index.labels.export, "labels", values.text("format"))


@route("GET", "/api/labels/queue")
def queue(explorer: Explorer, values: Values) -> object:
    main, k, stored = explorer.survey()[1], values.whole("k", 50, 1000), explorer.index.labels.all()
    surveys = [main, *(explorer.survey(shift=shift)[1] for shift in main.shifts if shift != main.shift)]
    in_turn = zip_longest(*(survey.varied(k, stored) for survey in surveys))
    return explorer.described([segment for turn in in_turn for segment in turn if segment][:k])
