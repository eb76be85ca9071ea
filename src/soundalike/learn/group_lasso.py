"""Selection by a sparsity-inducing norm (Serizel et al. 2017, eq. 17)."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.learn.base import Predicting
from soundalike.learn.selection import Selector
from soundalike.learn.solvers.calibration import log_softmax
from soundalike.learn.solvers.lasso import accelerated


class GroupLasso(Predicting, Selector):
    """Logistic regression that drops whole `groups` of columns, such as a feature or a channel, for all classes.

    Without `groups` it is the lasso, on single columns. `sparsity` is the penalty as a share of the least that would
    drop everything. `coef_` applies to standardised columns, and `group_weights_` follows `groups_`.
    """

    def __init__(
        self,
        sparsity: float = 0.1,
        *,
        groups: Sequence[Any] | None = None,
        iterations: int = 2000,
        tolerance: float = 1e-4,
    ) -> None:
        self.sparsity, self.groups, self.iterations, self.tolerance = sparsity, groups, iterations, tolerance

    def fit(self, X: Any, y: Any) -> Self:
        self._require_counts("iterations")
        require(0 < self.sparsity < 1, f"GroupLasso: sparsity must be between 0 and 1, not {self.sparsity}")
        rows, numbers = self._standardised(X, y)
        groups = self._group_numbers()
        sizes, truth = np.bincount(groups), np.equal.outer(numbers, np.arange(len(self.classes_)))
        design = np.column_stack([rows, np.ones(len(rows))])

        def norms(weights: Array) -> Array:
            return np.sqrt(np.bincount(groups, np.vecdot(weights[:-1], weights[:-1])))

        def slope(weights: Array) -> Array:
            scores = (weights.T @ design.T).T  # each class's side by side, where NumPy reduces them quickly
            return np.asarray(design.T @ (np.exp(log_softmax(scores)) - truth) / len(rows))

        def step(weights: Array) -> Array:
            moved = weights - rate * slope(weights)
            moved[:-1] *= np.maximum(0, 1 - rate * penalties / norms(moved).clip(1e-300))[groups, None]
            return np.asarray(moved)

        weights = np.zeros((design.shape[1], len(self.classes_)))
        weights[-1] = np.log(truth.mean(axis=0))
        self.penalty_ = self.sparsity * (norms(slope(weights)) / np.sqrt(sizes)).max()
        penalties, rate = self.penalty_ * np.sqrt(sizes), 2 * len(rows) / np.linalg.norm(design, 2) ** 2
        for done, latest in enumerate(islice(accelerated(step, weights), self.iterations)):
            if done % 10 == 0 and np.abs(step(latest) - latest).max() <= self.tolerance * rate:
                break
        self.coef_, self.intercept_, self.group_weights_ = latest[:-1].T, latest[-1], norms(latest)
        self.feature_importances_ = np.linalg.norm(self.coef_, axis=0)
        self.support_ = self.group_weights_[groups] > 0
        return self

    def _scores(self, X: Any) -> Array:
        rows, weights = self._rows(X), self.coef_ / self.spread_
        return np.asarray((weights @ (rows - self.mean_).T).T + self.intercept_)
