import itertools

import numpy as np
import pytest
from planted import best_cosines, convolved, low_rank
from scipy.optimize import nnls
from sklearn.decomposition import MiniBatchDictionaryLearning, sparse_encode
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

from soundalike import learn
from soundalike.errors import SoundalikeError
from soundalike.learn.solvers.lasso import lasso
from soundalike.learn.solvers.plca import state_posteriors
from soundalike.learn.supervised_nmf import atom_gradient


def falls(costs):
    return np.all(np.diff(costs) <= 1e-7 * np.abs(costs[:-1])) and costs[-1] < costs[0]


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_nmf_recovers_atoms_and_rebuilds_the_frames(beta):
    frames, atoms, _ = low_rank()
    model = learn.NMF(4, beta=beta).fit(frames)
    assert best_cosines(atoms, model.atoms_).min() > 0.99
    assert falls(model.costs_)
    np.testing.assert_allclose(model.inverse_transform(model.transform(frames)), frames, atol=0.02)


def test_nmf_learns_only_what_its_fixed_atoms_lack():
    frames, atoms, _ = low_rank()
    model = learn.NMF(1, fixed=atoms[:3]).fit(frames)
    np.testing.assert_array_equal(model.atoms_[:3], atoms[:3])
    assert model.atoms_[3] @ atoms[3] > 0.99


def test_sparsity_means_the_same_at_any_gain():
    frames, _, _ = low_rank()
    options = {"sparsity": 0.5, "group_sparsity": 0.5, "groups": list("aabb")}
    quiet, loud = (learn.NMF(4, **options).fit_transform(frames * gain) / gain for gain in (2**-20, 2**20))
    np.testing.assert_allclose(quiet, loud, atol=1e-6)


@pytest.mark.parametrize("beta", [0, 1, 2])
def test_online_nmf_recovers_atoms_from_batches_seen_once(beta):
    model = learn.OnlineNMF(4, beta=beta)
    for seed in range(20):
        frames, atoms, _ = low_rank(count=1024, seed=seed)
        model.partial_fit(frames)
    assert best_cosines(atoms, model.atoms_).min() > 0.98


def test_convolutive_nmf_tells_a_rising_sweep_from_a_falling_one():
    frames, patches, starts = convolved(count=600)
    model = learn.ConvolutiveNMF(2, lags=9, sparsity=0.1, iterations=100).fit(np.split(frames, 2))
    assert falls(model.costs_)
    windows = np.concatenate([model.atoms_[:, lag : lag + 5] for lag in range(5)])
    assert best_cosines(patches, windows).min() > 0.95
    known = learn.ConvolutiveNMF(0, lags=5, fixed=patches).fit([frames])
    np.testing.assert_allclose(known.activations(frames)[:-5], starts[:-5], atol=0.05)


def test_plca_gives_the_planted_distributions():
    frames, atoms, activations = low_rank()
    model = learn.PLCA(4).fit(frames)
    order = (model.atoms_ @ atoms.T).argmax(axis=0)
    mass = activations * atoms.sum(axis=1)
    np.testing.assert_allclose(model.atoms_[order], atoms / atoms.sum(axis=1, keepdims=True), atol=0.01)
    np.testing.assert_allclose(model.priors_[order], mass.sum(axis=0) / mass.sum(), atol=0.01)
    assert np.abs(model.transform(frames)[:, order] - mass / mass.sum(axis=1, keepdims=True)).mean() < 0.02
    assert falls(model.costs_)


def comb(*bins):
    return np.isin(np.arange(30), bins) / len(bins)


def test_shift_invariant_plca_finds_one_template_at_every_pitch():
    pitches = np.random.default_rng(0).integers(-2, 3, 200)
    frames = np.array([np.roll(comb(8, 15, 19), pitch) for pitch in pitches])
    model = learn.ShiftInvariantPLCA(1, states=1, shift=4).fit([frames])
    assert falls(model.costs_)
    assert max(best_cosines(np.roll(comb(8, 15, 19), k)[None], model.atoms_[0]) for k in range(-2, 3)) > 0.99
    assert np.ptp(model.activations(frames)[:, 0, 0].argmax(axis=1) - pitches) == 0


def test_temporally_constrained_plca_learns_the_order_of_states():
    states = np.tile(np.repeat([0, 1, 2], 5), 20)
    spectra = np.array([comb(3, 7), comb(12, 17), comb(22, 24, 27)])
    pitches = np.repeat(np.random.default_rng(0).integers(0, 2, 20), 15)
    frames = np.array([np.roll(spectra[state], pitch) for state, pitch in zip(states, pitches, strict=True)]) + 1e-3
    model = learn.ShiftInvariantPLCA(1, states=3, shift=1).fit(np.split(frames, 4))
    found = model.activations(frames)[:, 0].sum(axis=2).argmax(axis=1)
    assert adjusted_rand_score(states, found) == 1
    order = found[[0, 5, 10]]
    cycle = 0.8 * np.eye(3) + 0.2 * np.roll(np.eye(3), 1, axis=1)
    np.testing.assert_allclose(model.transitions_[0][np.ix_(order, order)], cycle, atol=0.05)


