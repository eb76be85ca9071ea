from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
from planted import best_cosines, convolved, low_rank

from soundalike.dsp import nmf
from soundalike.dsp.nmf.coordinate import coordinate_updates
from soundalike.dsp.nmf.multiplicative import multiplicative_updates
from soundalike.errors import SoundalikeError

GROUPS = (0, 0, 1, 1)
PENALTIES = [{}, {"sparsity": 0.3}, {"group_sparsity": 0.3, "groups": GROUPS}, {"atom_sparsity": 2.0}]


def direct_divergence(frames, model, beta):
    if beta == 0:
        return np.sum(frames / model - np.log(frames / model) - 1)
    if beta == 1:
        return np.sum(frames * np.log(frames / model) - frames + model)
    return np.sum(frames**beta + (beta - 1) * model**beta - beta * frames * model ** (beta - 1)) / (beta * (beta - 1))


def direct_convolution(activations, patches):
    model = np.zeros((len(activations) + patches.shape[1], patches.shape[2]))
    for time, weights in enumerate(activations):
        model[time : time + patches.shape[1]] += np.tensordot(weights, patches, 1)
    return model[: len(activations)]


@pytest.mark.parametrize("lags", [None, 3])
@pytest.mark.parametrize("beta", [0, 0.5, 1, 1.5, 2, 3])
def test_the_reported_cost_is_the_divergence_of_the_returned_factors(beta, lags):
    frames = np.random.default_rng(0).gamma(2.0, size=(60, 12)) * 300
    fit = nmf.factorise(frames, 4, lags=lags, cost=nmf.Cost(beta), iterations=45)
    model = direct_convolution(fit.activations, fit.atoms) if lags else fit.activations @ fit.atoms
    assert fit.costs[-1] == pytest.approx(direct_divergence(frames / frames.mean(), model / frames.mean(), beta))
    assert np.all(np.diff(fit.costs) <= 0)
    assert fit.costs[-1] < fit.costs[0]
    np.testing.assert_allclose(np.linalg.norm(fit.atoms.reshape(4, -1), axis=1), 1)


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(("beta", "lags"), [(0, 1), (0.5, 3), (1, 1), (1, 3), (2, 1), (2, 3)])
def test_every_plain_update_lowers_the_cost(beta, lags, penalty):
    random = np.random.default_rng(1)
    frames, activations, patches = (random.random(shape) + 0.1 for shape in [(50, 9), (50, 4), (4, lags, 9)])
    patches /= np.sqrt((patches**2).sum(axis=(1, 2), keepdims=True))
    cost = nmf.Cost(beta, **penalty)
    updates = coordinate_updates if (beta, lags) == (2, 1) else multiplicative_updates
    steps = updates(frames, activations, patches, cost, fixed=1, unit=cost.is_penalised)
    costs = [cost.total(frames, activations, patches, 1) for _ in islice(steps, 30)]
    assert np.all(np.diff(costs) < 0)


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_planted_atoms_are_recovered(beta):
    frames, atoms, _ = low_rank()
    assert best_cosines(atoms, nmf.factorise(frames, 4, cost=nmf.Cost(beta), iterations=150).atoms).min() > 0.99


def test_a_planted_patch_is_recovered_beside_a_fixed_background():
    events, patches, _ = convolved(rank=1)
    background = np.zeros((1, *patches.shape[1:]))
    background[0, 0] = np.linspace(1, 0.1, patches.shape[2])
    fit = nmf.factorise(events + 0.1 * background[0, 0], 1, lags=patches.shape[1], fixed=background)
    np.testing.assert_array_equal(fit.atoms[0], background[0])
    assert best_cosines(events[None], nmf.reconstruct(fit.activations[:, 1:], fit.atoms[1:])[None]) > 0.99


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_fixed_atoms_give_the_planted_activations(beta):
    frames, atoms, activations = low_rank()
    found = nmf.factorise(frames, 0, fixed=5 * atoms, cost=nmf.Cost(beta)).activations
    np.testing.assert_allclose(5 * found, activations, atol=0.01)
    found = nmf.activations_of(frames, atoms, level=frames.mean(), cost=nmf.Cost(beta))
    np.testing.assert_allclose(found, activations, atol=0.01)


