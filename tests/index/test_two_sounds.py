"""Searching with, and explaining, a segment that holds a bird and a bat."""

import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa
from soundalike.workflows.listening import salient_events

RATE = 192_000


def sound(seed, bird=0.0, bat=0.0):
    """The bird sings from 0.2 to 0.5 s, and the bat calls from 1 s on."""
    samples = noise(1.5, seed, 0.0005, RATE)
    song = tone(3000, 0.3, bird, RATE)
    samples[RATE // 5 :][: len(song)] += song * np.hanning(len(song))
    call = tone(40_000, 0.006, bat, RATE)
    for start in range(RATE, round(1.4 * RATE), RATE // 10):
        samples[start:][: len(call)] += call * np.hanning(len(call))
    return samples


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    for seed, (name, bird, bat) in enumerate(
        [("both", 0.5, 0.02), ("too", 0.4, 0.03), ("bird", 0.3, 0), ("bat", 0, 0.3)]
    ):
        write(folder / f"{name}.wav", sound(seed, bird, bat), RATE)
    with sa.Index(folder) as opened, pytest.MonkeyPatch.context() as patch:
        patch.setattr("soundalike.parallel.processes.cores", lambda jobs=None: 1)
        opened.update("events", jobs=1)
        yield opened


def found(hits):
    return {(hit.file, hit.shift) for hit in hits}


@pytest.mark.parametrize(
    ("band", "other", "shift"),
    [(None, "bat.wav", 16), ((30_000, 50_000), "bat.wav", 16), ((2000, 4000), "bird.wav", 1)],
)
def test_a_band_chooses_between_the_sounds_of_a_query(index, band, other, shift):
    assert found(index.search("both.wav", band=band)) == {("too.wav", shift), (other, shift)}


def test_a_segment_with_both_is_an_example_of_either(index):
    assert {hit.shift for hit in index.search("bird.wav", like=["both.wav"], unlike=["too.wav"])} == {1}
    assert {hit.shift for hit in index.search("bat.wav", like=["both.wav"])} == {16}


@pytest.mark.parametrize(("query", "shift", "hz"), [("bird.wav", 1, 3000), ("bat.wav", 16, 40_000)])
def test_a_hit_is_explained_and_searched_as_the_sound_that_was_found(index, query, shift, hz):
    (hit,) = [hit for hit in index.search(query) if hit.file == "both.wav"]
    for why in (index.explain(query, hit), index.explain(query, "both.wav"), index.explain("too.wav", hit)):
        assert [heard.shift for heard in why.heard] == [shift, shift]
        assert why.matches[0].hit.band == pytest.approx((hz, hz), rel=0.1)
    assert {each.shift for each in index.search(hit)} == {shift}


def test_the_events_of_both_sounds_are_marked(index):
    events = salient_events(sa.Clip(index.folder / "both.wav"))
    for moment in (0.35, 1.103):
        assert any(event.start < moment < event.end and event.seconds < 0.7 for event in events)
