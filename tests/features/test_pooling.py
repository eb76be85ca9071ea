import numpy as np
import pytest
from feature_rows import ROW_RATE, apply, given_rows
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats
from sounds import RATE, noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.features import stretches
from soundalike.graph import steps

ROWS = np.random.default_rng(0).gamma(2, size=(640, 3)).astype(np.float32) * np.float32([1, -5, 0.1]) + np.float32(20)
EXACT = ROWS.astype(float)
MEASURES = ("mean", "std", "variance", "skewness", "kurtosis", "min", "max", "max_abs")

STREAMING = [
    (F.statistics, {"measures": MEASURES}),
    (F.covariance, {}),
    (F.autoregression, {}),
    (F.autoregression, {"model": "full"}),
    (F.modulation, {"size": 30}),
    (F.rqa, {"size": 40}),
    (F.hog, {"cell": (7, 2)}),
    (F.lbp, {"radius": 2}),
    (F.spd, {"limits": (0, 30)}),
]


def test_statistics_match_scipy():
    direct = [np.mean, np.std, np.var, stats.skew, stats.kurtosis, np.min, np.max]
    expected = [*(each(EXACT, axis=0) for each in direct), np.abs(EXACT).max(axis=0)]
    np.testing.assert_allclose(apply(F.statistics, ROWS, measures=MEASURES)[0], np.ravel(expected), rtol=1e-6)
    ranked = apply(F.statistics, ROWS, measures=["median", "mean"], percentiles=[0, 12.5, 100])
    expected = [np.median(EXACT, axis=0), EXACT.mean(axis=0), *np.percentile(EXACT, [0, 12.5, 100], axis=0)]
    np.testing.assert_allclose(ranked[0], np.ravel(expected), rtol=1e-6)


def test_a_constant_has_no_spread_shape_or_correlation():
    constant = np.full((333, 2), -631.7)
    assert np.abs(apply(F.statistics, constant, measures=("std", "skewness", "kurtosis"))).max() < 1e-9
    assert not apply(F.covariance, constant, correlation=True).any()
    assert not apply(F.modulation, constant, output="moments").any()
    np.testing.assert_allclose(apply(F.autoregression, constant, order=1)[0], [-631.7, -631.7, 0, 0, 0, 0])


def test_covariance_matches_numpy():
    np.testing.assert_allclose(apply(F.covariance, ROWS)[0], np.cov(EXACT.T, ddof=0)[np.triu_indices(3)], rtol=1e-6)
    expected = np.corrcoef(EXACT.T)[np.triu_indices(3, 1)]
    np.testing.assert_allclose(apply(F.covariance, ROWS, correlation=True)[0], expected, rtol=1e-6)


@pytest.mark.parametrize(("order", "width"), [(1, 9), (2, 9), (1, 3), (2, 5)])
def test_delta_matches_librosa(order, width):
    expected = pytest.importorskip("librosa").feature.delta(EXACT, order=order, width=width, axis=0, mode="nearest")
    np.testing.assert_allclose(apply(F.delta, ROWS, [2, 300], order=order, width=width), expected, atol=2e-5)


def least_squares(rows, order):
    past = np.column_stack([np.ones(len(rows) - order), *(rows[order - lag : -lag] for lag in range(1, order + 1))])
    weights = np.linalg.lstsq(past, rows[order:])[0]
    return np.vstack([weights, (rows[order:] - past @ weights).std(axis=0)])


def test_autoregression_is_least_squares():
    rows = signal.lfilter([1], [1, -0.9, 0.4], EXACT - 20, axis=0) @ np.triu(np.ones((3, 3)))
    np.testing.assert_allclose(
        apply(F.autoregression, rows, model="full", order=2)[0], least_squares(rows, 2).ravel(), rtol=1e-3, atol=1e-3
    )
    alone = np.hstack([least_squares(rows[:, [i]], 2) for i in range(3)])
    np.testing.assert_allclose(apply(F.autoregression, rows, order=2)[0], alone.ravel(), rtol=1e-4)
    alone[0] = rows[2:].mean(axis=0)
    np.testing.assert_allclose(apply(F.autoregression, rows, model="centred", order=2)[0], alone.ravel(), rtol=1e-4)


def test_the_full_model_names_what_predicts_what():
    rows = np.column_stack([EXACT[1:, 0], 2 * EXACT[:-1, 0]])
    named = dict(
        zip(
            F.autoregression(given_rows(width=2), model="full", order=1).columns,
            apply(F.autoregression, rows, model="full", order=1)[0],
            strict=True,
        )
    )
    assert named["x1_ar1_x0"] == pytest.approx(2, abs=1e-4)
    assert named["x1_ar_error"] == pytest.approx(0, abs=1e-3)


def test_the_modulation_spectrum_is_welchs():
    expected = signal.welch(EXACT, nperseg=128, axis=0)[1] / 128
    np.testing.assert_allclose(apply(F.modulation, ROWS, output="spectrum")[0], expected.ravel(), rtol=1e-4)
    np.testing.assert_allclose(apply(F.modulation, ROWS, edges=(0, 50))[0], expected.sum(axis=0), rtol=1e-4)


@pytest.mark.parametrize("length", [90, 1000])
def test_a_sinusoids_variance_falls_in_its_modulation_band(length):
    rows = 7 + 2 * np.sin(2 * np.pi * 9 * np.arange(length) / ROW_RATE)[:, None]
    np.testing.assert_allclose(apply(F.modulation, rows, edges=(3, 6, 12, 50))[0], [0, 2, 0], atol=0.01)
    assert apply(F.modulation, rows, output="moments")[0, 0] == pytest.approx(9, abs=0.05)


