"""Dictionaries by clustering and by sparse coding (Serizel et al. 2017, 4.3)."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array
from sklearn.preprocessing import normalize

from soundalike.arrays import Array
from soundalike.dsp.clustering import nearest_centres, spread_out
from soundalike.errors import require
from soundalike.learn.base import ClipLearner, Learner
from soundalike.learn.preparation import sample_frames, scaling, standardised
from soundalike.learn.solvers.lasso import lasso, learn_atoms


class SphericalKMeans(Learner):
    """k-means by cosine, with `atoms_` of unit length. The features are a row's projections on them.

    Whiten the rows first, with `PCA(whiten=True)`. Fewer distinct rows than `rank` give fewer atoms.
    """

    def __init__(self, rank: int = 64, *, iterations: int = 30, random_state: Any = 0) -> None:
        self.rank, self.iterations, self.random_state = rank, iterations, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._require_counts("rank", "iterations")
        rows = normalize(self._rows(X, reset=True))
        atoms = spread_out(rows, self.rank, self._seed())
        costs: list[float] = []
        everyone, ones = np.arange(len(rows)), np.ones(len(rows), rows.dtype)
        while len(costs) < self.iterations and (len(costs) < 2 or costs[-1] < costs[-2]):
            cosines = rows @ atoms.T
            nearest = cosines.argmax(axis=1)
            costs.append(1 - cosines[everyone, nearest].mean(dtype=np.float64))
            sums = csc_array((ones, nearest, np.arange(len(rows) + 1)), shape=(len(atoms), len(rows))) @ rows
            lengths = np.linalg.norm(sums, axis=1, keepdims=True)
            np.divide(sums, lengths, out=atoms, where=lengths > 0)
        self.atoms_, self.costs_, self._n_features_out = atoms, np.array(costs), len(atoms)
        return self

    def transform(self, X: Any) -> Array:
        rows = self._rows(X)
        return np.asarray(rows @ self.atoms_.T, dtype=rows.dtype)

    def predict(self, X: Any) -> Array:
        """Each row's nearest atom."""
        return np.asarray(np.argmax(self.transform(X), axis=1))


class BagOfFeatures(ClipLearner):
    """The share of a clip's frames that lie nearest to each of `rank` k-means centres of standardised frames.

    `atoms_` holds the centres in the frames' own units. Fewer distinct frames than `rank` give fewer.
    """

    def __init__(self, rank: int = 128, *, max_frames: int = 20_000, random_state: Any = 0) -> None:
        self.rank, self.max_frames, self.random_state = rank, max_frames, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        from sklearn.cluster import KMeans

        self._require_counts("rank", "max_frames")
        seed = self._seed()
        frames, _ = sample_frames(self._clips(X, reset=True), self.max_frames, seed)
        self.mean_, self.spread_ = scaling(frames)
        frames = standardised(frames, self.mean_, self.spread_)
        first = spread_out(frames, self.rank, seed)
        self.atoms_ = (
            KMeans(len(first), init=first, max_iter=50).fit(frames).cluster_centers_ * self.spread_ + self.mean_
        )
        self._n_features_out = len(self.atoms_)
        return self

    def transform(self, X: Any) -> Array:
        clips = self._clips(X)
        centres = standardised(self.atoms_, self.mean_, self.spread_)
        centres = centres.astype(clips[0].dtype)
        words = (nearest_centres(standardised(clip, self.mean_, self.spread_), centres) for clip in clips)
        return np.array([np.bincount(each, minlength=len(centres)) / len(each) for each in words], clips[0].dtype)


class SparseCoding(Learner):
    """Signed `atoms_` of which few explain each row: the lasso, with penalty `sparsity`.

    The rows count as having a mean square of 1. Pool `abs` of the activations, or their "std" and "max".
    """

    def __init__(self, rank: int = 64, *, sparsity: float = 1.0, epochs: int = 3, random_state: Any = 0) -> None:
        self.rank, self.sparsity, self.epochs, self.random_state = rank, sparsity, epochs, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._require_counts("rank", "epochs")
        require(0 < self.sparsity < np.inf, f"SparseCoding: sparsity must be above 0, not {self.sparsity}")
        rows = self._rows(X, reset=True)
        self.level_ = float(np.sqrt(np.square(rows, dtype=np.float64).mean())) or 1.0
        self.atoms_ = learn_atoms(rows / self.level_, self.rank, self.sparsity, self.epochs, self._seed())
        self._n_features_out = self.rank
        return self

    def transform(self, X: Any) -> Array:
        rows = self._rows(X)
        return lasso(rows / self.level_, self.atoms_.astype(rows.dtype), self.sparsity) * self.level_
