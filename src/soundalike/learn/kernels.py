"""Multiple kernel learning (Serizel et al. 2017, 5.4.2)."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import iadd
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.learn.preparation import standardised
from soundalike.learn.selection import Selector
from soundalike.parallel import batches

KERNEL_LIMIT = 2**29
"""Values in all the kernels together, whose triangles take 1 GiB: 20 groups of 5,000 rows."""

NEGLIGIBLE = 0.01
"""A kernel with less than this share of the largest weight is dropped."""


class _Triangles:
    """Symmetric matrices, each kept as its lower triangle, since fitting mostly waits for them to be read."""

    def __init__(self, matrices: Iterable[Array], count: int, size: int) -> None:
        self.lower = np.tri(size, dtype=bool)
        self.values = np.fromiter((each[self.lower] for each in matrices), ("f4", (size * (size + 1) // 2,)), count)
        self.diagonals = self.values[:, np.cumsum(np.arange(1, size + 1)) - 1]

    def summed(self, weights: Array) -> Array:
        total = np.empty(self.lower.shape)
        total[self.lower] = total.T[self.lower] = (weights.astype(np.float32) @ self.values).astype(np.float64)
        return total

    def dots(self, symmetric: Array) -> Array:
        """Each matrix times another, summed over all entries."""
        return np.asarray(2 * (self.values @ symmetric[self.lower]) - self.diagonals @ symmetric.diagonal())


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
            f"{count:,} kernels of {len(numbers):,} rows would take over 1 GiB; give fewer groups or rows",
        )
        kernels = _Triangles(self._kernels(self.rows_, np.ones(count)), count, len(numbers))
        weights, costs = np.full(count, count ** (-1 / self.norm)), []
        for _ in range(self.iterations):
            svm = self._machine(kernels, weights, numbers)
            margins = np.maximum(kernels.dots(_dual_products(svm, len(numbers))), 1e-12)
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

    def _machine(self, kernels: _Triangles, weights: Array, numbers: Array) -> Any:
        with config_context(assume_finite=True):
            return SVC(C=self.C, kernel="precomputed", break_ties=True).fit(kernels.summed(weights), numbers)

    def _kernels(self, rows: Array, weights: Array) -> Iterator[Array]:
        """Each group's kernel between `rows` and those that were fitted, times its weight unless that is 0."""
        order, sizes = np.argsort(self.column_groups_, kind="stable"), np.bincount(self.column_groups_)
        starts = np.cumsum(sizes) - sizes

        def augmented(rows: Array, offsets: Array | float) -> Array:
            columns = rows.T[order] / np.sqrt(sizes.repeat(sizes))[:, None]
            halves = offsets - np.add.reduceat(columns**2, starts) / 2
            return np.concatenate([columns, halves, np.ones((1, len(rows)))], dtype=np.float32)

        # log w - |a - b|^2 / 2 is one product of [a, log w - |a|^2 / 2, 1] with [b, 1, -|b|^2 / 2].
        left, right = augmented(rows, np.log(weights.clip(1e-30))[:, None]), augmented(self.rows_, 0)
        for group in np.flatnonzero(weights).tolist():
            own, half = range(starts[group], starts[group] + sizes[group]), len(order) + group
            exponents = left.take([*own, half, -1], axis=0).T @ right.take([*own, -1, half], axis=0)
            # The floor keeps denormal numbers, which are slow, out of later products.
            yield np.exp(exponents.clip(-40, 0, out=exponents), out=exponents)

    def _combined(self, X: Any) -> Array:
        rows = standardised(self._rows(X).astype(np.float64), self.mean_, self.spread_)
        parts = (self._kernels(rows[some], self.group_weights_) for some in batches(len(rows), 256))
        return np.concatenate([reduce(iadd, kernels) for kernels in parts])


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
