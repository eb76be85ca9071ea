import numpy as np
import pytest
from scipy.ndimage import convolve1d, uniform_filter1d
from sounds import RATE, noise, tone, write

import soundalike as sa
from soundalike import features as F
from soundalike.dsp import textures
from soundalike.features.fine_structure import _less_local_mean

TIME = np.arange(5 * RATE) / RATE
FINE = F.spectrum(hop=256)
ENERGIES = F.mel(FINE, bands=64)
WEIGHTS = F.sounding(ENERGIES)
LEVELS = F.relative_levels(ENERGIES, WEIGHTS)


def block(samples, node, name):
    result = sa.extract(samples, node, rate=RATE)
    return result.values[0, [f"_{name}_" in column for column in result.columns]]


def with_event(event, at=2.0):
    samples = noise(5, amplitude=0.02)
    samples[round(at * RATE) :][: len(event)] += event
    return samples


@pytest.mark.parametrize("stride", [1, 3, 50])
def test_smoothing_matches_scipy(stride):
    rows, kernel = noise(0.01)[:120].reshape(20, 6), np.zeros(2 * stride + 1)
    kernel[[0, stride, -1]] = 0.25, 0.5, 0.25
    np.testing.assert_allclose(textures.smooth(rows, stride), convolve1d(rows, kernel, 0, mode="nearest"), atol=1e-7)


def test_local_mean_matches_scipy():
    rows = noise(0.01)[:200].reshape(5, 40)
    np.testing.assert_allclose(_less_local_mean(rows), rows - uniform_filter1d(rows, 15), atol=1e-6)


def test_octaves_of_change_add_up():
    rows = noise(0.1)[:600].reshape(100, 6)
    np.testing.assert_allclose(sum(textures.octaves_of_change(rows, 5, rows[0])), rows - rows[0], atol=1e-6)


def test_octave_power_keeps_the_mean_square_and_finds_the_octave():
    power = textures.octave_power(np.sin(2 * np.pi * 4 * np.arange(1000) / 100)[:, None], 100, 0.5, 7)[:, 0]
    assert (power.argmax(), power.sum()) == (3, pytest.approx(0.5, rel=0.01))


@pytest.mark.parametrize("octave", [2, 3, 5])
def test_fluctuation_finds_the_rate_of_a_tremolo(octave):
    samples = noise(5) * (1 + 0.9 * np.sin(2 * np.pi * 0.5 * 2**octave * TIME))
    assert set(block(samples, F.fluctuation(LEVELS, WEIGHTS), "rate").reshape(7, 4).argmax(axis=0)) == {octave}


def test_rhythm_finds_the_period_of_clicks():
    rhythm = block(noise(5) * (0.05 + (TIME % 0.8 < 0.03)), F.fluctuation(LEVELS, WEIGHTS), "rhythm")[:6]
    assert rhythm.argmax() == 4  # 0.56 to 1.12 s
    assert rhythm[4] > 0.6


@pytest.mark.parametrize(("hz", "expected"), [(130, 5), (210, 4), (310, 3)])
def test_tonality_finds_the_pitch_of_harmonics(hz, expected):
    samples = sum(tone(hz * n, amplitude=0.05) for n in range(1, 3600 // hz)) + noise(amplitude=0.01)
    pitch = block(samples, F.tonality(), "pitch")
    assert np.argmax(pitch > pitch.max() - 1) == expected  # an octave below fits the partials too


def test_grain_finds_a_buzz_and_tells_clicks_from_noise():
    buzz = block(noise(5) * (1 + np.sin(2 * np.pi * 64 * TIME)), F.grain(), "roughness")
    assert set(buzz.reshape(5, 4).argmax(axis=0)) == {2}
    clicks, steady = (block(noise(5) * gate, F.grain(), "impulses") for gate in (0.05 + (TIME % 0.1 < 0.002), 1))
    assert np.all(clicks[4:8] > steady[4:8] + 1)  # skewness


def test_salience_and_foreground_keep_the_event_and_drop_the_noise():
    samples = with_event(tone(2000, 0.5, 0.05))
    weights = sa.extract(samples, F.salience(), rate=RATE)
    assert np.all(np.abs(weights.times[weights.values[:, 0] > 0] - 2.25) < 0.6)
    before, after = (sa.extract(samples, node, rate=RATE).values ** 2 for node in (F.spectrum(), F.foreground()))
    assert after[92:104, 93].sum() > 0.9 * before[92:104, 93].sum()
    assert after[:80].sum() < 0.3 * before[:80].sum()


def test_patches_learned_from_an_example_prefer_that_sound(tmp_path):
    example = write(tmp_path / "example.wav", tone(3000, 0.5))
    samples = with_event(tone(3000, 0.5, 0.1), at=1)
    samples[3 * RATE :][: RATE // 2] += tone(700, 0.5, 0.1)
    for options, expected in [({"shapes": False, "examples": [example]}, [True, False]), ({}, [True, True])]:
        shares = sa.extract(samples, F.patch_prominence(**options), rate=RATE)
        cells = [
            (round(at * RATE / 512), np.abs(shares.frequencies - hz).argmin()) for at, hz in [(1.25, 3000), (3.25, 700)]
        ]
        assert [shares.values[cell] > 0.2 for cell in cells] == expected


def test_gain_and_digital_silence_do_not_change_a_scene():
    samples = with_event(tone(900, 0.4, 0.2))
    plain, quiet, padded = (
        sa.extract(each, F.texture_vector(), rate=RATE).values
        for each in (samples, samples / 300, np.pad(samples, (0, 3 * RATE)))
    )
    np.testing.assert_allclose(quiet, plain, atol=0.01)
    assert np.median(np.abs(padded - plain)) < 0.05


def test_cutoff_tells_a_low_sample_rate():
    full, low = (sa.extract(noise(rate=rate), F.event_vector(), rate=rate).values[0, -1] for rate in (16000, 8000))
    assert full < 5 < 60 < low
