"""Each learner that takes a `device`, on the one that SOUNDALIKE_TEST_DEVICE names."""

import numpy as np
import pytest
from planted import low_rank
from sklearn.base import clone

import soundalike as sa
from soundalike import learn

pytest.importorskip("torch")

CLIPS = np.split(low_rank(count=320)[0].astype("f4"), 8)
LABELS = np.arange(8) % 2


LEARNERS = [
    *(learn.Pooled(learn.NMF(4, beta=beta, sparsity=0.1, iterations=10)) for beta in (0, 1, 2)),
    learn.ConvolutiveNMF(3, lags=3, iterations=10),
    learn.Pooled(learn.DenoisingAutoencoder((8, 4), epochs=3)),
    learn.Pooled(learn.RBM((8, 4), epochs=3)),
    *(
        learn.SupervisedNetwork(kind, layers=(8, 8), dropout=0, epochs=3)
        for kind in ("dense", "convolutional", "recurrent")
    ),
]


@pytest.fixture(params=LEARNERS, ids=lambda estimator: " ".join(repr(estimator).split())[:70])
def learner(request):
    return clone(request.param)


def placed(learner, device):
    return clone(learner).set_params(**{"estimator__device" if hasattr(learner, "estimator") else "device": device})


def test_a_device_learns_what_the_default_does(learner, device):
    found = placed(learner, device).fit(CLIPS, LABELS).transform(CLIPS)
    expected = learner.fit(CLIPS, LABELS).transform(CLIPS)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, atol=(1e-3 if device == "cpu" else 2e-2) * np.abs(expected).max())


def test_an_absent_device_is_an_error(learner):
    with pytest.raises(sa.SoundalikeError, match="cuda:99"):
        placed(learner, "cuda:99").fit(CLIPS, LABELS)


def test_a_model_keeps_its_device_where_it_is_present_and_runs_where_it_is_not(learner, device, tmp_path):
    model = placed(learner, device).fit(CLIPS, LABELS)
    expected = model.transform(CLIPS)
    for saved_with, loaded_with in [(device, device), ("cuda:99", None)]:
        getattr(model, "estimator_", model).device = saved_with
        learn.save(model, tmp_path / "model")
        loaded = learn.load(tmp_path / "model")
        assert getattr(loaded, "estimator_", loaded).device == loaded_with
        np.testing.assert_allclose(loaded.transform(CLIPS), expected, atol=5e-3 * np.abs(expected).max())