@pytest.mark.parametrize("beta", [1, 2])
def test_each_penalty_makes_its_own_factor_sparse(beta):
    frames = np.random.default_rng(0).gamma(1.0, size=(100, 20))

    def zeros(**penalty):
        fit = nmf.factorise(frames, 4, cost=nmf.Cost(beta, **penalty))
        by_group = fit.activations.reshape(-1, 2, 2).sum(axis=2)
        return np.array([np.mean(each < 1e-3) for each in (fit.activations, by_group, fit.atoms)])

    plain = zeros()
    assert zeros(sparsity=2)[0] > plain[0] + 0.1
    assert zeros(group_sparsity=5, groups=GROUPS)[1] > plain[1] + 0.2
    assert zeros(atom_sparsity=100)[2] > plain[2]


@pytest.mark.parametrize("backend", ["numpy", "torch"])
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize(("beta", "lags"), [(0, None), (1, None), (2, None), (0.5, 2), (1, 3)])
def test_a_batch_equals_its_segments_alone_on_either_backend(beta, lags, penalty, backend, request):
    device = request.getfixturevalue("device") if backend == "torch" else None
    random = np.random.default_rng(2)
    segments = random.gamma(1.0, size=(3, 30, 8)) * np.array([1, 100, 0.01])[:, None, None]
    fixed = random.random((3, 1, lags, 8) if lags else (3, 1, 8))
    options = {"lags": lags, "cost": nmf.Cost(beta, **penalty), "iterations": 20}
    together = nmf.factorise(segments, 3, fixed=fixed, device=device, **options)
    for i, segment in enumerate(segments):
        alone = nmf.factorise(segment, 3, fixed=fixed[i], **options)
        np.testing.assert_allclose(together.atoms[i], alone.atoms, atol=1e-6)
        np.testing.assert_allclose(together.activations[i], alone.activations, atol=1e-6 * segment.mean())


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_threads_that_share_a_device_agree_with_numpy(beta, device):
    frames, atoms, _ = low_rank()

    def solve(place):
        learnt = nmf.factorise(frames, 4, cost=nmf.Cost(beta), iterations=20, device=place).atoms
        return learnt, nmf.activations_of(frames, atoms, level=frames.mean(), cost=nmf.Cost(beta), device=place)

    with ThreadPoolExecutor(4) as threads:
        expected, *found = threads.map(solve, [None, *[device] * 6])
    for factors in found:
        for there, here in zip(factors, expected, strict=True):
            np.testing.assert_allclose(there, here, atol=1e-3)


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_an_absent_device_is_named(device):
    pytest.importorskip("torch")
    with pytest.raises(SoundalikeError, match=f"no device '{device}'"):
        nmf.factorise(np.ones((4, 4)), 2, device=device)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sparsity", [0, 0.5])
@pytest.mark.parametrize("lags", [None, 4])
@pytest.mark.parametrize("beta", [0, 0.5, 1, 2, 3])
def test_zeros_silence_and_few_frames_give_finite_factors(beta, lags, sparsity):
    holes = np.random.default_rng(0).gamma(0.2, size=(40, 10)).astype("f4")
    holes[10:30] = holes[:, 5:] = 0
    for frames in (holes, holes[:2], holes * 1e-20, holes * 1e20, np.zeros_like(holes)):
        fit = nmf.factorise(frames, 6, lags=lags, cost=nmf.Cost(beta, sparsity), iterations=40)
        assert all(np.isfinite(each).all() for each in (fit.activations, fit.atoms, fit.costs))
        assert fit.activations.dtype == fit.atoms.dtype == np.float32
    assert not fit.activations.any()


def test_decibels_are_refused():
    with pytest.raises(SoundalikeError, match="not negative"):
        nmf.factorise(-np.ones((4, 4)), 2)


def test_tolerance_stops_early():
    frames = np.random.default_rng(0).gamma(1.0, size=(40, 10))
    assert nmf.factorise(frames, 2, iterations=1000, tolerance=1e-3).iterations < 200
