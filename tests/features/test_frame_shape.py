"""Temporal, spectral and perceptual features of single frames."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measuring import frames_of, mixture, steady, values
from scipy import stats
from sounds import RATE, noise, tone

from soundalike import features as F
from soundalike.dsp.shapes import WeightedMoments, first_reaching

HZ = F.spectrum().frequencies


def magnitudes(samples):
    return values(samples, "spectrum").astype(np.float64)


def moments(positions, weights):
    mean = np.average(positions, weights=weights)
    second, third, fourth = (np.average((positions - mean) ** order, weights=weights) for order in (2, 3, 4))
    return mean, second**0.5, third / second**1.5, fourth / second**2 - 3


def test_a_tone_has_its_known_values():
    samples = tone(1000)
    assert steady(samples, "envelope") == pytest.approx(0.5 / 2**0.5, rel=2e-3)
    assert steady(samples, "zero_crossings") == pytest.approx(2000 * 1024 / RATE, abs=1)
    assert steady(samples, "zero_crossings(per=second)") == pytest.approx(2000, abs=22)
    assert steady(samples, "autocorrelation") == pytest.approx(np.cos(2e3 * np.pi / RATE * np.arange(1, 13)), abs=0.01)
    assert steady(samples, "spectral_moments")[0] == pytest.approx(1000, abs=1)
    assert steady(samples, "rolloff") == pytest.approx(1000, abs=22)
    assert steady(samples, "flatness") < 1e-3
    assert steady(samples, "flux(definition=correlation)") < 1e-5
    assert steady(samples, "waveform_moments") == pytest.approx([0, 1024 / RATE / 12**0.5, 0, -1.2], abs=0.01)


def test_white_noise_is_flat_in_every_band():
    rayleigh = 2 * np.exp(-np.euler_gamma / 2) / np.pi**0.5
    assert values(noise(4), "flatness").mean() == pytest.approx(rayleigh, abs=0.005)
    found = values(noise(4) + tone(2000, 4), "flatness(bands=3, low=500, high=8000)").mean(axis=0)
    assert found[[0, 2]] == pytest.approx(rayleigh, abs=0.015)
    assert found[1] < 0.5


def test_moments_match_the_direct_formula():
    samples, time = mixture(0.5), np.arange(-512, 512) / RATE
    expected = [moments(time, abs(frame)) for frame in frames_of(samples)]
    np.testing.assert_allclose(values(samples, "waveform_moments"), expected, rtol=1e-4, atol=1e-7)
    expected = [moments(HZ, row) for row in magnitudes(samples)]
    np.testing.assert_allclose(values(samples, "spectral_moments"), expected, rtol=1e-4, atol=1e-5)


def test_moments_of_a_very_narrow_peak_keep_their_digits():
    positions, weights = np.arange(30000.0), np.zeros((2, 30000), np.float32)
    weights[0, 29000:29003], weights[1, 100] = (1, 4, 2), 1
    found = WeightedMoments(positions, 4)(weights)
    np.testing.assert_allclose(found, [moments(positions, weights[0]), (100, 0, 0, 0)], rtol=1e-6, atol=2e-3)


@pytest.mark.parametrize("count", [1, 12, 200])
def test_autocorrelation_matches_the_direct_formula_even_at_an_onset(count):
    samples = np.append(noise(0.046, amplitude=1e-4), mixture(0.1))
    frames, lags = frames_of(samples), range(1, count + 1)
    expected = [[x[:-k] @ x[k:] / np.linalg.norm(x[:-k]) / np.linalg.norm(x[k:]) for k in lags] for x in frames]
    np.testing.assert_allclose(values(samples, F.autocorrelation(count=count)), expected, atol=1e-5)


@given(st.integers(1, 70), st.sampled_from([0.125, 0.5, 0.875, 1.0]), st.integers(0, 99))
def test_the_grouped_running_sum_stops_where_the_plain_one_does(width, fraction, seed):
    weights = np.random.default_rng(seed).poisson(0.4, (20, width)).astype(np.float32)
    running = weights.cumsum(axis=1)
    np.testing.assert_array_equal(first_reaching(weights, fraction), (running >= fraction * running[:, -1:]).argmax(1))


def test_spectral_features_match_their_direct_formulas():
    samples = mixture(0.5)
    rows = magnitudes(samples)
    before = np.vstack([rows[:1], rows[:-1]])
    cosine = (rows * before).sum(axis=1) / np.linalg.norm(rows, axis=1) / np.linalg.norm(before, axis=1)
    border = (HZ[99] + HZ[100]) / 2
    expected = {
        f"energy(low={border})": (rows[:, 100:] ** 2).sum(axis=1),
        "flatness": stats.gmean(rows, axis=1) / rows.mean(axis=1),
        "slope": [np.polyfit(HZ, row / row.sum(), 1)[0] for row in rows],
        "rolloff": [HZ[np.searchsorted(np.cumsum(row**2), 0.85 * row @ row)] for row in rows],
        "flux": np.linalg.norm(rows - before, axis=1),
        "flux(rectify=True)": np.linalg.norm(np.maximum(rows - before, 0), axis=1),
    }
    for recipe, column in expected.items():
        np.testing.assert_allclose(values(samples, recipe)[:, 0], column, rtol=1e-4, err_msg=recipe)
    np.testing.assert_allclose(values(samples, "flux(definition=correlation)")[:, 0], 1 - cosine, atol=1e-6)


def test_spectral_features_match_essentia():
    essentia = pytest.importorskip("essentia.standard")
    samples, flux = mixture(0.5), essentia.Flux()
    central, shape, rolloff = essentia.CentralMoments(range=RATE / 2), essentia.DistributionShape(), essentia.RollOff
    rows = values(samples, "spectrum")
    expected = [
        [essentia.Energy()(row), flux(row), rolloff(sampleRate=RATE)(row), *shape(central(row))[1:]] for row in rows
    ]
    found = values(samples, "stack(energy, flux, rolloff, spectral_moments)")[:, [0, 1, 2, 5, 6]]
    np.testing.assert_allclose(found[1:], expected[1:], rtol=1e-3, atol=1e-4)


def test_irregularity_compares_partials():
    def partials(*amplitudes):
        return sum(tone(HZ[40 * (i + 1)], amplitude=each) for i, each in enumerate(amplitudes)) + noise(amplitude=1e-4)

    assert steady(partials(0.2, 0.2, 0.2), "irregularity") == pytest.approx(0, abs=1e-4)
    assert steady(partials(0.3, 0.1, 0.2), "irregularity") == pytest.approx(5 / 14, rel=1e-3)
    assert steady(partials(0.3, 0.1, 0.2), "irregularity(definition=krimphoff)") == pytest.approx(1 / 6, rel=1e-3)
    assert (
        steady(partials(0.3), "irregularity") == steady(partials(0.3, 0.1), "irregularity(definition=krimphoff)") == 0
    )


def test_irregularity_keeps_frames_apart():
    samples, expected = np.concatenate([mixture(0.2), np.zeros(3000), tone(900, 0.2), np.zeros(3000)]), []
    for row in magnitudes(samples):
        a = np.array([y for x, y, z in zip(row, row[1:], row[2:], strict=False) if x < y >= max(z, row.max() / 100)])
        expected.append((np.diff(a) ** 2).sum() / (a @ a) if len(a) else 0)
    np.testing.assert_allclose(values(samples, "irregularity")[:, 0], expected, rtol=1e-4)


def test_loudness_and_spread_follow_the_chapter():
    samples = mixture()
    specific = values(samples, "erb").astype(np.float64) ** 0.23
    total = specific.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(values(samples, "loudness(specific=True)"), specific, rtol=1e-5)
    np.testing.assert_allclose(values(samples, "loudness"), total, rtol=1e-5)
    np.testing.assert_allclose(values(samples * 2 ** (1 / 0.46), "loudness"), 2 * total, rtol=1e-4)
    spread = (1 - specific.max(axis=1, keepdims=True) / total) ** 2
    np.testing.assert_allclose(values(samples, "perceptual_spread"), spread, rtol=1e-5)


def test_sharpness_is_one_at_1_khz_and_rises_with_frequency():
    found = [steady(tone(hz), "sharpness")[0] for hz in (250, 1000, 4000, 8000)]
    assert found[1] == pytest.approx(1, abs=0.1)
    assert found == sorted(found)
    assert found[3] > 4


def test_presets_are_their_parts():
    parts = "stack(mfcc, spectral_moments(count=2), rolloff, flatness, envelope, zero_crossings)"
    np.testing.assert_array_equal(values(mixture(), "low_level"), values(mixture(), parts))
    np.testing.assert_array_equal(values(mixture(), "log_mel"), values(mixture(), "decibels(mel(bands=64))"))
