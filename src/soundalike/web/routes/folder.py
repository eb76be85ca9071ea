"""The folder as a whole: its state, its indexing and its files."""

from contextlib import suppress

from soundalike import __version__
from soundalike.errors import SoundalikeError
from soundalike.index import Index
from soundalike.web import uploads
from soundalike.web.catalogue import as_listed, has_problem, is_waiting
from soundalike.web.explorer import Explorer
from soundalike.web.routing import route
from soundalike.web.values import Values


def _method_names(index: Index) -> list[str]:
    """The indexed methods. The one that a bare name finds goes by that name, and its namesakes by their whole text."""
    texts = index.store.methods() if index.exists else []
    names = [text.partition("(")[0] for text in texts]

    def goes_by(name: str, text: str) -> bool:
        with suppress(SoundalikeError):  # its model or its extra may be missing
            return names.count(name) == 1 or repr(index.prepared(name)) == text
        return False

    return [name if goes_by(name, text) else text for name, text in zip(names, texts, strict=True)]


@route("GET", "/api/status")
def status(explorer: Explorer, _: Values) -> object:
    indexing = explorer.indexing.state()  # first, so that a finished run is never told with counts from before its end
    index = explorer.index
    catalogue = explorer.catalogue
    files = catalogue.by_name.values()
    searchable = [each for each in files if each.segments]
    days = [each.time.date() for each in searchable if each.time]
    return {
        "version": __version__,
        "folder": index.folder.resolve().name,
        "index": explorer.index_id,
        "revision": catalogue.revision,
        "indexing": indexing,
        "files": len(files),
        "waiting": sum(map(is_waiting, files)),
        "problems": sum(map(has_problem, files)),
        "segments": sum(each.segments for each in files),
        "seconds": sum(each.seconds for each in files),
        "methods": _method_names(index),
        "folders": sorted({each.file.partition("/")[0] for each in searchable if "/" in each.file}),
        "sites": sorted({each.site for each in files if each.site}),
        "days": [min(days), max(days)] if days else None,
        "untimed": len(searchable) - len(days),
        "largest_upload": uploads.LARGEST,
    }


@route("POST", "/api/indexing")
def indexing(explorer: Explorer, values: Values) -> object:
    if values.flag("stop"):
        explorer.indexing.stop()
    else:
        explorer.indexing.start()
    return explorer.indexing.state()


@route("GET", "/api/recordings")
def recordings(explorer: Explorer, values: Values) -> object:
    words = (values.text("find") or "").casefold().split()
    found = list(explorer.catalogue.by_name.values())
    for word in words:
        found = [each for each in found if word in each.file.casefold()]
    if values.flag("problems"):
        found = list(filter(has_problem, found))
    first = values.whole("offset", 0)
    page = found[first : first + values.whole("k", 50, 10_000)]
    return {"total": len(found), "recordings": list(map(as_listed, page))}
