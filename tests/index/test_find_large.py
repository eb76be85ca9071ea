"""An index that has codes gives the calls that it gives without them, whatever has become of the codes."""

import shutil
import sqlite3
from contextlib import closing
from threading import Event

import numpy as np
import pytest
from calls import planted, sweep, trill, whistle
from scipy.io import wavfile
from sounds import write

import soundalike as sa
from soundalike.analysis import parts
from soundalike.index import Filter
from soundalike.index.find import calls, first_pass
from soundalike.index.store.keypoints import KeypointStore
from soundalike.regions import Label

RATE = 22050
EXAMPLE = sa.Clip("north/0.wav", 1.9, 2.6)
TRILL = sa.Clip("north/0.wav", 5.9, 6.6)
CODES = ".soundalike/index.sqlite.codes"


def record(path, seed, whistles=(2, 19.8, 33)):
    write(path, planted(50, RATE, dict.fromkeys(whistles, whistle(RATE)) | {6: trill(RATE)}, seed=seed))


def as_if_large(patch):
    patch.setattr(first_pass, "LARGE", 20)
    patch.setattr(first_pass, "GROUP", 100)
    patch.setattr(calls, "TRIAL_RUNS", 2)
    patch.setattr(calls, "LARGEST_TRIAL", 1)
    patch.setattr(parts, "PART", 20.0)


@pytest.fixture(scope="module")
def _survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    for seed, site in enumerate(["north", "north", "south"]):
        record(folder / site / f"{seed}.wav", seed)
    record(folder / "south" / "no whistles.wav", 3, whistles=())
    with pytest.MonkeyPatch.context() as patch, sa.Index(folder) as index:
        as_if_large(patch)
        index.update("keypoints", jobs=1)
    return folder


@pytest.fixture
def index(_survey, tmp_path, monkeypatch):
    as_if_large(monkeypatch)
    with sa.Index(shutil.copytree(_survey, tmp_path / "survey")) as index:
        yield index


def stored(index, query):
    with closing(sqlite3.connect(index.folder / CODES)) as db, db:
        return db.execute(query).fetchall()


def assert_exact(index, example=EXAMPLE, **options):
    found = index.find(example, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(first_pass, "estimated_fits", lambda *_: {})
        exact = index.find(example, **options)
    assert {(each.file, each.span, each.band): each.score for each in found} == pytest.approx(
        {(each.file, each.span, each.band): each.score for each in exact}, abs=1e-5
    )
    return found


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({}, 9),
        ({"k": 2}, 2),
        ({"k": 15}, 15),
        ({"k": 20, "threshold": 0.5}, 9),
        ({"unlike": TRILL}, 9),
        ({"where": Filter(folder="south")}, 3),
        ({"where": Filter(folder="south"), "k": 1}, 1),
    ],
)
def test_codes_change_no_call(index, options, count):
    assert len(assert_exact(index, **options)) == count


def test_only_what_lies_around_the_likely_calls_is_searched(index, monkeypatch):
    searched = []
    monkeypatch.setattr(calls, "find_calls", lambda _, stretches, **options: searched.extend(stretches) or [])
    index.find(EXAMPLE)
    few = sum(len(keypoints) for _, keypoints in searched)
    searched.clear()
    index.find(EXAMPLE, threshold=0)
    assert 0 < few < sum(len(keypoints) for _, keypoints in searched) / 2


def test_a_rejected_call_stays_out(index):
    index.labels.add([Label("south/2.wav", "whistle", start=6, end=6.5, present=False)])
    assert len(assert_exact(index, name="whistle", k=9)) == 9


def test_bats_have_codes_of_their_own(index):
    rate = 250_000
    call = sweep(90_000, 60_000, 0.004, rate)
    write(index.folder / "bats.wav", planted(3, rate, dict.fromkeys(np.arange(0.2, 2.8, 0.1), call)), rate)
    index.update("keypoints", jobs=1)
    assert len(stored(index, "SELECT recipe FROM coders")) == 2
    assert len(assert_exact(index, sa.Clip("bats.wav", 0.49, 0.52, low=50_000, high=100_000))) == 26


