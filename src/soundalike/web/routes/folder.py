"""The folder as a whole: its state, its indexing and its files."""

from collections import Counter

from soundalike import __version__
from soundalike.index import Recording
from soundalike.web import uploads
from soundalike.web.catalogue import WAITING
from soundalike.web.exchange import Values, route
from soundalike.web.explorer import Explorer
from soundalike.workflows.listening import playing_shift


def _has_problem(recording: Recording) -> bool:
    return bool(recording.problem) and recording.problem not in WAITING


@route("GET", "/api/status")
def status(explorer: Explorer, _: Values) -> object:
    indexing = explorer.indexing.state()  # first, so that a finished run is never told with counts from before its end
    index, catalogue = explorer.index, explorer.catalogue
    files = catalogue.by_name.values()
    texts = index.store.methods() if index.exists else []
    names = Counter(text.partition("(")[0] for text in texts)
    days = [each.time.date() for each in files if each.time and each.segments]
    return {
        "version": __version__,
        "folder": index.folder.resolve().name,
        "revision": catalogue.revision,
        "indexing": indexing,
        "files": len(files),
        "waiting": sum(each.problem in WAITING for each in files),
        "problems": sum(map(_has_problem, files)),
        "segments": sum(each.segments for each in files),
        "seconds": sum(each.seconds for each in files),
        "methods": [name if names[name := text.partition("(")[0]] == 1 else text for text in texts],
        "folders": sorted({each.file.partition("/")[0] for each in files if "/" in each.file and each.segments}),
        "sites": sorted({each.site for each in files if each.site}),
        "days": [min(days), max(days)] if days else None,
        "largest_upload": uploads.LARGEST,
    }


@route("POST", "/api/indexing")
def indexing(explorer: Explorer, values: Values) -> object:
    (explorer.indexing.stop if values.flag("stop") else explorer.indexing.start)()
    return explorer.indexing.state()


@route("GET", "/api/recordings")
def recordings(explorer: Explorer, values: Values) -> object:
    words, only_problems = (values.text("find") or "").casefold().split(), values.flag("problems")
    found = [
        each
        for each in explorer.catalogue.by_name.values()
        if all(word in each.file.casefold() for word in words) and (_has_problem(each) or not only_problems)
    ]
    page = found[values.whole("offset", 0) :][: values.whole("k", 50, 10_000)]
    rows = [{**vars(each), "shift": playing_shift(each), "is_waiting": each.problem in WAITING} for each in page]
    return {"total": len(found), "recordings": rows}
