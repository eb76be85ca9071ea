import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa
from soundalike.analysis.ultrasound import EXPANSION, expansions
from soundalike.io.audio import Clip
from soundalike.similarity import DEFAULT_METHODS
from soundalike.similarity.analysis import as_analysed
from soundalike.similarity.collection import NO_MATCH


def calls(hz, rate, seed=0, amplitude=0.05):
    """Half a second of 6 ms sweeps that end at `hz`, over hiss."""
    time = np.arange(round(0.006 * rate)) / rate
    call = amplitude * np.hanning(len(time)) * np.sin(2 * np.pi * hz * (1.3 * time - 25 * time**2))
    samples = noise(0.5, seed, 0.002, rate)
    for start in np.arange(0.02, 0.45, 0.09) + np.random.default_rng(seed).uniform(0, 0.02):
        samples[round(start * rate) :][: len(call)] += call
    return samples


def clicks(rate):
    samples = noise(0.5, 0, 0.001, rate)
    samples[1000 :: rate // 9] = 0.9
    return samples


@pytest.mark.parametrize(
    ("samples", "rate", "shift"),
    [
        (calls(45_000, 384_000), 384_000, EXPANSION),
        (calls(22_000, 250_000), 250_000, EXPANSION),
        (calls(30_000, 96_000), 96_000, EXPANSION),
        (calls(45_000, 256_000) + tone(3000, 0.5, rate=256_000), 256_000, EXPANSION),
        (calls(130_000, 384_000), 384_000, 2 * EXPANSION),
        (tone(60_000, 0.5, rate=192_000) + noise(0.5, rate=192_000), 192_000, EXPANSION),
        (tone(15_000, rate=44100) + 0.2, 44100, EXPANSION),
        (tone(9000), 22050, EXPANSION),
        (tone(9000, rate=96_000), 96_000, EXPANSION),
        (tone(9000) + tone(500, amplitude=0.1), 22050, 1),
        (noise(2, rate=384_000), 384_000, 1),
        (noise(rate=44100), 44100, 1),
        (clicks(192_000), 192_000, 1),
        (calls(3000, 384_000, amplitude=0.5), 384_000, 1),
        (calls(30_000, 96_000, amplitude=0.02) + tone(3000, 0.5, rate=96_000), 96_000, 1),
        (noise(1e-4, rate=384_000), 384_000, 1),
    ],
)
def test_only_ultrasound_is_shifted(samples, rate, shift):
    assert expansions(samples.astype(np.float32), rate)[0] == shift


def test_shifted_audio_is_slower_and_has_lost_its_audible_part(tmp_path):
    both = tone(48_000, rate=192_000) + tone(3200, amplitude=0.1, rate=192_000)
    samples, rate, shift = as_analysed(Clip(write(tmp_path / "a.wav", both, 192_000)))
    assert (len(samples), rate, shift) == (192_000, 12_000, EXPANSION)
    np.testing.assert_allclose(samples[2000:-2000], tone(3000, 16, rate=12_000)[2000:-2000], atol=1e-3)


@pytest.mark.parametrize("method", ["mfcc", *DEFAULT_METHODS])
def test_bats_match_by_their_calls_and_only_each_other(scenes, method):
    for hz in (25_000, 45_000):
        for take, rate in enumerate([384_000, 500_000]):
            hum = tone(100 + 200 * take, 0.5, 0.03, rate)
            write(scenes / f"bat{hz}/{take}.wav", calls(hz, rate, hz + take) + hum, rate)
    with sa.Index(scenes) as index:
        index.update(method, jobs=1)
        hits = index.search("bat45000/0.wav", k=99)
        assert hits[0].file == "bat45000/1.wav"
        assert [hit.shift for hit in hits] == [EXPANSION] * 3
        assert [hit.shift for hit in index.search("bells/0.wav", k=99)] == [1] * 8
    table = sa.distances(scenes, method)
    is_bat = np.array([file.startswith("bat") for file in table.files])
    np.testing.assert_array_equal(table.matrix == NO_MATCH, is_bat[:, None] != is_bat)
