import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import noise, tone, write

import soundalike as sa
from soundalike.analysis.cutting import Cutting
from soundalike.similarity import METHODS
from soundalike.similarity.collection import NO_MATCH


@given(st.integers(1, 600), st.lists(st.integers(0, 600), max_size=5), st.sampled_from([0, 3]))
def test_segments_cover_the_recording_once(count, cuts, whole):
    samples = np.arange(count)
    starts, pieces = zip(*Cutting(1, whole).cut(np.split(samples, sorted(cuts)), 100), strict=True)
    np.testing.assert_array_equal(np.concatenate(pieces), samples)
    assert list(starts) == list(range(0, 100 * len(starts), 100))
    assert len(starts) == 1 if count <= max(125, 100 * whole) else 25 < len(pieces[-1]) <= 125


@pytest.mark.parametrize("method", ["nmf", "bof", "mfcc"])
def test_silence_and_very_short_clips_give_no_nan_and_no_false_match(scenes, method):
    odd = {"silent": np.zeros(9000), "offset": np.full(9000, 0.1), "click": np.ones(1)}
    for name, samples in {**odd, "short": noise(0.06), "padded": np.pad(tone(900, 0.05), 30000)}.items():
        write(scenes / f"{name}.wav", samples)
    table = sa.distances(scenes, method, jobs=1)
    matrix = table.matrix
    assert np.isfinite(matrix).all()
    for name in odd:
        position = table.files.index(f"{name}.wav")
        assert set(np.delete(matrix[position], position)) == set(np.delete(matrix[:, position], position)) == {NO_MATCH}
    np.fill_diagonal(matrix, np.inf)
    for file, row in zip(table.files, matrix, strict=True):
        assert "/" not in file or "/" in table.files[row.argmin()]


def test_a_long_file_is_compared_through_its_segments(tmp_path):
    write(tmp_path / "long.wav", np.concatenate([noise(30), tone(700, 10) + noise(10, 1, 0.01)]))
    write(tmp_path / "tone.wav", tone(700, 10) + noise(10, 1, 0.01))
    write(tmp_path / "whole.wav", np.concatenate([noise(20), tone(700, 10) + noise(10, 1, 0.01)]))
    table = sa.distances(tmp_path, "mfcc", jobs=1)
    assert table.collection.counts.tolist() == [4, 1, 1]
    assert table.matrix[1, 0] == pytest.approx(0, abs=1e-4)
    assert table.matrix[0, 1] > 1


def test_every_method_reads_back_from_its_text():
    for name in ("nmf", "bof", "mfcc"):
        assert repr(METHODS.parse(repr(METHODS[name]()))) == repr(METHODS[name]())
