import numpy as np
import pytest
from sounds import RATE, noise, write

import soundalike as sa
from soundalike import features as F


def test_a_file_its_samples_and_its_stream_agree(tmp_path):
    samples = np.rint(noise(8) * 32768).astype(np.int16)
    path = write(tmp_path / "a.wav", samples / 32768)
    whole, blocks = sa.extract(path, F.mfcc()), list(sa.stream(path, "mfcc()"))
    assert len(blocks) > 1
    np.testing.assert_allclose(np.concatenate([block.values for block in blocks]), whole.values, atol=1e-3)
    np.testing.assert_array_equal(np.concatenate([block.times for block in blocks]), whole.times)
    np.testing.assert_allclose(whole.times, np.arange(1 + len(samples) // 512) * 512 / RATE)
    stereo = np.stack([samples, samples])
    for same in (samples, samples / 32768, samples.astype(np.int32) << 16, stereo, stereo.T):
        np.testing.assert_allclose(sa.extract(same, "mfcc", rate=RATE), whole.values, atol=1e-3)


def test_a_clip_is_its_span_of_the_file(tmp_path):
    path = write(tmp_path / "a.wav", noise(8))
    span = sa.extract(sa.Clip(path, 2.5, 7), F.audio()).values
    np.testing.assert_array_equal(span, sa.extract(path, F.audio()).values[round(2.5 * RATE) : 7 * RATE])


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.zeros(9), None, "need their rate"),
        (np.zeros(0), RATE, "no samples"),
        (np.arange(9), RATE, "not int64"),
        (np.zeros((40, 40)), RATE, "at most 16 channels"),
        (np.array([0, np.nan]), RATE, "NaN"),
    ],
)
def test_unusable_samples_are_refused(samples, rate, message):
    with pytest.raises(sa.SoundalikeError, match=message):
        sa.extract(samples, "mfcc", rate=rate)
