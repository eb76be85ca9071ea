"""Match examples against an index's keypoints, and keep what was found under a name."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from soundalike.analysis.keypoints import pass_key
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.features.salient_points import KEYPOINT
from soundalike.finding import THRESHOLD, Query, find_calls
from soundalike.index.annotated import Detections
from soundalike.index.filters import Filter, Sieve
from soundalike.index.find import examples
from soundalike.index.folder import IndexedFolder
from soundalike.index.hits import Call
from soundalike.index.labels import Labels
from soundalike.index.recordings import Recording
from soundalike.index.store.keypoints import KeypointStore
from soundalike.parallel import Progress, one_thread
from soundalike.regions import Detection, Label, by_file
from soundalike.wording import counted

SOURCE = "find"


def find(
    index: IndexedFolder,
    wanted: Sequence[examples.Source],
    unwanted: Sequence[examples.Source],
    *,
    name: str | None,
    threshold: float | None,
    k: int | None,
    where: Filter | None,
    progress: Progress,
) -> list[Call]:
    require(name is None or name.strip(), "a name must not be empty")
    require(k is None or k >= 1, f"k must be at least 1, not {k}")
    require(wanted or name, "give an example of the call, or the --name under which some are stored")
    require(
        index.store.passes(), f"{index.folder}: has no keypoints yet; run `soundalike index` on it with no --method"
    )
    sieve = where.sieve(index.recordings(), Labels(index).known, index.folder) if where else None
    with one_thread():
        given = examples.given_examples(index, wanted, unwanted, name)
        known = examples.Examples(list(given.wanted), list(given.unwanted))
        if name:
            examples.add_stored(index, known, name)
        require(known.wanted, f"{index.folder}: holds no examples or labels of {name!r}; give an example")
        query = Query(known.wanted, known.unwanted)
        rejected = [label for label in Labels(index).absent() if name and label.label == name]
        rejected_in = by_file(rejected)
        found = find_calls(
            query,
            _keypoints(index, query, sieve, rejected_in, progress),
            threshold=(0 if k else THRESHOLD) if threshold is None else threshold,
            limit=k and k + len(rejected),  # a box may reach into what was rejected
            label=name or "call",
        )
    found = [each for each in found if not any(map(each.overlaps, rejected_in.get(each.file, ())))][:k]
    recordings = index.recordings({detection.file for detection in found})
    calls = [_described(detection, recordings[detection.file]) for detection in found]
    if name:
        examples.store(index, given, name)
        _replace_detections(index, name, calls, sieve)
    return calls


def _keypoints(
    index: IndexedFolder, query: Query, sieve: Sieve | None, rejected_in: Mapping[str, list[Label]], progress: Progress
) -> Iterator[tuple[str, Array]]:
    """Each recording's keypoints that pass the filter and were not rejected, for each of a query's passes."""
    store = KeypointStore(index.store.database)
    for each in query.passes:
        recipe = pass_key(each.expansion)
        digests = store.digests(recipe)
        _report_lacking(index, digests)
        files = [file for file in digests if sieve is None or file in sieve.recordings]
        stored = store.read(recipe, [digests[file] for file in files])
        for done, (file, rows) in enumerate(zip(files, stored, strict=True), 1):
            keypoints = np.frombuffer(rows, KEYPOINT)
            if sieve:
                keypoints = keypoints[sieve(file, _instants(keypoints))]
            for label in rejected_in.get(file, ()):
                low, high = label.band
                is_in_band = (low <= keypoints["frequency"]) & (keypoints["frequency"] <= high)
                keypoints = keypoints[~(is_in_band & label.overlaps_spans(_instants(keypoints)))]
            yield file, keypoints
            progress(done, len(files))


def _instants(keypoints: Array) -> Array:
    return np.column_stack([keypoints["time"], keypoints["time"]])


def _report_lacking(index: IndexedFolder, digests: Mapping[str, str]) -> None:
    """A call must not pass for absent from a recording that was never searched."""
    advice = "`soundalike index` adds them"
    require(digests, f"{index.folder}: no recording has its keypoints yet; {advice}")
    if lacking := sorted(index.store.stamps().keys() - digests.keys()):
        message = f"Not searched, for lack of keypoints: {counted(len(lacking), 'file')}, such as {lacking[0]}."
        logging.getLogger("soundalike").warning("%s `soundalike status` says why, or %s.", message, advice)


def _described(found: Detection, recording: Recording) -> Call:
    """With its site and time, and with no more of a box than its recording holds."""
    end = min(found.end, recording.end)
    start = min(found.start, end)
    high = min(found.band[1], recording.rate / 2)
    low = min(found.band[0], high)
    box = replace(found, start=round(start, 4), end=round(end, 4), low=round(low, 1), high=round(high, 1))
    return Call(**vars(box), site=recording.site, time=recording.time_at(box.start))


def _replace_detections(index: IndexedFolder, name: str, calls: Sequence[Call], sieve: Sieve | None) -> None:
    """Those of an earlier `find` stay wherever this one did not look."""
    detections = Detections(index)
    earlier = [each for each in detections.all() if (each.label, each.source) == (name, SOURCE)]
    outdated = [each for each in earlier if sieve is None or sieve(each.file, np.array([each.span]))[0]]
    present = {file for file in by_file(calls) if (index.folder / file).is_file()}
    detections.change([call for call in calls if call.file in present], [each.id for each in outdated if each.id])
