"""Multiple kernel learning (Serizel et al. 2017, 5.4.2)."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.learn.preparation import standardised
from soundalike.learn.selection import Selector

KERNEL_LIMIT = 2**29
"""Values in all the kernels together (2 GiB): 20 groups of 5,000 rows."""

NEGLIGIBLE = 0.01
"""A kernel with less than this share of the largest weight is dropped."""


class MultipleKernelSVM(ClassifierMixin, Selector):  # type: ignore[misc]
    """An SVM on a learnt sum of Gaussian kernels, one for each of the `groups` or else each column (Xu et al. 2010).

    `group_weights_` follows `groups_` and has a `norm` of 1. A norm of 1 drops groups, and 2 keeps them all.
    `costs_`, the SVM's objective, falls at each iteration.
    """

    def __init__(
        self, *, groups: Sequence[Any] | None = None, C: float = 10.0, norm: float = 1.0, iterations: int = 30
    ) -> None:
        self.groups, self.C, self.norm, self.iterations = groups, C, norm, iterations

    def fit(self, X: Any, y: Any) -> Self:
        self._require_counts("iterations")
        require(1 <= self.norm < np.inf, f"MultipleKernelSVM: norm must be 1 or more, not {self.norm}")
        self.rows_, numbers = self._standardised(X, y)
        self.column_groups_, count = self._group_numbers(), len(self.groups_)
        require(
            count * len(numbers) ** 2 <= KERNEL_LIMIT,
            f"{count:,} kernels of {len(numbers):,} rows would take over 2 GiB; give fewer groups or rows",
        )
        kernels = np.empty((count, len(numbers), len(numbers)), np.float32)
        for group in range(count):
            kernels[group] = self._kernel(self.rows_, group)
        weights, costs = np.full(count, count ** (-1 / self.norm)), []
        for _ in range(self.iterations):
            svm = self._machine(kernels, weights, numbers)
            margins = np.maximum(kernels.reshape(count, -1) @ _dual_products(svm, len(numbers)).ravel(), 1e-12)
            costs.append(np.abs(svm.dual_coef_).sum() - weights @ margins / 2)
            weights = (weights**2 * margins) ** (1 / (self.norm + 1))
            weights /= np.linalg.norm(weights, self.norm)
        weights *= weights >= NEGLIGIBLE * weights.max()
        self.group_weights_, self.costs_ = weights / np.linalg.norm(weights, self.norm), np.array(costs)
        self.svm_ = self._machine(kernels, self.group_weights_, numbers)
        self.feature_importances_ = (self.group_weights_ / np.bincount(self.column_groups_))[self.column_groups_]
        self.support_ = self.feature_importances_ > 0
        return self

    def decision_function(self, X: Any) -> Array:
        kernel = self._combined(X)
        return np.asarray(self.svm_.decision_function(kernel))

    def predict(self, X: Any) -> Array:
        kernel = self._combined(X)
        return np.asarray(self.classes_[self.svm_.predict(kernel)])

    def _machine(self, kernels: Array, weights: Array, numbers: Array) -> Any:
        combined = np.tensordot(weights.astype(np.float32), kernels, 1)
        with config_context(assume_finite=True):
            return SVC(C=self.C, kernel="precomputed", break_ties=True).fit(combined, numbers)

    def _kernel(self, rows: Array, group: int) -> Array:
        own = self.column_groups_ == group
        left, right = (each[:, own] / np.sqrt(own.sum()) for each in (rows, self.rows_))
        # -|a - b|^2 / 2 is one product of [a, -|a|^2 / 2, 1] with [b, 1, -|b|^2 / 2].
        left = np.column_stack([left, np.vecdot(left, left) / -2, np.ones(len(left))])
        right = np.column_stack([right, np.ones(len(right)), np.vecdot(right, right) / -2])
        # The floor keeps denormal numbers, which are slow, out of later products.
        return np.asarray(np.exp((left @ right.T).astype(np.float32).clip(-40, 0)))

    def _combined(self, X: Any) -> Array:
        rows = standardised(self._rows(X).astype(np.float64), self.mean_, self.spread_)
        return np.asarray(
            sum(self.group_weights_[g] * self._kernel(rows, g) for g in np.flatnonzero(self.group_weights_).tolist())
        )


def _dual_products(svm: Any, count: int) -> Array:
    """The sum, over the machines for each two classes, of the outer product of their dual coefficients."""
    classes = len(svm.n_support_)
    pairs = np.zeros((classes, classes), int)
    pairs[np.triu_indices(classes, 1)] = np.arange(classes * (classes - 1) // 2)
    # Row i of `dual_coef_` sets each vector against the i-th of the classes that are not its own.
    own, rank = np.repeat(np.arange(classes), svm.n_support_), np.arange(classes - 1)[:, None]
    duals = np.zeros((pairs.max() + 1, count), np.float32)
    duals[(pairs + pairs.T)[own, rank + (rank >= own)], svm.support_] = svm.dual_coef_
    return np.asarray(duals.T @ duals.copy())  # the general product is quicker than the symmetric one
