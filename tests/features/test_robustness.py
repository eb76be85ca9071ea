import numpy as np
import pytest
from measuring import mixture, relative_error, values
from scipy import signal, special
from sounds import noise, streamed, tone

from soundalike import features as F


def calls(seconds):
    return tone(2000, seconds, 0.1) * (tone(0.7, seconds, 1) > 0.6)


@pytest.mark.parametrize("method", ["wiener", "lsa"])
def test_denoising_follows_the_decision_directed_rule(method):
    samples = calls(2) + noise(2, amplitude=0.03)
    rows = values(samples, "spectrum").astype(np.float64)
    floor, expected = np.quantile(rows, 0.3, axis=0) ** 2 / -np.log(0.7), [np.zeros(513)]
    for row in rows:
        posterior = row**2 / floor
        prior = 0.98 * expected[-1] ** 2 / floor + 0.02 * np.maximum(posterior - 1, 0)
        gain = prior / (1 + prior)
        gain *= np.exp(special.exp1(gain * posterior + 1e-30) / 2) if method == "lsa" else 1
        expected.append(row * np.clip(gain, 10 ** (-25 / 20), 1))
    np.testing.assert_allclose(values(samples, F.denoise(method=method)), expected[1:], rtol=1e-3)


@pytest.mark.parametrize("method", ["wiener", "lsa"])
def test_denoising_follows_a_change_of_noise_and_ignores_digital_silence(method):
    hiss = np.concatenate([noise(8, amplitude=0.01), noise(8, seed=1, amplitude=0.04)])
    clean, noisy = np.pad(calls(16), (100_000, 0)), np.pad(calls(16) + hiss, (100_000, 0))
    target, before = values(clean, "spectrum"), values(noisy, "spectrum")
    after = streamed(F.denoise(method=method, seconds=4), noisy, range(0, len(noisy), 30_000))
    for part in (slice(200, 400), slice(-200, None)):
        assert relative_error(after[part], target[part]) < relative_error(before[part], target[part]) / 3


def test_pcen_ignores_level_and_starts_settled():
    loud, quiet = (values(noise(3) * level, "pcen(gain=1)") for level in (1, 0.01))
    np.testing.assert_allclose(quiet, loud, rtol=1e-3)
    assert loud[1:10].mean() == pytest.approx(loud[60:].mean(), rel=0.1)
    assert loud.mean() == pytest.approx(3**0.5 - 2**0.5, rel=0.05)


def test_cmvn_removes_a_fixed_filter():
    samples = noise(2) * (1.2 + tone(2, 2, 1))
    plain, coloured = (values(each, "cmvn")[2:-2] for each in (samples, signal.lfilter([0.3, 0.2], 1, samples)))
    assert relative_error(coloured, plain) < 0.05
    assert values(samples, "cmvn").std(axis=0) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("variance", [True, False])
def test_sliding_cmvn_uses_only_the_rows_within_the_recording(variance):
    samples = mixture(7)
    rows = values(samples, "mfcc").astype(np.float64)
    windows = [rows[max(0, i - 21) : i + 22] for i in range(len(rows))]
    expected = [
        (row - w.mean(axis=0)) / (w.std(axis=0) if variance else 1) for row, w in zip(rows, windows, strict=True)
    ]
    np.testing.assert_allclose(values(samples, F.cmvn(seconds=1, variance=variance)), expected, atol=1e-3)


@pytest.mark.parametrize("seconds", [None, 1])
def test_cmvn_does_not_magnify_rounding(seconds):
    assert not values(np.zeros(40_000), F.cmvn(seconds=seconds)).any()