def test_modulation_moments_are_those_of_the_spectrum():
    power = apply(F.modulation, ROWS[:, :1], output="spectrum")[0].astype(float)
    mean, variance, *shape = stats.rv_discrete(values=(np.arange(65), power / power.sum())).stats(moments="mvsk")
    expected = [mean * ROW_RATE / 128, variance**0.5 * ROW_RATE / 128, *shape]
    np.testing.assert_allclose(apply(F.modulation, ROWS[:, :1], output="moments")[0], expected, rtol=1e-4)


def line_measures(lines, points):
    lengths = [len(run) for line in lines for run in "".join(" x"[int(x)] for x in line).split() if len(run) >= 2]
    return [sum(lengths) / points, np.mean(lengths), max(lengths), stats.entropy(np.bincount(lengths))]


@pytest.mark.parametrize(("distance", "radius"), [("euclidean", 4), ("relative", 0.7), ("cosine", 0.01)])
def test_rqa_matches_counting_the_lines(distance, radius):
    from scipy.spatial.distance import cdist

    expected = []
    for run in (EXACT[:40], EXACT[40:80], EXACT[55:95]):
        apart = cdist(run, run, "cosine" if distance == "cosine" else "euclidean")
        plot = (apart <= radius * (np.sqrt(np.mean(apart**2)) if distance == "relative" else 1)) & ~np.eye(
            40, dtype=bool
        )
        diagonal = line_measures([plot.diagonal(k) for k in range(-39, 40)], plot.sum())
        rate = plot.sum() / (40 * 39)
        expected.append([rate, *diagonal, *line_measures(plot.T, plot.sum()), diagonal[0] / rate, 1 / diagonal[2]])
    ours = apply(F.rqa, ROWS[:95], size=40, radius=radius, distance=distance)
    np.testing.assert_allclose(ours[0], np.mean(expected, axis=0), rtol=1e-6)


def test_matching_pursuit_matches_the_slow_algorithm():
    n, samples = np.arange(64), noise(0.05) + tone(3000, 0.05, 0.1)
    grid = [(2**p, u, 0.5 * (i / 9) ** 2.6) for p in range(1, 7) for u in (0, 16, 32, 48) for i in range(1, 10)]
    atoms = np.array([np.exp(-np.pi * (n - u) ** 2 / s**2) * np.cos(2 * np.pi * f * (n - u)) for s, u, f in grid])
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    ours = sa.extract(samples, F.matching_pursuit(size=64, hop=128, frequencies=9), rate=RATE).values
    for row in range(1, 8):
        chosen = []
        for residual in samples[128 * row - 64 : 128 * row + 64].astype(float).reshape(2, 64):
            for _ in range(5):
                best = np.abs(atoms @ residual).argmax()
                residual -= (atoms[best] @ residual) * atoms[best]
                chosen.append((grid[best][2] * RATE, grid[best][0] / RATE))
        hz, seconds = np.transpose(chosen)
        np.testing.assert_allclose(ours[row], [hz.mean(), hz.std(), seconds.mean(), seconds.std()], rtol=1e-5)


def test_matching_pursuit_finds_a_tone_and_nothing_in_silence():
    hz = 0.5 * RATE * (20 / 35) ** 2.6
    found = np.median(sa.extract(tone(hz), F.matching_pursuit(atoms=1), rate=RATE).values, axis=0)
    assert found[0] == pytest.approx(hz, rel=1e-3)
    assert not sa.extract(np.zeros(999), "matching_pursuit", rate=RATE).values.any()


@pytest.mark.parametrize(("feature", "options"), STREAMING)
def test_a_whole_clip_is_pooled_in_chunks_without_being_held(feature, options, monkeypatch):
    rows = np.random.default_rng(1).gamma(2, 3, size=(1200, 3)).cumsum(axis=0) % 30
    expected = {length: apply(feature, rows[:length], **options) for length in (1200, 601, 560, 300, 258)}
    monkeypatch.setattr(stretches, "CHUNK", 1)
    monkeypatch.setattr(steps, "POOL_LIMIT", 1)
    every_option = feature.defaults | options
    del every_option[feature.inputs[0].name]
    for length, whole in expected.items():
        ours = apply(feature.function, rows[:length], [1, 257, 290, 700], **every_option)  # not the cached plan
        np.testing.assert_allclose(ours, whole, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(("feature", "options"), [*STREAMING, (F.spd, {}), (F.statistics, {"percentiles": 10})])
def test_a_stretch_is_pooled_like_a_clip_of_its_own(feature, options):
    ours = apply(feature, ROWS, [77, 400], seconds=2, hop=1.5, **options)
    expected = [apply(feature, ROWS[start : start + 200], **options)[0] for start in (0, 150, 300, 450)]
    np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-7)


@given(st.sampled_from(STREAMING), st.integers(1, 12), st.integers(1, 4), st.sampled_from([0, 1e-30, 1, 1e12]))
def test_any_few_rows_give_one_finite_row(case, length, width, scale):
    values = apply(case[0], scale * np.random.default_rng(length).standard_normal((length, width)), **case[1])
    assert len(values) == 1
    assert np.isfinite(values).all()


def test_what_must_hold_a_clip_states_its_limit(monkeypatch):
    monkeypatch.setattr(steps, "POOL_LIMIT", 1000)
    with pytest.raises(sa.SoundalikeError, match="too long to pool at once"):
        apply(F.statistics, ROWS, percentiles=50)
