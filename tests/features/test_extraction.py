import numpy as np
import pytest
from sounds import RATE, noise, write

import soundalike as sa
from soundalike import features as F
from soundalike.graph.run import in_blocks, run_into_one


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


@pytest.mark.parametrize("rate", [np.int64(44100), 44100.0])
@pytest.mark.parametrize("dtype", ["uint8", "int8", ">i2", "float16", ">f8"])
def test_every_sample_type_has_full_scale_at_one(dtype, rate):
    wave = np.tile([0.5, 0.25, -0.5, 0], 2000)
    kind = np.dtype(dtype)
    stored = wave if kind.kind == "f" else (wave + (kind.kind == "u")) * 2 ** (8 * kind.itemsize - 1)
    np.testing.assert_array_equal(sa.extract(stored.astype(dtype), F.audio(rate=44100), rate=rate).values[:, 0], wave)


def test_channels_are_mixed_as_in_a_file(tmp_path):
    from scipy.io import wavfile

    channels = np.column_stack([noise(9), -noise(9), noise(9, seed=1) * (np.arange(9 * RATE) > 4 * RATE)])
    wavfile.write(tmp_path / "a.wav", RATE, channels)
    np.testing.assert_array_equal(sa.extract(channels.T, "audio", rate=RATE), sa.extract(tmp_path / "a.wav", "audio"))


def test_a_result_converts_to_numpy_and_to_a_data_frame():
    pytest.importorskip("pandas")
    result = sa.extract(noise(), "mfcc", rate=RATE)
    frame = result.to_frame()
    assert (list(frame), frame.index.name, frame.attrs["recipe"]) == (result.columns, "time", repr(F.mfcc()))
    np.testing.assert_array_equal(frame.index, result.times)
    for values in (frame, result.to_numpy(), np.asarray(result)):
        np.testing.assert_array_equal(values, result.values)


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
        (np.array([0, -np.inf]), RATE, "infinity"),
        (np.array([0, 1e300]), RATE, "full scale is 1"),
        (np.zeros(9, complex), RATE, "not complex128"),
        (np.zeros((2, 2, 9)), RATE, "must have a time axis"),
        ([[0.0, 0.0], [0.0]], RATE, "equal length"),
        (np.zeros(9), "44100", "need their rate"),
        (np.zeros(9), 44.1, "rate must be between"),
        (np.zeros(9), np.inf, "rate must be between"),
        (F.mfcc(), None, "audio first"),
    ],
)
def test_unusable_samples_are_refused(samples, rate, message):
    with pytest.raises(sa.SoundalikeError, match=message):
        sa.extract(samples, "mfcc", rate=rate)


@pytest.mark.parametrize("promised", [0, 50, 60, 1e12])
def test_a_long_result_is_whole_whatever_length_was_promised(promised):
    samples = noise(60)
    np.testing.assert_array_equal(run_into_one(F.audio(), in_blocks(samples), RATE, promised)[:, 0], samples)
