import numpy as np
import pytest

from soundalike.similarity.embedding import ScaledSpace
from soundalike.similarity.learned import CentredSpace, CosineSpace, EuclideanSpace


@pytest.mark.parametrize("kind", [CosineSpace, CentredSpace, ScaledSpace, EuclideanSpace])
def test_a_shortlist_gets_the_distances_and_order_of_the_whole_collection(kind):
    signatures = np.random.default_rng(0).normal(1, size=(30, 1, 8)).astype(np.float32)
    space, shortlist = kind(signatures, np.arange(30)), np.array([17, 4, 23])
    whole = space.distances(signatures[:2])
    part = space.over(signatures[shortlist], shortlist).distances(signatures[:2])
    np.testing.assert_allclose(part, whole[:, shortlist], atol=1e-5)
    sketches = space.sketch(signatures)
    assert np.argsort(np.linalg.norm(sketches - sketches[0], axis=1)).tolist() == np.argsort(whole[0]).tolist()
