import numpy as np
import pytest
from scipy.stats import norm

from soundalike.dsp import mixtures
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
