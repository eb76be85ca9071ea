import numpy as np
import pytest
from measuring import mixture, values
from sounds import RATE, noise, tone

from soundalike import features as F
from soundalike.io.audio import Clip, read


def test_indices_of_noise_and_tones():
    hiss, whistle = noise(10), tone(4500, 10)
    assert values(hiss, "adi")[0] == pytest.approx(np.log(10), abs=1e-3)
    assert values(whistle, "adi(threshold=-20)")[0] == pytest.approx(0, abs=1e-3)
    assert values(hiss, "ndsi")[0] == pytest.approx(0.8, abs=0.01)
    assert values(whistle + tone(1500, 10, 0.25), "ndsi")[0] == pytest.approx(0.6, abs=1e-3)
    assert values(hiss, "entropy")[0] == pytest.approx(1, abs=0.01)
    assert values(whistle, "entropy")[0, 1] < 0.2
    assert values(np.eye(1, RATE, 9000)[0], "entropy")[0, 0] == pytest.approx(0, abs=1e-6)
    # Two independent Rayleigh values differ by 2 - sqrt(2) of their mean.
    assert values(hiss, "aci(spectrum(hop=1024))")[0] == pytest.approx(513 * (2 - 2**0.5), rel=0.02)
    assert values(np.zeros(RATE), "soundscape")[0].tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_indices_match_scikit_maad_on_the_same_spectrogram():
    maad = pytest.importorskip("maad.features")
    samples, hz = mixture(8) * np.linspace(0.1, 1, 8 * RATE), F.spectrum().frequencies
    rows = values(samples, "spectrum")[1:-1].T.astype(np.float64)
    without_offset = rows * (np.arange(513) >= 2)[:, None]
    expected = {
        "aci": maad.acoustic_complexity_index(rows)[2],
        "adi": maad.acoustic_diversity_index(without_offset, hz, fmax=10000),
        "bioacoustic_index": maad.bioacoustics_index(rows, hz, (2000, 8000)),
        "entropy_spectral": maad.frequency_entropy(rows[2:] ** 2)[0],
    }
    found = dict(zip(F.soundscape().columns, values(samples, "soundscape")[0], strict=True))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)
    assert found["entropy_temporal"] == pytest.approx(maad.temporal_entropy(samples), abs=1e-3)


def test_indices_match_scikit_maad_on_forest_recordings(data):
    maad = pytest.importorskip("maad")
    for path in sorted((data / "jura").glob("S4A*")):
        samples, rate = read(Clip(path))
        rows, _, hz, _ = maad.sound.spectrogram(samples, rate, mode="amplitude")
        found = values(samples, F.soundscape(F.audio(rate=rate)), rate)[0]
        assert found[0] == pytest.approx(maad.features.acoustic_complexity_index(rows)[2], rel=0.005)
        assert found[1] == pytest.approx(maad.features.acoustic_diversity_index(rows[2:], hz[2:], fmax=10000), abs=0.03)
        ndsi = maad.features.soundscape_index(rows**2, hz, (2000, 10000), (0, 1000), R_compatible="seewave")[0]
        assert found[2] == pytest.approx(ndsi, abs=0.04)  # it gives a bin on a border wholly to one side
        assert found[3] == pytest.approx(maad.features.bioacoustics_index(rows, hz, (2000, 8000)), rel=1e-4)
        assert found[4] == pytest.approx(maad.features.temporal_entropy(samples), abs=0.001)
        assert found[5] == pytest.approx(maad.features.frequency_entropy(rows[2:] ** 2)[0], abs=0.001)


def test_each_stretch_is_scored_alone_and_level_does_not_matter():
    first, second = noise(4), mixture(4)
    both = values(np.append(first, 0.01 * second), "soundscape(seconds=4)")
    np.testing.assert_allclose(both[1], values(second, "soundscape")[0], rtol=0.03, atol=0.01)
    np.testing.assert_allclose(values(0.001 * second, "soundscape"), values(second, "soundscape"), rtol=1e-3)
    np.testing.assert_allclose(both[0], values(first, "soundscape")[0], rtol=0.05)


def test_a_recorders_offset_changes_no_index_of_the_spectrum():
    quiet = 0.003 * mixture(4)
    plain, offset = (values(each, "soundscape")[0, [0, 1, 2, 3, 5]] for each in (quiet, quiet + 0.02))
    np.testing.assert_allclose(offset, plain, rtol=5e-3)
