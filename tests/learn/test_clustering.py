import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from soundalike.dsp.clustering import fit_mixture, responsibilities, spread_out


@pytest.mark.parametrize("seed", range(5))
def test_a_mixture_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    rows = 3 * random.normal(size=(7, 12))[random.integers(7, size=400)] + random.normal(size=(400, 12)) - 200
    expected = GaussianMixture(10, covariance_type="diag", reg_covar=0.01, random_state=seed).fit(rows)
    found = fit_mixture(rows, 10, 0.01, 1e-3, seed)
    np.testing.assert_allclose(found, np.c_[expected.weights_, expected.means_, expected.covariances_], rtol=1e-5)
    np.testing.assert_allclose(responsibilities(found, rows).T, expected.predict_proba(rows), atol=1e-5)


@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_repeated_rows_give_one_centre_each(precision):
    distinct = np.random.default_rng(0).normal(size=(3, 20)).astype(precision)
    rows = np.tile(distinct, (50, 1))
    assert sorted(spread_out(rows, 8, 0).tolist()) == sorted(distinct.tolist())
    np.testing.assert_allclose(fit_mixture(rows, 8, 0.01, 1e-3, 0)[:, 0], [1 / 3] * 3)
    assert fit_mixture(rows[:1], 8, 0.01, 1e-3, 0).shape == (1, 41)