def test_state_posteriors_equal_a_sum_over_all_paths():
    random = np.random.default_rng(0)
    evidence, transitions = random.random((5, 1, 3)), random.dirichlet(np.ones(3), size=(1, 3))
    posterior, moves = np.zeros((5, 3)), np.zeros((3, 3))
    for path in map(np.array, itertools.product(range(3), repeat=5)):
        weight = evidence[np.arange(5), 0, path].prod() * transitions[0, path[:-1], path[1:]].prod()
        posterior[np.arange(5), path] += weight
        np.add.at(moves, (path[:-1], path[1:]), weight)
    found, found_moves = state_posteriors(evidence, transitions, np.arange(5) == 0, np.ones((5, 1)))
    np.testing.assert_allclose(found[:, 0], posterior / posterior[0].sum())
    np.testing.assert_allclose(found_moves[0], moves / posterior[0].sum())


def two_sources():
    _, atoms, activations = low_rank()
    labels = np.array(["low", "high"])[np.arange(300) % 2]
    own = np.equal.outer(np.arange(300) % 2, [0, 0, 1, 1])
    return ((activations + 0.02) * own) @ atoms, labels, atoms


def test_each_class_gets_its_own_atoms():
    frames, labels, atoms = two_sources()
    model = learn.ClassNMF(2, group_sparsity=0.1).fit(frames, labels)
    assert best_cosines(atoms[:2], model.atoms_[model.atom_classes_ == "low"]).min() > 0.98
    assert best_cosines(atoms[2:], model.atoms_[model.atom_classes_ == "high"]).min() > 0.98
    assert (model.classes_[model.class_activity(frames).argmax(axis=1)] == labels).all()
    assert falls(model.costs_)


def test_coupled_nmf_detects_overlapping_events():
    _, atoms, _ = low_rank()
    active = np.random.default_rng(0).random((400, 4)) < 0.4
    frames = active @ atoms
    model = learn.CoupledNMF(4, weight=0.3).fit(frames[:300], active[:300])
    assert ((model.class_activity(frames[300:]) > 2) == active[300:]).all()
    assert falls(model.costs_)
    frames, labels, _ = two_sources()
    model.fit(frames, labels)
    assert (model.classes_[model.class_activity(frames).argmax(axis=1)] == labels).all()


def test_the_task_moves_atoms_to_a_quiet_cue_that_plain_nmf_ignores():
    frames, _, _ = low_rank(count=600, rank=6)
    labels = np.arange(600) % 2
    frames[:, 11] += 0.25 * labels
    plain, driven = (learn.TaskDrivenNMF(4, epochs=epochs).fit(frames[:400], labels[:400]) for epochs in (0, 20))
    assert driven.score(frames[400:], labels[400:]) > plain.score(frames[400:], labels[400:]) + 0.2
    assert falls(driven.costs_)


def test_the_atoms_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    frames, atoms, slope, move = random.random((9, 6)), random.random((3, 6)), *random.normal(size=(2, 9, 6))

    def activations(atoms):
        return np.array([nnls(atoms.T, frame)[0] for frame in frames])

    change = np.sum(slope[:, :3] * (activations(atoms + 1e-7 * move[:3]) - activations(atoms))) / 1e-7
    gradient = atom_gradient(frames, activations(atoms), atoms, slope[:, :3], damping=0)
    assert np.sum(gradient * move[:3]) == pytest.approx(change, rel=1e-4)


def test_spherical_k_means_clusters_by_direction_whatever_the_length():
    random = np.random.default_rng(0)
    directions, labels = random.normal(size=(5, 20)), np.arange(300) % 5
    rows = (directions[labels] + 0.3 * random.normal(size=(300, 20))) * np.exp(2 * random.normal(size=(300, 1)))
    model = learn.SphericalKMeans(5).fit(rows)
    assert adjusted_rand_score(labels, model.predict(rows)) == 1
    assert best_cosines(directions, model.atoms_).min() > 0.99
    assert falls(model.costs_)


