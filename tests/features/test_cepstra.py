import numpy as np
import pytest
from measuring import frames_of, mixture, values
from scipy import fft, linalg, signal
from sounds import RATE, noise, tone

from soundalike import features as F


def resonant():
    return signal.lfilter([1], [1, -1.2, 0.8], noise(2, amplitude=0.02))


def test_lpc_finds_a_known_filter():
    assert values(resonant(), "lpc(order=3)").mean(axis=0) == pytest.approx([-1.2, 0.8, 0], abs=0.02)


@pytest.mark.parametrize("order", [12, 140])
def test_lpc_solves_the_normal_equations(order):
    samples = mixture(0.2)
    lags = [np.correlate(x, x, "full")[1023:] for x in frames_of(samples) * signal.get_window("hann", 1024)]
    expected = [-linalg.solve_toeplitz(r[:order], r[1 : order + 1]) for r in lags]
    np.testing.assert_allclose(values(samples, F.lpc(order=order)), expected, atol=1e-5)


def test_lpc_matches_essentia():
    essentia = pytest.importorskip("essentia.standard")
    expected = [essentia.LPC(order=12)(frame.astype("f4"))[0][1:] for frame in frames_of(mixture(0.2))]
    np.testing.assert_allclose(values(mixture(0.2), "lpc(window=rectangular)"), expected, atol=1e-3)


def test_lpc_of_a_pure_tone_is_stable():
    assert max(abs(np.roots([1, *row])).max() for row in values(tone(440), "lpc")) < 1.0001


def test_the_envelope_has_the_filters_shape_and_the_spectrums_scale():
    found = np.sqrt((values(resonant(), "spectral_envelope(order=2)")[2:-2] ** 2).mean(axis=0))
    response = signal.freqz([1], [1, -1.2, 0.8], F.spectrum().frequencies, fs=RATE)[1]
    np.testing.assert_allclose(found, 0.02 * 384**0.5 * abs(response), rtol=0.05)


def test_lpcc_is_the_cepstrum_of_the_envelope():
    expected = fft.irfft(np.log(values(resonant(), "spectral_envelope")))[:, :20] * [1, *[2] * 19]
    np.testing.assert_allclose(values(resonant(), "lpcc(count=20)"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "bands", "factor"), [("mfcc", "mel", 10), ("gfcc", "gammatone", 10), ("cqcc", "cqt", 20)]
)
def test_cepstra_are_the_dct_of_band_levels(name, bands, factor):
    expected = fft.dct(factor * np.log10(values(mixture(), bands).astype(np.float64)), norm="ortho")[:, 1:10]
    np.testing.assert_allclose(values(mixture(), f"{name}(first=1, count=9)"), expected, atol=1e-3)


def test_uniform_cqcc_resamples_the_levels_first():
    hz = F.cqt().frequencies
    even = [np.interp(np.arange(hz[0], hz[-1], hz[0] / 16), hz, row) for row in values(mixture(), "decibels(cqt)")]
    np.testing.assert_allclose(values(mixture(), "cqcc(uniform=True)"), fft.dct(even, norm="ortho")[:, :13], atol=1e-2)
