import numpy as np
import pytest
from measuring import frames_of, mixture, relative_error, steady, values
from scipy import signal
from sounds import RATE, noise, streamed, tone

from soundalike import features as F
from soundalike.dsp import filters, scales


def test_scales_meet_their_published_points_and_invert():
    assert scales.hz_to_mel([1000, 3000], "fant") == pytest.approx([1000, 2000])
    assert scales.hz_to_mel(1000, "htk") == pytest.approx(1000, abs=0.1)
    assert scales.hz_to_bark([510, 1080, 2000, 5300]) == pytest.approx([5, 9, 13, 19], abs=0.06)  # Zwicker's edges
    assert scales.erb_width(1000) == pytest.approx(132.639)
    assert np.diff(scales.hz_to_erb([999.5, 1000.5])) == pytest.approx(1 / 132.639)
    hz = np.linspace(0, 20000, 9)
    np.testing.assert_allclose(scales.bark_to_hz(scales.hz_to_bark(hz)), hz, atol=1e-6)
    np.testing.assert_allclose(scales.erb_to_hz(scales.hz_to_erb(hz)), hz, atol=1e-6)
    np.testing.assert_allclose(scales.mel_to_hz(scales.hz_to_mel(hz, "fant"), "fant"), hz, atol=1e-6)


def test_scales_match_spafe():
    spafe, hz = pytest.importorskip("spafe.utils.converters"), np.array([300.0, 1000, 5000])
    assert scales.hz_to_erb(hz) == pytest.approx([spafe.hz2erb(each) for each in hz], rel=2e-3)
    assert scales.hz_to_mel(hz, "htk") == pytest.approx([spafe.hz2mel(each) for each in hz])


@pytest.mark.parametrize("name", ["bark", "erb", "linear_bands", "log_bands"])
@pytest.mark.parametrize("shape", ["rectangular", "triangular"])
def test_a_tone_lands_in_its_band_and_keeps_its_energy(name, shape):
    node = F.FEATURES[name](shape=shape)
    band = len(node.columns) * 2 // 3
    energies = steady(tone(node.frequencies[band]), node)
    assert energies.argmax() == band
    assert energies.sum() == pytest.approx(0.125 * 1024 * 384 / 2, rel=1e-3)  # Parseval, with Hann's energy of 384


def test_rectangular_bands_share_out_the_spectrum():
    whole = (values(mixture(), "spectrum") ** 2).sum(axis=1)
    for name in ("bark", "erb", "linear_bands", "energy"):
        np.testing.assert_allclose(values(mixture(), name).sum(axis=1), whole, rtol=1e-5)
    assert np.diff(np.log2(F.log_bands().frequencies)) == pytest.approx(1)
    hz = F.erb().frequencies
    np.testing.assert_allclose(np.diff(hz), scales.erb_width((hz[1:] + hz[:-1]) / 2), rtol=0.01)


def test_band_ratios_and_decibels_of_two_tones():
    samples, halves = tone(2000, amplitude=0.4) + tone(8000, amplitude=0.2), F.linear_bands(bands=2)
    assert steady(samples, F.band_ratios(halves)) == pytest.approx([0.8, 0.2], rel=1e-3)
    assert steady(samples, F.band_ratios(halves, relative_to="previous")) == pytest.approx([0.25], rel=1e-3)
    assert -np.diff(steady(samples, F.decibels(halves))) == pytest.approx(6.02, abs=0.01)


def test_gammatone_filters_follow_the_fourth_order_formula():
    centres, time = np.array([100.0, 1000, 3000]), np.arange(8192) / RATE
    for hz, sections in zip(centres, filters.gammatone_bank(centres, RATE), strict=True):
        formula = time**3 * np.exp(-2 * np.pi * 1.019 * scales.erb_width(hz) * time) * np.cos(2 * np.pi * hz * time)
        expected = np.abs(np.fft.rfft(formula)) / np.abs(formula @ np.exp(2j * np.pi * hz * time))
        found = np.abs(np.fft.rfft(signal.sosfilt(np.insert(sections, 3, 1, axis=1), time == 0)))
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize(
    ("bands", "size", "hop"), [(64, 1024, 512), (70, 400, 150), (1, 33, 7), (9, 1024, 441), (3, 50, 300), (5, 1, 1)]
)
def test_gammatone_is_the_mean_square_of_the_gammatone_packages_filters(bands, size, hop):
    peer = pytest.importorskip("gammatone.filters")
    samples, node = mixture(0.2), F.gammatone(bands=bands, size=size, hop=hop)
    centres = peer.centre_freqs(RATE, bands, 50)[::-1]
    outputs = peer.erb_filterbank(samples, peer.make_erb_filters(RATE, centres))
    within = np.maximum(frames_of(np.ones(len(samples)), size, hop).sum(axis=1), 1)
    expected = np.array([frames_of(each**2, size, hop).sum(axis=1) / within for each in outputs]).T
    np.testing.assert_allclose(node.frequencies, centres, rtol=1e-5)
    np.testing.assert_allclose(streamed(node, samples, [1, 700, 701]), expected, rtol=2e-3, atol=1e-8)


@pytest.mark.parametrize(
    "options", [{}, {"hop": 441, "low": 110, "bins": 30}, {"per_octave": 5, "bins": 38, "hop": 96}]
)
def test_cqt_is_the_correlation_with_windowed_tones(options):
    samples, node = mixture(0.6), F.cqt(**options)
    spacing, found = 2 ** (2 / options.get("per_octave", 12)), values(samples, node)[::5]
    offsets = np.arange(len(samples)) - np.arange(len(found))[:, None] * 5 * options.get("hop", 512)
    for column, hz in list(enumerate(node.frequencies))[::3]:
        length = (spacing + 1) / (spacing - 1) * RATE / hz
        windows = np.cos(np.pi * offsets / length) ** 2 * (abs(offsets) < length / 2)
        expected = (
            abs(windows @ (samples * np.exp(-2j * np.pi * hz / RATE * np.arange(len(samples))))) * 2 / length**0.5
        )
        np.testing.assert_allclose(found[:, column], expected, atol=2e-3 * expected.max() + 1e-3)


@pytest.mark.parametrize("name", ["cqt", "pyramid", "wavelets", "wavelets(wavelet='db8')", "lpcc", "zero_crossings"])
def test_tiles_leave_no_seams(name):
    samples = noise(14)
    later = values(samples[100 * 512 :], name)[40:]
    assert relative_error(later, values(samples, name)[140:]) < 1e-4
