import numpy as np
import pytest
import pywt
from measuring import frames_of, mixture, relative_error, steady, values
from sounds import RATE, noise, tone

from soundalike import features as F

BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16


@pytest.mark.parametrize("kind", ["gaussian", "laplacian"])
def test_pyramids_match_direct_filtering(kind):
    samples = mixture(0.5)
    levels = [np.pad(samples, 2048)]
    for _ in range(4):
        levels.append(np.convolve(levels[-1], BINOMIAL, "same")[::2])
    if kind == "laplacian":
        for i in range(4):
            levels[i] = levels[i] - np.convolve(np.kron(levels[i + 1], [2, 0]), BINOMIAL, "same")[: len(levels[i])]
    energies = values(samples, F.pyramid(kind=kind, octaves=4))
    for i, level in enumerate(levels):
        own = values(samples, F.pyramid(kind=kind, octaves=4, level=i))[:, 0]
        np.testing.assert_allclose(own, level[2048 >> i :][: len(own)], atol=1e-6)
        expected = (frames_of(level, 1024 >> i, 512 >> i) ** 2).mean(axis=1)[4:][: len(energies)]
        np.testing.assert_allclose(energies[:, 4 - i], expected, rtol=1e-4)


@pytest.mark.parametrize("wavelet", ["haar", "db4", "sym8", "bior2.2", "coif3"])
def test_discrete_wavelets_match_pywavelets(wavelet):
    samples = mixture(0.5)[:10240]
    expected = pywt.wavedec(np.pad(samples, 4096), wavelet, mode="periodization", level=5)[::-1]
    for level, coefficients in enumerate(expected):
        found = values(samples, F.wavelets(wavelet=wavelet, octaves=5, level=level))[:, 0]
        np.testing.assert_allclose(found, coefficients[4096 >> min(level + 1, 5) :][: len(found)], atol=1e-5)


def test_a_qmf_pyramid_shares_out_the_mean_square():
    samples = np.pad(mixture(), 8192)
    assert values(samples, "pyramid(kind=qmf)").sum() * 512 == pytest.approx(samples @ samples, rel=1e-5)
    node = F.pyramid(kind="qmf")
    assert [steady(tone(hz), node).argmax() for hz in node.frequencies[1:]] == list(range(1, 9))


def test_a_tone_at_a_morlet_scale_gives_its_mean_square():
    node = F.wavelets()
    for band in (0, 9, 20, 29):
        energies = steady(tone(node.frequencies[band], 2), node)
        assert energies.argmax() == band
        assert energies[band] == pytest.approx(0.125, rel=2e-3)


def test_the_scalogram_matches_direct_convolution_and_frames_average_it():
    samples, node = mixture(0.3), F.wavelets(octaves=6, per_octave=2, size=1, hop=1)
    found, framed = values(samples, node), values(samples, F.wavelets(octaves=6, per_octave=2))
    for column, hz in enumerate(node.frequencies):
        time = np.arange(-1200, 1201) * 2 * np.pi * hz / RATE / 6
        wavelet = np.exp(6j * time - time**2 / 2) / np.exp(-(time**2) / 2).sum()
        expected = 2 * abs(np.convolve(np.pad(samples, 1024), wavelet, "same")) ** 2
        assert relative_error(found[:, column], expected[1024:-1024]) < 5e-3
        assert relative_error(framed[:, column], frames_of(expected).mean(axis=1)[2:-2]) < 5e-3


def test_the_scalogram_matches_pywavelets_up_to_its_scaling():
    samples, node = mixture(0.2), F.wavelets(octaves=6, per_octave=1, size=1, hop=1)
    scales = 6 / (2 * np.pi) * RATE / node.frequencies[:3]  # its integrated wavelet is too coarse at finer scales
    expected = abs(pywt.cwt(samples, scales, f"cmor2-{6 / (2 * np.pi):f}", precision=16)[0].T) ** 2 * 2 / scales
    assert relative_error(values(samples, node)[:, :3], expected) < 0.02


def kymatio_scattering(samples, octaves, per_octave, mode="constant"):
    frontend = pytest.importorskip("kymatio.scattering1d.frontend.numpy_frontend")
    margin = 8 * 2**octaves
    padded = np.pad(samples, (margin, margin + -len(samples) % 2**octaves), mode)
    # Without oversampling, kymatio 0.3 halves a path's values each time that it halves its rate.
    transform = frontend.ScatteringNumPy1D(octaves, len(padded), per_octave, oversampling=octaves)
    return transform(padded).T[margin :: 2**octaves], transform.meta()["order"]


@pytest.mark.parametrize(("octaves", "per_octave", "length"), [(10, 8, 8192), (6, 1, 3072), (8, 12, 4096)])
def test_scattering_matches_kymatio(octaves, per_octave, length):
    samples = mixture()[:length] + 0.01
    expected, orders = kymatio_scattering(samples, octaves, per_octave)
    found = values(samples, F.scattering(octaves=octaves, per_octave=per_octave))[::2]
    for order, tolerance in enumerate([1e-4, 1e-3, 5e-3]):
        assert relative_error(found[:, orders == order], expected[: len(found), orders == order]) < tolerance


def test_scattering_names_the_carrier_and_the_modulation_of_a_tremolo():
    samples = tone(3112, 2) * (1 + tone(60, 2, 0.8))
    for order, name in [(1, "s1_3112Hz"), (2, "s2_3112Hz_60.29Hz")]:
        node = F.scattering(orders=[order])
        assert node.columns[steady(samples, node).argmax()] == name


def test_scattering_a_feature_treats_each_column_as_a_signal():
    samples, bands = noise(6) * (1 + tone(2, 6, 0.9)), F.decibels(F.mel(bands=3))
    node = F.scattering(bands, octaves=4)
    found = values(samples[: 255 * 512], node).reshape(-1, 3, len(node.columns) // 3)[::2]
    assert node.columns[0] == "mel_0_s0"
    for column, levels in enumerate(values(samples[: 255 * 512], bands).T):
        expected = kymatio_scattering(levels, 4, 1, "edge")[0][: len(found)]
        assert relative_error(found[:, column, 0], expected[:, 0]) < 1e-4
        assert relative_error(found[:, column, 1:], expected[:, 1:]) < 0.02


def test_scattering_tiles_leave_no_seams_at_any_hop():
    samples = noise(7)
    later = values(samples[100 * 441 :], "scattering(hop=441)")[30:]
    assert relative_error(later, values(samples, "scattering(hop=441)")[130:]) < 2e-3


def test_first_order_scattering_can_stand_in_for_a_spectrum():
    assert steady(tone(3112), "rolloff(scattering(orders=[1]), fraction=0.5)") == pytest.approx(3112, abs=1)
