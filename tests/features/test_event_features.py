import numpy as np
import pytest
from sounds import noise, tone

import soundalike as sa
from soundalike import features as F

RATE = 32000


def named(samples, recipe):
    result = sa.extract(samples, recipe, rate=RATE)
    return dict(zip(result.columns, result.values.T, strict=True))


@pytest.mark.parametrize("name", ["fine_spectrum", "time_course", "event_frames"])
def test_gain_has_no_effect(name):
    samples = noise(1, rate=RATE) * np.exp(-np.arange(RATE, dtype="f4") / 8000)
    loud, quiet = (sa.extract(gain * samples, name, rate=RATE).values for gain in (1, 0.003))
    np.testing.assert_allclose(loud, quiet, atol=0.02)


def test_an_exponential_decay_has_its_slope_and_length():
    found = named(tone(500, 1.5, rate=RATE) * np.exp(-np.arange(48000, dtype="f4") / (0.1 * RATE)), "time_course")
    assert found["course_decay_28"] - found["course_decay_24"] == pytest.approx(-1.92, abs=0.01)  # 16 frames apart
    assert np.exp(found["course_length_2"]) == pytest.approx(0.1 * np.log(10), abs=0.03)  # to 20 dB down


def test_the_fine_spectrum_hears_above_8_khz():
    found = named(tone(14500, rate=RATE) + noise(rate=RATE, amplitude=0.01), "fine_spectrum")
    assert np.argmax([found[f"fine_outline_{zone}"] for zone in range(24)]) == 23


def test_a_rise_is_the_log_of_energy_over_the_background():
    samples = tone(1000, 10, 0.01, RATE)
    samples[4 * RATE : 5 * RATE] *= 10
    result = sa.extract(samples, "event_frames", rate=RATE)
    band = np.abs(F.mel(bands=48, low=25, high=7600).frequencies - 1000).argmin()
    np.testing.assert_allclose(
        result.values[np.searchsorted(result.times, [2, 4.5]), band], [0, np.log(100)], atol=0.01
    )


def test_silence_gets_at_most_one_vote():
    samples = np.concatenate([noise(1, rate=RATE), np.zeros(4 * RATE, "f4")])
    assert len(np.unique(sa.extract(samples, "voters(mfcc(), count=10)", rate=RATE).values, axis=0)) == 10
