"""In a large index, keep codes of the keypoints, and choose from them which are worth reading."""

import logging
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from threading import Event

import numpy as np

from soundalike.analysis.keypoints import pass_key
from soundalike.arrays import Array
from soundalike.features.salient_points import KEYPOINT, PER_TILE, TILE_FRAMES
from soundalike.finding.codes import CODEBOOKS, RUN, RUN_LENGTH, Estimator, encode, fit_codebooks
from soundalike.finding.detections import MOST_THREADS
from soundalike.finding.points import frames_of, within_reach
from soundalike.finding.query import Pass
from soundalike.index.store.codes import Coder, CodeStore
from soundalike.index.store.keypoints import KeypointStore, StoredKeypoints
from soundalike.index.store.reader import Store
from soundalike.parallel import batches, cores, in_threads, one_thread

LARGE = 2_000_000
"""Keypoints of one pass, or some 80 hours. Fewer are searched whole in a fraction of a second."""

SAMPLE = 2**15
"""Keypoints to which codebooks are fitted."""

GROUP = 2**17
"""Keypoints of short recordings that a thread takes together."""

GROUPS_AT_ONCE = 8
"""Coded between one save and the next."""


def refresh(store: Store, jobs: int | None = None, stop: Event | None = None) -> None:
    """Bring the codes up to date. Without them `find` is only slower, so a failure to write them is no error."""
    keypoints = KeypointStore(store.database)
    codes = CodeStore(store.database.path)
    passes = {recipe: keypoints.listed(recipe) for recipe in map(pass_key, store.passes())}
    large = {recipe: list(own.values()) for recipe, own in passes.items() if _count(list(own.values())) >= LARGE}
    if not large:
        codes.delete()
        return
    try:
        with one_thread():
            _code(keypoints, codes, large, jobs, stop)
    except sqlite3.DatabaseError as error:
        codes.delete()
        logging.getLogger("soundalike").warning("%s: %s; `find` is slower until the next `index`.", codes.path, error)


def _code(
    keypoints: KeypointStore,
    codes: CodeStore,
    passes: Mapping[str, Sequence[StoredKeypoints]],
    jobs: int | None,
    stop: Event | None,
) -> None:
    if not any(map(codes.coder, passes)):
        codes.delete()  # it may be damaged
    for recipe, recordings in passes.items():
        coder = codes.coder(recipe)
        if coder is None or _count(recordings) >= 2 * coder.keypoints:
            codebooks = fit_codebooks(_sample(keypoints, recipe, recordings))
            codes.replace_coder(Coder(recipe, _count(recordings), codebooks.astype("<f4").tobytes()))
    coded = codes.keep({recipe: {each.version for each in own} for recipe, own in passes.items()})
    for coder in filter(None, map(codes.coder, passes)):
        lacking = [each for each in passes[coder.recipe] if (coder.recipe, each.version) not in coded]
        groups = list(_groups(lacking))
        for some in batches(len(groups), GROUPS_AT_ONCE):
            if stop and stop.is_set():
                return
            codes.add(coder, _encoded(keypoints, coder, groups[some], jobs))


def _encoded(
    keypoints: KeypointStore, coder: Coder, groups: Sequence[Sequence[StoredKeypoints]], jobs: int | None
) -> dict[str, bytes]:
    codebooks = _codebooks(coder)
    runs = {}

    def encode_group(group: Sequence[StoredKeypoints]) -> None:
        for each, rows in zip(group, keypoints.read(coder.recipe, [each.digest for each in group]), strict=True):
            runs[each.version] = encode(np.frombuffer(rows, KEYPOINT), codebooks).tobytes()

    in_threads(encode_group, groups, jobs)
    return runs


def _sample(keypoints: KeypointStore, recipe: str, recordings: Sequence[StoredKeypoints]) -> Array:
    """Keypoints spread evenly through the collection."""
    step = max(1, _count(recordings) // SAMPLE)
    chosen = []
    passed = 0
    for rows in keypoints.read(recipe, [each.digest for each in recordings]):
        own = np.frombuffer(rows, KEYPOINT)
        chosen.append(own[-passed % step :: step].tobytes())
        passed += len(own)
    return np.frombuffer(b"".join(chosen), KEYPOINT)


def _codebooks(coder: Coder) -> Array:
    return np.frombuffer(coder.codebooks, "<f4").reshape(CODEBOOKS)


def _count(recordings: Sequence[StoredKeypoints]) -> int:
    return sum(each.size for each in recordings) // KEYPOINT.itemsize


def _groups(recordings: Sequence[StoredKeypoints]) -> Iterator[list[StoredKeypoints]]:
    group = []
    size = 0
    for each in recordings:
        group.append(each)
        size += each.size
        if size >= GROUP * KEYPOINT.itemsize:
            yield group
            group = []
            size = 0
    if group:
        yield group


def estimated_fits(store: Store, query: Pass, recordings: Sequence[StoredKeypoints]) -> dict[str, Array]:
    """The `Estimator`'s fits for those recordings that have codes, by version."""
    codes = CodeStore(store.database.path)
    coder = codes.coder(pass_key(query.expansion))
    if coder is None:
        return {}
    estimator = Estimator(query, _codebooks(coder))
    found: dict[str, Array] = {}

    def estimate(group: Sequence[StoredKeypoints]) -> None:
        stored = codes.read(coder, [each.version for each in group])
        if stored:
            fits = estimator.fits(np.frombuffer(b"".join(stored.values()), RUN))
            ends = np.cumsum([len(own) // RUN.itemsize for own in stored.values()])
            found.update(zip(stored, np.split(fits, ends[:-1]), strict=True))

    in_threads(estimate, _groups(recordings), min(cores(), MOST_THREADS))
    return found


def read_runs(store: KeypointStore, query: Pass, recipe: str, digest: str, runs: Array) -> Array:
    """The keypoints of some runs of a recording, and all others that bear on a call anchored there."""
    rows = (RUN_LENGTH * runs[:, None] + np.arange(RUN_LENGTH)).ravel()
    most_in_reach = PER_TILE * (math.ceil(query.reach / TILE_FRAMES) + 1)
    size = KEYPOINT.itemsize
    stored, offsets = store.read_around(recipe, digest, size * rows, size * most_in_reach)
    keypoints = np.frombuffer(stored, KEYPOINT)
    frames = frames_of(keypoints, query.expansion)
    return keypoints.take(within_reach(frames, frames[offsets // size], query.reach))
