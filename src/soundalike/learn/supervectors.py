"""A clip as its departure from a background Gaussian mixture (Serizel et al. 2017, 6.2)."""

from typing import Any, Self

import numpy as np
from sklearn.mixture import GaussianMixture

from soundalike.arrays import Array
from soundalike.dsp.mixture_fit import ITERATIONS, MixtureFit, expected_shares, fit_mixture
from soundalike.dsp.mixtures import log_density_coefficients, moments_of, unpack
from soundalike.errors import require
from soundalike.learn.base import ClipLearner
from soundalike.learn.preparation import sample_frames, scaling, standardised
from soundalike.parallel import batches

VARIANCE_FLOOR = 0.01
TOLERANCE = 0.01


class BackgroundLearner(ClipLearner):
    """`mixture_` is diagonal and fitted to standardised frames. Few frames give it fewer than `components`."""

    def _fit_background(self, X: Any) -> list[Array]:
        self._require_counts("components", "max_frames")
        clips, seed = self._clips(X, reset=True), self._seed()
        frames, _ = sample_frames(clips, self.max_frames, seed)
        require(len(frames) > 1, f"{type(self).__name__} needs two frames or more, but was given 1 sample")
        self.mean_, self.spread_ = scaling(frames)
        rows = standardised(frames.astype(np.float64), self.mean_, self.spread_)
        count = min(self.components, len(rows) // 2)
        fit = fit_mixture(rows, count, variance_floor=VARIANCE_FLOOR, tolerance=TOLERANCE, seed=seed)
        self.mixture_ = _as_estimator(fit, seed)
        return clips

    def _statistics(self, clips: list[Array]) -> tuple[Array, Array]:
        """For each clip and component: its frames, and the sum of their offsets in standard deviations."""
        means, variances = self.mixture_.means_, self.mixture_.covariances_
        coefficients = log_density_coefficients(np.column_stack([self.mixture_.weights_, means, variances]))
        sums = np.zeros((len(clips), len(means), means.shape[1] + 1))
        for total, clip in zip(sums, clips, strict=True):
            for some in batches(len(clip), 2**16 // clip.shape[1]):
                moments = moments_of(standardised(clip[some].astype(np.float64), self.mean_, self.spread_))
                total += expected_shares(coefficients, moments)[0] @ moments[clip.shape[1] :].T
        return sums[..., -1], (sums[..., :-1] - sums[..., -1:] * means) / np.sqrt(variances)


def _as_estimator(fit: MixtureFit, seed: int) -> Any:
    """The `GaussianMixture` that scikit-learn would have fitted, for users to score and sample from."""
    model = GaussianMixture(
        len(fit.mixture), covariance_type="diag", reg_covar=VARIANCE_FLOOR, tol=TOLERANCE, random_state=seed
    )
    model.weights_, model.means_, model.covariances_ = (each.copy() for each in unpack(fit.mixture))
    model.precisions_, model.precisions_cholesky_ = 1 / model.covariances_, model.covariances_**-0.5
    model.lower_bounds_, model.lower_bound_, model.n_iter_ = fit.likelihoods, fit.likelihoods[-1], len(fit.likelihoods)
    model.converged_, model.n_features_in_ = model.n_iter_ < ITERATIONS, model.means_.shape[1]
    return model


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
        factors = []
        for some in self._batches(len(clips)):
            precisions, evidence = self._posterior(*self._statistics(clips[some]))
            factors.append(np.linalg.solve(precisions, evidence[..., None])[..., 0])
        return np.concatenate(factors, dtype=clips[0].dtype)

    def _batches(self, clips: int) -> list[slice]:
        return batches(clips, 2**22 // self.rank**2)

    def _posterior(self, counts: Array, sums: Array) -> tuple[Array, Array]:
        """The precision matrix of each clip's factors, and their mean times that."""
        # The general product is quicker than the symmetric one.
        squares = (self.variability_.mT @ self.variability_.copy()).reshape(counts.shape[1], -1)
        precisions = np.eye(self.rank) + (counts @ squares).reshape(-1, self.rank, self.rank)
        return precisions, sums.reshape(len(sums), -1) @ self.variability_.reshape(-1, self.rank)

    def _improve(self, counts: Array, sums: Array) -> float:
        """One round of expectation-maximisation. Gives the negative log-likelihood before it, up to a constant."""
        cost, overall = 0.0, np.zeros((self.rank, self.rank))
        squares = np.tile(1e-9 * np.eye(self.rank), (counts.shape[1], 1, 1))  # a component may have no frames
        products = np.zeros_like(self.variability_)
        for some in self._batches(len(counts)):
            precisions, evidence = self._posterior(counts[some], sums[some])
            covariances = np.linalg.inv(precisions)
            means = np.vecdot(covariances, evidence[:, None])
            cost += float(np.linalg.slogdet(precisions)[1].sum() - np.sum(means * evidence)) / 2
            moments = covariances + means[:, :, None] * means[:, None, :]
            squares += np.tensordot(counts[some], moments, (0, 0))
            products += np.tensordot(sums[some], means, (0, 0))
            overall += moments.sum(axis=0) / len(counts)
        # Folding the factors' own covariance into the matrix keeps them standard, and converges far sooner.
        self.variability_ = np.linalg.solve(squares, products.mT).mT @ np.linalg.cholesky(overall)
        return cost