def test_recordings_that_changed_since_they_were_coded_are_searched_whole(index, monkeypatch):
    (index.folder / "north/1.wav").rename(index.folder / "renamed.wav")
    (index.folder / "south/no whistles.wav").unlink()
    record(index.folder / "south/2.wav", 2, whistles=[44])
    record(index.folder / "new.wav", 5, whistles=[12])
    before = stored(index, "SELECT * FROM coders")
    with monkeypatch.context() as patch:
        patch.setattr(first_pass, "refresh", lambda *_: None)
        index.update("keypoints", jobs=1)
    assert len(assert_exact(index)) == 8
    index.update("keypoints", jobs=1)
    assert len(assert_exact(index)) == 8
    assert stored(index, "SELECT count(*) FROM codes") == [(4,)]
    assert stored(index, "SELECT * FROM coders") == before


def test_the_codes_of_another_channel_are_not_used(index, monkeypatch):
    channels = [planted(30, RATE, {start: whistle(RATE)}, seed=7) for start in (3, 25)]
    wavfile.write(index.folder / "stereo.wav", RATE, np.column_stack(channels))
    index.update("keypoints", channel=1, jobs=1)
    example = shutil.copy(index.folder / EXAMPLE.path, index.folder.parent)
    for site in ("north", "south"):
        shutil.rmtree(index.folder / site)
    monkeypatch.setattr(first_pass, "refresh", lambda *_: None)
    index.update("keypoints", channel=2, jobs=1)
    assert [round(each.start) for each in index.find(sa.Clip(example, 1.9, 2.6))] == [25]


def test_codebooks_are_fitted_again_when_the_collection_has_doubled(index):
    stored(index, "UPDATE coders SET keypoints = keypoints / 2, codebooks = zeroblob(length(codebooks))")
    assert len(assert_exact(index)) == 9
    index.update("keypoints", jobs=1)
    assert stored(index, "SELECT codebooks = zeroblob(length(codebooks)) FROM coders") == [(0,)]
    assert len(assert_exact(index)) == 9


@pytest.mark.parametrize("harm", [lambda _: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]])
def test_damaged_codes_are_passed_over_and_made_again(index, harm):
    whole = stored(index, "SELECT * FROM codes ORDER BY version")
    (index.folder / CODES).write_bytes(harm((index.folder / CODES).read_bytes()))
    assert len(index.find(EXAMPLE)) == 9
    index.update("keypoints", jobs=2)
    assert stored(index, "SELECT * FROM codes ORDER BY version") == whole


def test_finding_needs_no_codes_and_makes_none(index):
    (index.folder / CODES).unlink()
    assert len(index.find(EXAMPLE)) == 9
    assert not (index.folder / CODES).exists()


def test_coding_that_was_stopped_is_carried_on(index):
    (index.folder / CODES).unlink()
    stop = Event()
    stop.set()
    first_pass.refresh(index.store, stop=stop)
    assert stored(index, "SELECT count(*) FROM codes") == [(0,)]
    assert len(index.find(EXAMPLE, k=9)) == 9
    index.update("keypoints", jobs=1)
    assert stored(index, "SELECT count(*) FROM codes") == [(4,)]


def test_codes_that_cannot_be_written_do_not_fail_the_update(index, caplog):
    (index.folder / CODES).unlink()
    (index.folder / CODES).mkdir()
    index.update("keypoints", jobs=1)
    assert "`find` is slower" in caplog.text
    assert len(index.find(EXAMPLE)) == 9


def test_the_codes_go_with_the_keypoints(index):
    index.drop("keypoints")
    assert not (index.folder / CODES).exists()


def test_parts_around_an_offset_hold_the_same_bytes_there(index):
    store = KeypointStore(index.store.database)
    [(recipe,)] = stored(index, "SELECT recipe FROM coders")
    digest = store.listed(recipe)["north/0.wav"].digest
    (whole,) = store.read(recipe, [digest])
    random = np.random.default_rng(0)
    sizes = set()
    for _ in range(50):
        offsets = np.sort(random.integers(100, len(whole) - 100, 2))
        some, moved = store.read_around(recipe, digest, np.append(offsets, 2 * len(whole)), 100)
        assert [some[at - 100 : at + 100] for at in moved] == [whole[at - 100 : at + 100] for at in offsets]
        sizes.add(len(some))
    assert min(sizes) < len(whole)
