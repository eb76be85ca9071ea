"""A segment that holds both audible sound and ultrasound is analysed as each."""

import tracemalloc

import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa
from soundalike.analysis import cutting
from soundalike.analysis.cutting import Cutting
from soundalike.analysis.segments import analyse
from soundalike.analysis.ultrasound import expansions
from soundalike.similarity import as_method
from soundalike.similarity.collection import NO_MATCH

MFCC = as_method("mfcc").signature


def calls(hz, amplitude, seconds, every, rate, length=2.0):
    time = np.arange(round(seconds * rate)) / rate
    call = amplitude * np.hanning(len(time)) * np.sin(2 * np.pi * hz * time * (1.2 - 0.2 * time / seconds))
    samples = np.zeros(round(length * rate), np.float32)
    for start in np.arange(0.1, length - seconds, every):
        samples[round(start * rate) :][: len(call)] += call
    return samples


def bird(amplitude, rate):
    return calls(3000, amplitude, 0.15, 0.5, rate)


def bat(amplitude, rate, length=2.0):
    return calls(33_000, amplitude, 0.006, 0.09, rate, length)


@pytest.mark.parametrize(
    ("bird_level", "bat_level", "rate", "expected"),
    [
        (0.5, 0.016, 192_000, [16, 1]),
        (0.005, 0.5, 192_000, [16, 1]),
        (0.5, 0.016, 96_000, [1, 16]),
        (0, 0.5, 384_000, [16]),
        (0, 0.005, 192_000, [16]),
        (0.5, 0, 192_000, [1]),
        (0.5, 0, 96_000, [1]),
    ],
)
def test_each_sound_that_is_there_is_heard(bird_level, bat_level, rate, expected):
    samples = bird(bird_level, rate) + bat(bat_level, rate) + noise(2, 0, 0.0005, rate)
    assert expansions(samples, rate) == expected


def test_a_bird_and_a_faint_bat_are_both_found(scenes, tmp_path):
    rate = 192_000
    write(scenes / "both.wav", bird(0.5, rate) + bat(0.016, rate) + noise(2, 0, 0.0005, rate), rate)
    with sa.Index(scenes) as index:
        index.update(jobs=1)
        for sound, shift in ((bird(0.2, rate), 1), (bat(0.2, rate), 16)):
            query = write(tmp_path / "query.wav", sound + noise(2, 1, 0.0005, rate), rate)
            best = index.search(query)[0]
            assert (best.file, best.start, best.end, best.shift) == ("both.wav", 0, 2, shift)
    (row,) = sa.predict(sa.train(scenes, features="mfcc", jobs=1).model, scenes / "both.wav", jobs=1)
    assert row.span == (0, 2)


def test_a_segment_that_is_too_long_is_refused_at_once(scenes, cli):
    assert "0.1 to 600 s" in cli.error("index", scenes, "--segment", 3600)
    assert not (scenes / ".soundalike").exists()


def test_a_long_segment_of_ultrasound_is_analysed_in_pieces(tmp_path):
    path = write(tmp_path / "a.wav", tone(9000, 45))
    np.testing.assert_allclose(analyse(sa.Clip(path), [MFCC], Cutting(300)).spans[:, 1], [10, 20, 30, 40, 45])


def test_a_high_rate_does_not_multiply_a_segments_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "MOST_SAMPLES", 2**19)
    monkeypatch.setattr(cutting, "CHUNK", 2**19)
    path = write(tmp_path / "a.wav", noise(40, rate=192_000), 192_000)
    analyse(sa.Clip(path, 0, 1), [MFCC])
    tracemalloc.start()
    spans = analyse(sa.Clip(path), [MFCC], Cutting(20)).spans
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_allclose(spans[:, 1], 2.5 * np.arange(1, 17))
    assert peak < 4 * 20 * 192_000


def test_a_labels_band_says_which_sound_it_teaches_and_main_sounds_decide_distances(tmp_path):
    rate = 192_000
    for name, samples in {"a": bird(0.5, rate) + bat(0.016, rate), "b": bat(0.016, rate), "c": bird(0.5, rate)}.items():
        write(tmp_path / f"{name}.wav", samples + noise(2, ord(name), 0.0005, rate), rate)
    (tmp_path / "labels.csv").write_text("file,label,low,high\na.wav,bird,2000,5000\nb.wav,bat,,\n")
    model = sa.train(tmp_path, features="mfcc", jobs=1).model
    assert [row.label for row in sa.predict(model, [tmp_path / "b.wav", tmp_path / "c.wav"], jobs=1)] == ["bat", "bird"]
    is_comparable = sa.distances(tmp_path, "mfcc", jobs=1).matrix < NO_MATCH
    assert is_comparable.tolist() == [[True, True, True], [True, True, False], [True, False, True]]
