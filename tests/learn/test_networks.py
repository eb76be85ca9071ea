import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from soundalike import learn
from soundalike.errors import SoundalikeError
from soundalike.learn.unsupervised_networks import Adam, Layer

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("network", [learn.DenoisingAutoencoder, learn.RBM])
def test_a_narrow_layer_finds_the_hidden_causes(network):
    random = np.random.default_rng(0)
    causes = random.random((800, 3)) < 0.5
    rows = causes @ random.normal(size=(3, 40)) + random.normal(size=(800, 40))
    model = network((12, 4), epochs=25, rate=0.03).fit(rows[:600])
    codes = model.transform(rows)
    for cause in causes.T:
        assert LogisticRegression(C=100).fit(codes[:600], cause[:600]).score(codes[600:], cause[600:]) > 0.93
    assert (model.costs_[:, -1] < 0.8 * model.costs_[:, 0]).all()


def sweeps():
    """Two classes with the same frames, in opposite order."""
    random, labels = np.random.default_rng(0), np.arange(120) % 2
    clips = [np.tile(np.eye(4), (random.integers(2, 5), 1))[:: 1 - 2 * label] for label in labels]
    return [(clip + 0.1 * random.normal(size=clip.shape)).astype("f4") for clip in clips], labels


@pytest.mark.parametrize(("kind", "hears_order"), [("dense", False), ("convolutional", True), ("recurrent", True)])
def test_only_networks_over_time_hear_the_order_of_frames(kind, hears_order, device):
    clips, labels = sweeps()
    model = learn.SupervisedNetwork(kind, layers=(16,), bottleneck=3, epochs=20, rate=0.02, device=device)
    features = model.fit(clips[:80], labels[:80]).transform(clips)
    accuracy = LogisticRegression().fit(features[:80], labels[:80]).score(features[80:], labels[80:])
    assert features.shape == (120, 3)
    assert accuracy == 1 if hears_order else accuracy < 0.75
    assert not hears_order or model.costs_[-1] < model.costs_[0] / 2
    tolerance = 1e-5 if device == "cpu" else 5e-3  # cuDNN multiplies in TensorFloat-32
    np.testing.assert_allclose(
        np.concatenate([model.transform([clip]) for clip in clips[:6]]), features[:6], atol=tolerance
    )


def test_a_clip_is_convolved_alike_alone_and_in_a_large_batch():
    clips, labels = sweeps()
    model = learn.SupervisedNetwork(layers=(5, 6, 7), epochs=1).fit(clips, labels)
    alone = np.concatenate([model.transform([clip]) for clip in clips[:6]])
    np.testing.assert_allclose(alone, model.transform(clips)[:6], atol=1e-5)


def test_a_dense_network_learns_what_no_line_separates():
    rows = np.random.default_rng(0).normal(size=(400, 2))
    labels = rows[:, 0] * rows[:, 1] > 0
    model = learn.SupervisedNetwork("dense", layers=(32,), bottleneck=None, epochs=15, rate=0.03)
    assert model.fit(rows[:300], labels[:300]).score(rows[300:], labels[300:]) > 0.9
    assert model.transform(rows).shape == (400, 64)


def test_a_network_that_is_fitted_again_forgets_the_earlier_one():
    clips, labels = sweeps()
    model = learn.SupervisedNetwork(layers=(4,), epochs=1).fit(clips, labels)
    model.transform(clips)
    found = model.set_params(layers=(6,)).fit(clips, 1 - labels).transform(clips)
    np.testing.assert_array_equal(found, clone(model).fit(clips, 1 - labels).transform(clips))


def test_training_leaves_the_callers_random_numbers_alone():
    before = torch.get_rng_state()
    learn.SupervisedNetwork(layers=(2,), epochs=1).fit(np.eye(3), [0, 1, 1])
    assert torch.equal(torch.get_rng_state(), before)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("soundalike.extras.import_module", lambda name: __import__(f"absent_{name}"))
    with pytest.raises(SoundalikeError, match=r'pip install "\.\[torch\]"'):
        learn.SupervisedNetwork().fit(np.eye(3), [0, 1, 1])


@pytest.mark.parametrize("is_first", [True, False])
def test_the_written_gradients_are_autograds(is_first):
    torch.manual_seed(0)
    rows = torch.rand(9, 5, dtype=torch.float64)
    arrays = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in [(5, 3), (3,), (5,)]]
    weights, biases, input_biases = arrays
    layer = Layer(*(each.detach() for each in arrays), is_first, 1.0)

    rebuilt = (rows @ weights + biases).sigmoid() @ weights.T + input_biases
    error = ((rebuilt if is_first else rebuilt.sigmoid()) - rows).square().mean()
    found, _ = learn.DenoisingAutoencoder(noise=0)._gradients(rows, layer, np.random.default_rng(0))
    torch.testing.assert_close(found, list(torch.autograd.grad(error, arrays)))

    def free_energy(visible):
        return -(torch.nn.functional.softplus(visible @ weights + biases).sum(dim=1) + visible @ input_biases).mean()

    found, errors = learn.RBM()._gradients(rows, layer, np.random.default_rng(0))
    contrast = free_energy(rows) - free_energy(rows + errors)
    torch.testing.assert_close(found, list(torch.autograd.grad(contrast, arrays)))


def test_the_optimiser_is_pytorchs_adam():
    random = np.random.default_rng(0)
    ours = [random.normal(size=shape) for shape in [(4, 3), (5,)]]
    theirs = [torch.tensor(each) for each in ours]
    optimiser, reference = Adam(ours), torch.optim.Adam(theirs, lr=0.01)
    for scale in np.geomspace(1e-8, 1, 20):
        gradients = [scale * random.normal(size=each.shape) for each in ours]
        optimiser.step(gradients, 0.01)
        for each, gradient in zip(theirs, gradients, strict=True):
            each.grad = torch.tensor(gradient)
        reference.step()
    torch.testing.assert_close(list(map(torch.tensor, ours)), theirs)
