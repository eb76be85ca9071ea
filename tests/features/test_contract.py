"""What every registered feature promises, checked with its default options."""

import pickle
from functools import cache

import numpy as np
import pytest
from sounds import RATE, noise, streamed, tone

import soundalike as sa
from soundalike import features as F

DOWNLOADS = {"embedding"}

# These choose or count, so that a last-place difference in their input can move a value by a whole step.
DISCRETE = {"hog", "lbp", "spd", "rqa", "matching_pursuit", "rolloff"}

TOLERANCE = 1e-3
"""How far streamed rows may be from whole ones, as a share of the largest value in their column."""

FLOOR = 1e-5
"""The same, as a share of the largest value in any column."""

NAMES = [
    name
    for name, definition in F.FEATURES.items()
    if definition.function.__module__.startswith("soundalike.")
    and name not in DOWNLOADS
    and all(option.default is not option.empty for option in definition.options.values())
]

EXTREMES = {
    "silence": np.zeros(RATE, np.float32),
    "one sample": np.array([0.5], np.float32),
    "one silent sample": np.zeros(1, np.float32),
    "full-scale noise": np.sign(noise(1)),
    "full-scale constant": np.ones(RATE // 2, np.float32),
    "a click in silence": np.eye(1, RATE // 2, 5000, dtype=np.float32)[0],
}

pytestmark = [pytest.mark.parametrize("name", NAMES), pytest.mark.filterwarnings("error::RuntimeWarning")]


@cache
def scene():
    return noise(2.3, amplitude=0.02) + tone(1500, 2.3) * np.maximum(tone(3, 2.3), 0) + tone(220, 2.3, 0.1)


@cache
def whole(name):
    return streamed(F.FEATURES[name](), scene())


def test_streamed_equals_whole(name):
    random = np.random.default_rng(list(name.encode()))
    expected = whole(name)
    allowed = TOLERANCE * np.abs(expected).max(axis=0) + FLOOR * np.abs(expected).max()
    for count in (2, 12):
        cuts = random.integers(0, len(scene()), count)
        awkward = [0, 1, cuts[0], cuts[0] + 1, len(scene())] if count > 2 else []  # empty and one-sample blocks
        rows = streamed(F.FEATURES[name](), scene(), [*cuts, *awkward])
        assert rows.shape == expected.shape
        assert np.mean(np.abs(rows - expected) > allowed) <= (0.02 if name in DISCRETE else 0)


def test_rows_match_the_declared_axes(name):
    node, values = F.FEATURES[name](), whole(name)
    assert values.dtype == np.float32
    assert values.shape[1] == len(node.columns) == len(set(node.columns))
    assert not {"file", "time"} & set(node.columns)
    assert np.isfinite(values).all()
    if node.centres is not None:
        assert node.centres.shape == (len(node.columns),)
        assert 0 <= node.centres.min() <= node.centres.max() <= node.source.rate / 2
    ticks, partial = divmod(len(values), node.clock.rows)
    assert not partial
    if node.clock.period is None:
        assert ticks == 1
    else:
        assert abs(ticks - len(scene()) / (RATE * node.clock.period)) <= 1 + 1e-9
    if node.kind in ("energies", "magnitudes"):
        assert values.min() >= 0


def test_text_names_the_same_feature(name):
    node = F.FEATURES[name]()
    for same in (F.FEATURES.parse(repr(node)), F.FEATURES.parse(name), pickle.loads(pickle.dumps(node))):
        assert (same, repr(same), same.key) == (node, repr(node), node.key)


@pytest.mark.parametrize("signal", EXTREMES)
def test_extreme_audio_gives_finite_rows(name, signal):
    samples = EXTREMES[signal].copy()
    values = sa.extract(samples, name, rate=RATE).values
    assert len(values) >= 1
    assert np.isfinite(values).all()
    np.testing.assert_array_equal(samples, EXTREMES[signal])
