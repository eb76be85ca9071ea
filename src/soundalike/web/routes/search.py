"""Searching, the reasons for a hit, and when matches occur."""

import math
from functools import partial
from typing import TYPE_CHECKING

from starlette.responses import Response

from soundalike.errors import require
from soundalike.index import Filter, Hit
from soundalike.io.audio import Clip
from soundalike.web.downloads import exported
from soundalike.web.explorer import Explorer
from soundalike.web.routing import NotFoundError, route
from soundalike.web.values import Values
from soundalike.workflows.activity import Calendar
from soundalike.workflows.listening import as_wav

if TYPE_CHECKING:
    from soundalike.similarity.explanation import Explanation

LONGEST_QUERY = 600
MOST_EXAMPLES = 100
MOST_HITS = 5000


def _example(explorer: Explorer, values: Values) -> Clip:
    clip, known = explorer.clip(values), explorer.recording(values.text("audio"))
    too_long = f"{known.file}: a query lasts at most {LONGEST_QUERY // 60} minutes; open it and drag over a part"
    require((clip.end or known.seconds or math.inf) - clip.start <= LONGEST_QUERY, too_long)
    return clip


def _examples(explorer: Explorer, values: Values, name: str) -> list[Clip]:
    """Clips that are written as audio:start:end."""
    require(len(values.each(name)) <= MOST_EXAMPLES, f"a search takes at most {MOST_EXAMPLES} of {name}")
    parts = (zip(("audio", "start", "end"), text.split(":"), strict=False) for text in values.each(name))
    return [_example(explorer, Values(dict(each))) for each in parts]


def _filter(values: Values) -> Filter:
    return Filter(*map(values.each, ("folder", "site", "date", "hours", "label")))


def _hits(explorer: Explorer, values: Values, within: float | None = None) -> list[Hit]:
    return explorer.index.search(
        _example(explorer, values),
        method=values.text("method"),
        k=values.whole("k", 12, MOST_HITS),
        like=_examples(explorer, values, "like"),
        unlike=_examples(explorer, values, "unlike"),
        band=values.band(),
        include_self=values.flag("self"),
        where=_filter(values),
        within=within,
    )


@route("GET", "/api/search")
def search(explorer: Explorer, values: Values) -> object:
    return explorer.described(_hits(explorer, values))


@route("GET", "/api/search/export")
def export(explorer: Explorer, values: Values) -> object:
    return exported(partial(explorer.index.export, _hits(explorer, values)), "hits", values.text("format"))


def _explanation(explorer: Explorer, values: Values) -> "Explanation":
    query, hits = _example(explorer, values), _examples(explorer, values, "hit")
    require(len(hits) == 1, "name one hit, as audio:start:end")
    method, band = values.text("method"), values.band()
    key, kept = (query, hits[0], method, band, explorer.catalogue.revision), explorer.explained
    if not kept or kept[0] != key:
        explorer.explained = kept = key, explorer.index.explain(query, hits[0], method=method, band=band)
    return kept[1]


@route("GET", "/api/why")
def why(explorer: Explorer, values: Values) -> object:
    found = _explanation(explorer, values)
    spans = {side: [float(clip.start), clip.end] for side, clip in (("query", found.query), ("hit", found.hit))}
    return {**found.to_dict(), **spans, "shift": found.heard[0].shift}


@route("GET", "/api/why/sound")
def component(explorer: Explorer, values: Values) -> object:
    matches, number = _explanation(explorer, values).matches, values.whole("match", 0)
    if number >= len(matches) or values.text("side") not in ("query", "hit"):
        raise NotFoundError("there is no such component")
    part = matches[number].query if values.text("side") == "query" else matches[number].hit
    return Response(as_wav(part.samples, part.rate), media_type="audio/wav")


@route("GET", "/api/calendar")
def calendar(explorer: Explorer, values: Values) -> object:
    hits = _hits(explorer, values, within=math.inf) if values.text("audio") else None
    found = Calendar(explorer.index, hits, _filter(values))
    hour = next(iter(values.wholes("hour", 23)), None)
    return {
        "hours": [vars(each) for each in found.hours()],
        "matches": explorer.described(found.matches(values.day("day"), hour)),
        "farthest": explorer.described(hits[-4:] if hits else []),
    }