def test_a_bag_of_features_counts_the_planted_words():
    random = np.random.default_rng(0)
    words, counts = 10 * np.eye(3), random.integers(1, 20, size=(8, 3))
    clips = [np.repeat(words, each, axis=0) + random.normal(size=(each.sum(), 3)) for each in counts]
    model = learn.BagOfFeatures(3).fit(clips)
    shares = model.transform(clips)[:, model.atoms_.argmax(axis=0)]
    np.testing.assert_allclose(shares, counts / counts.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("precision", ["f4", "f8"])
@pytest.mark.parametrize("learner", [learn.SphericalKMeans(8), learn.BagOfFeatures(8)], ids=repr)
def test_repeated_rows_give_one_atom_each(learner, precision):
    distinct = np.random.default_rng(0).normal(size=(3, 20)).astype(precision)
    atoms = learner.fit(np.tile(distinct, (50, 1))).atoms_
    assert len(atoms) == 3
    assert best_cosines(distinct, atoms).min() > 0.9999


def test_sparse_coding_recovers_signed_atoms_and_solves_the_lasso():
    random = np.random.default_rng(0)
    atoms = random.normal(size=(8, 16))
    rows = (random.normal(size=(2000, 8)) * (random.random((2000, 8)) < 0.2)) @ atoms
    model = learn.SparseCoding(12, epochs=15).fit(rows)
    assert best_cosines(atoms, np.concatenate([model.atoms_, -model.atoms_])).min() > 0.98
    exact = sparse_encode(rows[:50], model.atoms_, alpha=model.level_)
    np.testing.assert_allclose(model.transform(rows[:50]) @ model.atoms_, exact @ model.atoms_, atol=0.01)


def test_sparse_coding_learns_about_as_well_as_scikit_learn():
    random = np.random.default_rng(0)
    rows = (random.laplace(size=(1500, 20)) * (random.random((1500, 20)) < 0.2)) @ random.normal(size=(20, 12))
    rows /= np.sqrt(np.mean(rows**2))
    theirs = MiniBatchDictionaryLearning(20, max_iter=3, fit_algorithm="cd", tol=0, random_state=0).fit(rows)

    def cost(atoms):
        activations = lasso(rows, atoms, 1)
        return np.sum((rows - activations @ atoms) ** 2) / 2 + np.abs(activations).sum()

    assert cost(learn.SparseCoding(20).fit(rows).atoms_) < 1.03 * cost(theirs.components_)


def shifted_clips():
    """Frames from two far-apart components, which two hidden factors move from clip to clip."""
    random = np.random.default_rng(0)
    factors, moves = random.normal(size=(80, 2)), 0.7 * random.normal(size=(2, 2, 4))
    centres = np.array([[8.0] * 4, [-8.0] * 4]) + np.tensordot(factors, moves, 1)
    return [np.repeat(each, 50, axis=0) + random.normal(size=(100, 4)) for each in centres], centres, factors


def test_a_supervector_is_the_shift_of_each_mean():
    clips, centres, _ = shifted_clips()
    model = learn.Supervectors(2, relevance=50).fit(clips)
    order = np.argsort(-model.mixture_.means_[:, 0])
    moves = model.transform(clips).reshape(80, 2, 4) * np.sqrt(2 * model.mixture_.covariances_) * model.spread_
    np.testing.assert_allclose(moves[:, order], (centres - centres.mean(axis=0)) / 2, atol=0.3)


def test_i_vectors_recover_the_hidden_factors():
    clips, _, factors = shifted_clips()
    model = learn.IVectors(2, components=2).fit(clips)
    unexplained = np.linalg.lstsq(model.transform(clips), factors - factors.mean(axis=0))[1]
    assert (unexplained / 80 < 0.03).all()
    assert falls(model.costs_)


def test_pooling_summarises_each_clip_and_keeps_names():
    clips = [np.array([[0.0, 1], [2, 1]]), np.array([[4.0, 5]])]
    model = learn.Pooled(StandardScaler(with_mean=False, with_std=False), measures=("mean", "max")).fit(clips)
    assert model.transform(clips).tolist() == [[1, 1, 2, 1], [4, 5, 4, 5]]
    assert model.get_feature_names_out(["a", "b"]).tolist() == ["a_mean", "b_mean", "a_max", "b_max"]
    assert model.set_params(context=2, measures=["mean"]).fit_transform(clips).tolist() == [[0, 1, 2, 1], [4, 5, 4, 5]]


def test_pooling_gives_each_sampled_frame_its_own_clips_label():
    frames, labels, _ = two_sources()
    clips = [np.tile(frame, (1 + i % 5, 1)) for i, frame in enumerate(frames)]
    features = learn.Pooled(learn.ClassNMF(2), max_frames=200).fit_transform(clips, labels)
    assert LogisticRegression(C=1e4).fit(features, labels).score(features, labels) == 1


@pytest.mark.parametrize(
    ("estimator", "values", "cause"),
    [
        (learn.NMF(), -np.ones((3, 3)), "not decibels"),
        (learn.NMF(), [np.ones((3, 3))], "wrap it in Pooled"),
        (learn.NMF(fixed=np.ones((2, 5))), np.ones((3, 3)), "each fixed atom must have the shape"),
        (learn.NMF(group_sparsity=1), np.ones((3, 3)), "needs groups"),
        (learn.BagOfFeatures(), [np.ones((3, 3)), np.ones((3, 4))], "the same columns"),
        (learn.ClassNMF(), np.ones((3, 3)), "one class"),
    ],
)
def test_a_misuse_is_named(estimator, values, cause):
    with pytest.raises(SoundalikeError, match=cause):
        estimator.fit(values, [0, 0, 0])
