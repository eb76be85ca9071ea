from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import kl_div
from sounds import RATE, noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.dsp import nmf
from soundalike.similarity import as_method


def direct_update(V, W, H, penalty):
    H = H * (W.T @ (V / (W @ H))) / (W.T @ np.ones_like(V) + penalty)
    A, B = (V / (W @ H)) @ H.T, np.ones_like(V) @ H.T
    W = W * (A + W * (B * W).sum(axis=0)) / (B + W * (A * W).sum(axis=0))
    return W / np.linalg.norm(W, axis=0), H


def problem(count=700, bins=400, rank=6):
    return np.random.default_rng(1).gamma(1.0, size=(count, bins)).astype("f4"), *nmf.random_start(count, bins, rank, 0)


@pytest.mark.parametrize("sparsity", [0, 0.99])
def test_updates_match_the_direct_formula_and_lower_the_cost(sparsity):
    frames, activations, atoms = problem()
    W, H, costs = atoms.T.astype(float), activations.T.astype(float), []
    for _ in islice(nmf.sparse_kl_updates(frames, activations, atoms, sparsity), 8):
        W, H = direct_update(frames.T.astype(float), W, H, sparsity)
        costs.append(kl_div(frames.T, W @ H).sum() + sparsity * H.sum())
    np.testing.assert_allclose(atoms, W.T, rtol=1e-3)
    np.testing.assert_allclose(activations, H.T, rtol=1e-3)
    assert np.all(np.diff(costs) < 0)


def test_hoyer_sparseness_of_known_vectors():
    columns = np.array([[1, 1, 1, 1], [0, 3, 0, 0], [1, 1, 0, 0]], float).T
    np.testing.assert_allclose(nmf.hoyer_sparseness(columns), [0, 1, 2 - np.sqrt(2)], atol=1e-12)


def test_the_sparsest_atom_is_the_short_event():
    samples = tone(500, 5) + noise(5, amplitude=0.001)
    samples[RATE : RATE + 4410] += tone(3000, 0.2)
    node = F.atoms(rank=2, keep=1, iterations=50, description="spectra")
    atom = sa.extract(samples, node, rate=RATE).values[0, 1:]
    assert atom[round(3000 / RATE * 1024)] > 0.3  # it holds the steady tone too


def test_level_does_not_change_the_atoms():
    loud, quiet = (sa.extract(noise(2, amplitude=level), F.atoms(), rate=RATE).values for level in (0.5, 0.5 / 1024))
    np.testing.assert_allclose(loud, quiet, atol=1e-3)


def test_a_short_clip_has_fewer_live_atoms_than_frames():
    rows = sa.extract(noise(0.1), F.atoms(), rate=RATE).values
    assert rows[:, 0].tolist() == [1] * 4 + [0] * 6
    assert np.isfinite(rows).all()


def test_distance_is_equation_8_averaged_over_live_atoms():
    clips = [noise(1), noise(0.1, seed=1), tone(900) + noise(1, seed=2), tone(4000, 0.2)]
    signatures = np.array([sa.extract(clip, F.atoms(), rate=RATE).values for clip in clips])
    live = [rows[rows[:, 0] > 0, 1:] for rows in signatures]
    expected = np.array([[cdist(a, b).min(axis=1).mean() for b in live] for a in live])
    for text, wanted in [("nmf", expected), ("nmf(symmetric=True)", (expected + expected.T) / 2)]:
        space = as_method(text).space(signatures, np.arange(4))
        np.testing.assert_allclose(space.distances(signatures), wanted, atol=0.01)
