import numpy as np
import pytest

from soundalike.dsp.clustering import spread_out


@pytest.mark.parametrize("precision", ["f4", "f8"])
def test_repeated_rows_give_one_centre_each(precision):
    distinct = np.random.default_rng(0).normal(size=(3, 20)).astype(precision)
    rows = np.tile(distinct, (50, 1))
    assert sorted(spread_out(rows, 8, 0).tolist()) == sorted(distinct.tolist())
