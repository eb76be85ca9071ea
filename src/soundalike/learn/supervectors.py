"""A clip as its departure from a background Gaussian mixture (Serizel et al. 2017, 6.2)."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.learn.base import ClipLearner
from soundalike.learn.preparation import sample_frames, scaling, standardised
from soundalike.parallel import batches


class BackgroundLearner(ClipLearner):
    """`mixture_` is diagonal and fitted to standardised frames. Few frames give it fewer than `components`."""

    def _fit_background(self, X: Any) -> list[Array]:
        self._require_counts("components", "max_frames")
        clips, seed = self._clips(X, reset=True), self._seed()
        frames, _ = sample_frames(clips, self.max_frames, seed)
        require(len(frames) > 1, f"{type(self).__name__} needs two frames or more, but was given 1 sample")
        self.mean_, self.spread_ = scaling(frames)
        self.mixture_ = GaussianMixture(
            min(self.components, len(frames) // 2), covariance_type="diag", reg_covar=0.01, tol=0.01, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # any near fit will serve
            self.mixture_.fit(standardised(frames.astype(np.float64), self.mean_, self.spread_))
        return clips

    def _statistics(self, clips: list[Array]) -> tuple[Array, Array]:
        """For each clip and component: its frames, and the sum of their offsets in standard deviations."""
        counts, sums = [], []
        for clip in clips:
            frames = standardised(clip.astype(np.float64), self.mean_, self.spread_)
            shares = self.mixture_.predict_proba(frames)
            counts.append(shares.sum(axis=0))
            sums.append(shares.T @ frames - counts[-1][:, None] * self.mixture_.means_)
        return np.array(counts), np.array(sums) / np.sqrt(self.mixture_.covariances_)


class Supervectors(BackgroundLearner):
    """How far each mean moves when the background is adapted to a clip; `relevance` frames move it half way.

    The scale makes Euclidean distance bound the KL divergence between adapted mixtures (Campbell et al. 2006).
    """

    def __init__(
        self, components: int = 16, *, relevance: float = 16.0, max_frames: int = 20_000, random_state: Any = 0
    ) -> None:
        self.components, self.relevance = components, relevance
        self.max_frames, self.random_state = max_frames, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        require(0 < self.relevance < np.inf, f"Supervectors: relevance must be above 0, not {self.relevance}")
        self._fit_background(X)
        self._n_features_out = self.mixture_.means_.size
        return self

    def transform(self, X: Any) -> Array:
        clips = self._clips(X)
        counts, sums = self._statistics(clips)
        moves = sums * (np.sqrt(self.mixture_.weights_) / (counts + self.relevance))[..., None]
        return np.asarray(moves.reshape(len(clips), -1), dtype=clips[0].dtype)


class IVectors(BackgroundLearner):
    """The `rank` hidden factors that best explain how a clip moves all the means (Dehak et al. 2011).

    `variability_` is (components, columns, rank). `costs_`, the negative log-likelihood per frame, never rises.
    """

    def __init__(
        self,
        rank: int = 32,
        *,
        components: int = 16,
        iterations: int = 10,
        max_frames: int = 20_000,
        random_state: Any = 0,
    ) -> None:
        self.rank, self.components, self.iterations = rank, components, iterations
        self.max_frames, self.random_state = max_frames, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self._require_counts("rank", "iterations")
        counts, sums = self._statistics(self._fit_background(X))
        self.variability_ = 0.1 * np.random.default_rng(self._seed()).standard_normal((*sums.shape[1:], self.rank))
        self.costs_ = np.array([self._improve(counts, sums) / counts.sum() for _ in range(self.iterations)])
        self._n_features_out = self.rank
        return self

    def transform(self, X: Any) -> Array:
        clips = self._clips(X)
        factors = [self._posterior(*self._statistics(clips[some]))[0] for some in self._batches(len(clips))]
        return np.concatenate(factors, dtype=clips[0].dtype)

    def _batches(self, clips: int) -> list[slice]:
        return batches(clips, 2**22 // self.rank**2)

    def _posterior(self, counts: Array, sums: Array) -> tuple[Array, Array, float]:
        """The factors' means and covariances, and the negative log-likelihood up to a constant."""
        precisions = np.eye(self.rank) + np.tensordot(counts, self.variability_.mT @ self.variability_, 1)
        evidence, covariances = np.tensordot(sums, self.variability_, 2), np.linalg.inv(precisions)
        means = np.vecdot(covariances, evidence[:, None])
        return means, covariances, float(np.linalg.slogdet(precisions)[1].sum() - np.sum(means * evidence)) / 2

    def _improve(self, counts: Array, sums: Array) -> float:
        """One round of expectation-maximisation. Gives the cost before it."""
        cost, overall = 0.0, np.zeros((self.rank, self.rank))
        squares = np.tile(1e-9 * np.eye(self.rank), (counts.shape[1], 1, 1))  # a component may have no frames
        products = np.zeros_like(self.variability_)
        for some in self._batches(len(counts)):
            means, covariances, part = self._posterior(counts[some], sums[some])
            moments = covariances + means[:, :, None] * means[:, None, :]
            squares += np.tensordot(counts[some], moments, (0, 0))
            products += np.tensordot(sums[some], means, (0, 0))
            cost, overall = cost + part, overall + moments.mean(axis=0) * len(means) / len(counts)
        # Folding the factors' own covariance into the matrix keeps them standard, and converges far sooner.
        self.variability_ = np.linalg.solve(squares, products.mT).mT @ np.linalg.cholesky(overall)
        return cost
