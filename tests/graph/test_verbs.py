import math
import weakref
from fractions import Fraction

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sounds import noise, streamed

import soundalike as sa
from soundalike import features as F
from soundalike.graph import Clock, steps

AUDIO = F.audio(rate=100)
ROWS = AUDIO.map(lambda block: block, columns=["row"])
cuts = st.lists(st.integers(0, 200), max_size=6)


def ramp(count):
    return np.arange(1, count + 1, dtype=np.float32)


@given(st.integers(1, 200), st.integers(1, 30), st.integers(1, 40), st.sampled_from(["constant", "edge"]), cuts)
def test_slide_centres_row_i_on_input_row_i_times_step(count, size, step, pad, cuts):
    node = ROWS.slide(lambda windows: windows[:, :, 0], size=size, step=step, pad=pad, columns=["x"] * size)
    padded = np.pad(ramp(count), (size // 2, size), mode=pad)
    expected = [padded[start : start + size] for start in range(0, count, step)]
    np.testing.assert_array_equal(streamed(node, ramp(count), cuts, rate=100), expected)


@given(st.integers(1, 200), st.integers(1, 12), st.integers(1, 12), st.integers(2, 9), cuts)
def test_tiles_give_the_rows_of_single_windows(count, size, step, tile, cuts):
    def sums(windows):
        return np.array([[window[i * step : i * step + size].sum() for i in range(tile)] for window in windows]).ravel()

    plain = AUDIO.slide(lambda windows: windows.sum(axis=1), size=size, step=step)
    tiled = AUDIO.slide(sums, size=size, step=step, tile=tile)
    np.testing.assert_array_equal(streamed(tiled, ramp(count), cuts, 100), streamed(plain, ramp(count), (), 100))


@given(st.integers(1, 200), st.integers(10, 600), st.booleans(), cuts)
def test_pool_sees_the_rows_of_each_stretch_of_time(count, milliseconds, overlap, cuts):
    length = Fraction(milliseconds, 10) * (2 if overlap else 1)
    node = ROWS.pool(lambda s: s[[0, -1], 0], seconds=float(length / 100), hop=milliseconds / 1000, columns=["a", "z"])
    rows = streamed(node, ramp(count), cuts, rate=100)
    starts = [Fraction(milliseconds, 10) * i for i in range(len(rows))]
    assert rows[:, 0].tolist() == [math.ceil(start) + 1 for start in starts]
    assert rows[:-1, 1].tolist() == [math.ceil(start + length) for start in starts[:-1]]
    end = math.ceil(starts[-1] + length)
    assert rows[-1, 1] == (count if count <= end + 1 else end)
    assert len(rows) == 1 or rows[-1, 1] - rows[-1, 0] + 1 >= min(0.95 * length, math.floor(length))
    assert count <= math.ceil(starts[-1] + Fraction(milliseconds, 10)) + length  # no whole stretch is lost


@given(cuts)
def test_pool_can_keep_the_clock_and_stack_waits_for_it(cuts):
    centred = ROWS.pool(lambda segment: segment - segment.mean(), seconds=0.5, rows="same")
    expected = np.column_stack([ramp(200), np.tile(np.arange(50) - 24.5, 4)])
    np.testing.assert_array_equal(streamed(ROWS.stack(centred), ramp(200), cuts, rate=100), expected)


@given(cuts)
def test_scan_carries_state(cuts):
    def running_sum(block, total, last):
        return np.cumsum(block, axis=0) + (total or 0), block.sum() + (total or 0)

    np.testing.assert_array_equal(streamed(ROWS.scan(running_sum), ramp(200), cuts, 100)[:, 0], np.cumsum(ramp(200)))


@given(st.lists(st.integers(0, 44100), max_size=5))
def test_streamed_resampling_is_identical_to_one_shot(cuts):
    samples = noise(rate=44100)
    np.testing.assert_array_equal(streamed(F.audio(), samples, cuts, 44100)[:, 0], soxr.resample(samples, 44100, 22050))


def test_a_frame_centred_on_the_very_end_makes_no_stretch_of_its_own():
    pooled = F.statistics(F.mfcc(F.spectrum(hop=441)), seconds=1)
    assert sa.extract(noise(2), pooled, rate=22050).times.tolist() == [0, 1]


def test_times_stay_exact_after_days():
    assert Clock(Fraction(1, 48000)).times(48000 * 86400 * 3, 1)[0] == 86400 * 3


def test_pooling_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(steps, "POOL_LIMIT", 100)
    with pytest.raises(sa.SoundalikeError, match="too long to pool"):
        streamed(ROWS.pool(np.mean), ramp(200), rate=100)


def test_branches_on_different_clocks_fail_when_built():
    with pytest.raises(sa.SoundalikeError, match="share a clock"):
        F.mfcc().stack(F.mfcc(F.spectrum(hop=256)))


def test_stacked_columns_have_distinct_names():
    assert ROWS.stack(ROWS).stack(ROWS).columns == ("row", "row.2", "row.3")


def test_a_wrong_number_of_columns_is_reported():
    with pytest.raises(sa.SoundalikeError, match="declares 2 column"):
        streamed(ROWS.map(lambda block: block, columns=["a", "b"]), ramp(5), rate=100)


@pytest.mark.parametrize("step", [steps.Stack(2), steps.Pool(np.sum, None, Fraction(0), 1)], ids=["stack", "pool"])
def test_a_step_that_waits_for_a_whole_clip_keeps_no_empty_blocks(step):
    blocks = [np.empty((0, 1), np.float32) for _ in range(2)]
    references = [weakref.ref(block) for block in blocks]
    assert step(blocks, False) == []
    blocks.clear()
    assert [reference() for reference in references] == [None, None]


def test_rows_are_freed_once_their_last_reader_has_run():
    references = []

    def first(block):
        references.append(weakref.ref(rows := block + 1))
        return rows

    def third(block):
        return block * (references[-1]() is None)

    node = AUDIO.map(first).map(lambda block: block + 1).map(third)
    np.testing.assert_array_equal(streamed(node, np.zeros(5, np.float32), rate=100), 2)
