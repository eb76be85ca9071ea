import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sounds import RATE, noise, tone, write

import soundalike as sa
from soundalike import features as F
from soundalike.graph.overview import Overview
from soundalike.workflows.feature_plot import plot


def brightest(axes):
    """The seconds and hertz that the brightest cell of an image spans."""
    mesh = axes.collections[0]
    row, column = np.unravel_index(mesh.get_array().argmax(), mesh.get_array().shape)
    corners = mesh.get_coordinates()[row : row + 2, column : column + 2]
    return corners[0, :, 0], corners[:, 0, 1]


@pytest.mark.parametrize("recipe", ["spectrum", "mel", "decibels(mel(scale=htk))"])
def test_a_blip_is_drawn_at_its_time_and_frequency(tmp_path, recipe):
    samples = noise(4, amplitude=1e-3)
    samples[3 * RATE - 551 : 3 * RATE + 551] += tone(2000, 0.05) * np.hanning(1102)
    whole = sa.extract(samples, recipe, rate=RATE).plot(Figure().subplots())
    span = plot(sa.Clip(write(tmp_path / "a.wav", samples), 2, 3.5), recipe).axes[0]
    for axes in (whole, span):
        seconds, hz = brightest(axes)
        assert seconds[0] <= 3 <= seconds[1]
        assert hz[0] <= 2000 <= hz[1]
    assert span.get_xlim() == pytest.approx((2, 3.5), abs=0.02)


def test_one_frame_in_an_hour_stays_visible():
    values = np.full((155_000, 40), -60, np.float32)
    values[100_001, 20] = 0
    result = sa.Result(F.decibels(), values)
    axes = result.plot(Figure().subplots())
    seconds, _ = brightest(axes)
    assert seconds[0] <= result.times[100_001] <= seconds[1] < seconds[0] + 15
    assert axes.xaxis.get_major_formatter()(1800, 0) == "0:30"


def test_a_stretch_is_drawn_from_its_start():
    axes = sa.extract(noise(3), F.statistics(F.rolloff(), measures="mean", seconds=1), rate=RATE).plot(
        Figure().subplots()
    )
    np.testing.assert_allclose(axes.patches[0].get_data().edges, [0, 1, 2, 3])


def test_every_panel_spans_the_recording():
    figure = plot(noise(5), ["statistics(rolloff, seconds=3, hop=1)", "statistics(rolloff, seconds=4)"], rate=RATE)
    np.testing.assert_allclose([axes.get_xlim() for axes in figure.axes], [(0, 5), (0, 5)])


@given(st.integers(1, 9000), st.lists(st.integers(0, 9000), max_size=4))
def test_an_overview_is_the_extremes_of_its_bins_however_rows_arrive(length, cuts):
    rows, overview = np.random.default_rng(length).random((length, 1), np.float32), Overview(F.rolloff())
    for block in np.split(rows, sorted(cuts)):
        overview.add(block)
    starts = np.arange(0, length, overview.factor)
    np.testing.assert_array_equal(overview.low, np.minimum.reduceat(rows, starts))
    np.testing.assert_array_equal(overview.high, np.maximum.reduceat(rows, starts))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [noise(1), np.zeros(1)], ids=["noise", "one silent sample"])
def test_every_shape_of_feature_can_be_drawn(samples, tmp_path):
    shapes = [
        "audio",
        "mel",
        "mfcc",
        "hog",
        "matching_pursuit",
        "statistics(mel, measures=mean)",
        "mixture(components=2)",
    ]
    figure = plot(samples, shapes, tmp_path / "a.png", rate=RATE)
    assert all(axes.has_data() for axes in figure.axes[: len(shapes)])
