import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

import soundalike as sa
from soundalike.features import mixtures
from soundalike.features.mixture_fit import fit_mixture
from soundalike.similarity import as_method, bof


def test_divergence_of_single_gaussians_matches_the_closed_form():
    pair = np.array([[[1, 0, 1, 1, 4]], [[1, 1, -1, 2, 1]]], np.float32)
    exact = 0.5 * (np.log(2) + (1 + 1) / 2 - 1) + 0.5 * (np.log(1 / 4) + (4 + 4) / 1 - 1)
    assert mixtures.kl(pair, pair, mixtures.component_points)[0] == pytest.approx([0, exact], abs=1e-5)
    assert mixtures.kl(pair, pair, mixtures.sampled_points(20000, 2, 0))[0] == pytest.approx([0, exact], abs=0.1)


def test_sampled_divergence_matches_numerical_integration():
    pair = np.array([[[0.3, -2, 1], [0.7, 2, 0.5], [0, 9, 1]], [[0.5, 0, 2], [0.2, 3, 1], [0.3, -1, 1]]], np.float32)
    x = np.linspace(-12, 12, 5000)
    p, q = (sum(weight * norm.pdf(x, mean, variance**0.5) for weight, mean, variance in each) for each in pair)
    sampled = mixtures.kl(pair, pair, mixtures.sampled_points(20000, 1, 0))[0, 1]
    assert sampled == pytest.approx(np.trapezoid(p * np.log(p / q), x), abs=0.02)


def test_search_through_a_shortlist_finds_the_exact_nearest(monkeypatch):
    monkeypatch.setattr(bof, "SHORTLIST", 20)
    random = np.random.default_rng(0)
    means = random.normal(size=(60, 3, 20)) * random.uniform(0.2, 3, (60, 1, 1))
    signatures = np.concatenate([np.full((60, 3, 1), 1 / 3), means, np.ones((60, 3, 20))], axis=2, dtype="f4")
    space = as_method("bof(components=3)").space(signatures, np.arange(60))
    exact = space.distances(signatures)
    np.testing.assert_allclose(exact, exact.T)
    assert np.argsort(space.search(signatures[:1]))[:5].tolist() == np.argsort(exact[0])[:5].tolist()


def scikit_learns(rows, count, seed=0):
    model = GaussianMixture(count, covariance_type="diag", reg_covar=0.01, random_state=seed).fit(rows)
    return np.column_stack([model.weights_, model.means_, model.covariances_])


@pytest.mark.parametrize("seed", range(12))
def test_the_fit_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    count, width = random.integers(1, 12), random.integers(1, 25)
    rows = 50 + random.normal(size=(random.integers(200, 900), width)).cumsum(axis=0)
    found = fit_mixture(rows, count, variance_floor=0.01, seed=seed)
    np.testing.assert_allclose(found, scikit_learns(rows, count, seed), rtol=1e-6)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_rows_than_components_give_scikit_learns_fit(distinct):
    rows = np.resize(np.random.default_rng(0).normal(size=(distinct, 4)), (60, 4))
    found = fit_mixture(rows, 5, variance_floor=0.01, seed=0)
    np.testing.assert_allclose(found, scikit_learns(rows, 5), atol=1e-9)


def test_real_signatures_are_scikit_learns(data):
    signature = as_method("bof").signature
    for path in sorted((data / "esc10").rglob("*.ogg"))[::40]:
        frames = sa.extract(path, signature.call.inputs[0]).values.astype(float)
        np.testing.assert_allclose(sa.extract(path, signature).values, scikit_learns(frames, 10), atol=1e-3)


def test_rounding_does_not_choose_between_starts_that_tie():
    random = np.random.default_rng(0)
    for _ in range(40):
        rows = np.repeat(10 * random.normal(size=(8, 5)), 2, axis=0) + random.normal(size=(16, 5))
        plain, nudged = (fit_mixture(rows * gain, 4, variance_floor=0.01, seed=0) for gain in (1, 1 + 1e-12))
        np.testing.assert_allclose(nudged, plain, atol=1e-6)


def test_a_signature_needs_no_scikit_learn():
    script = "import sys, numpy, soundalike as sa; noise = numpy.random.default_rng(0).normal(size=22050)"
    script += "; sa.extract(noise, 'mixture', rate=22050); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
