"""Kernel ridge regression over several views of each row. Applying a fitted one needs only NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from soundalike.arrays import Array

RIDGES = (0.03, 1.0)
"""Each kernel is fitted with both, and held-out groups decide the blend. Few or noisy columns need the second."""

SHARPNESS = 0.6
"""A kernel is exp(SHARPNESS x (cosine - 1)), which is a Gaussian on the unit sphere."""

BATCH = 512

FUSIONS = ("late", "early")


@dataclass(frozen=True)
class KernelMachine:
    """Compares rows with `anchors`, in each view by the cosine of its scaled columns, and sums their `votes`."""

    centre: Array
    spread: Array
    views: Array
    """(views, columns): each column's weight in each view."""
    anchors: Array
    """(anchors, columns), unscaled."""
    mixtures: Array
    """(kernels, views): each view's share in each kernel."""
    votes: Array
    """(kernels, anchors, classes)."""

    def embed(self, rows: Array) -> list[Array]:
        """Unit vectors for each view."""
        scaled = np.arcsinh((rows - self.centre) / self.spread)
        embedded = []
        for weights in self.views:
            used = np.flatnonzero(weights)
            # The constant keeps a row's length in play where there are too few columns for its direction to say all.
            vectors = np.full((len(rows), len(used) + 1), 2 / len(used) ** 0.5, scaled.dtype)
            vectors[:, :-1] = scaled[:, used] * weights[used]
            embedded.append(vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None])
        return embedded

    @cached_property
    def _embedded(self) -> list[Array]:
        return self.embed(self.anchors)

    def cosines(self, rows: Array) -> Array:
        """(views, rows, anchors)."""
        cosines = np.empty((len(self.views), len(rows), len(self.anchors)), np.result_type(rows, self.anchors, "f4"))
        for own, anchors, view in zip(self.embed(rows), self._embedded, cosines, strict=True):
            np.matmul(own, anchors.T, out=view)
        return cosines

    def kernels(self, rows: Array) -> Iterator[Array]:
        """(kernels, some rows, anchors), for a batch of rows at a time."""
        for start in range(0, len(rows), BATCH):
            yield kernel(self.cosines(rows[start : start + BATCH]), self.mixtures)

    def scores(self, items: Array) -> Array:
        """(kernels, items, classes) for (items, frames, columns): the mean of each item's frames' scores."""
        batches = [each @ self.votes for each in self.kernels(items.reshape(-1, items.shape[2]))]
        scores = np.concatenate([self.votes[:, :0], *batches], axis=1)
        return np.asarray(scores.reshape(len(scores), *items.shape[:2], scores.shape[2]).mean(axis=2))


def kernel(cosines: Array, mixtures: Array) -> Array:
    exponents = np.tensordot(mixtures, cosines, 1)
    exponents -= 1
    exponents *= SHARPNESS
    return np.asarray(np.exp(exponents, dtype=np.float64))


def fit_exactly(gram: Array, targets: Array, groups: Array, ridge: float) -> tuple[Array, Array]:
    """Each row's votes, and the scores that it would get if its whole group were left out, in closed form."""
    from scipy.linalg import cholesky, lapack

    lower, _ = lapack.dpotri(cholesky(gram + ridge * np.eye(len(gram)), lower=True, check_finite=False), lower=True)
    inverse = lower + np.tril(lower, -1).T
    votes = inverse @ targets
    residuals = np.empty_like(votes)
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)[np.sort(groups)]
    for size in np.unique(sizes):
        members = order[sizes == size].reshape(-1, size)
        residuals[members] = np.linalg.solve(inverse[members[:, :, None], members[:, None]], votes[members])
    return votes, targets - residuals


def fit_through_anchors(machine: KernelMachine, parts: list[tuple[Array, Array]]) -> Iterator[Array]:
    """The anchors' votes, (ridges, kernels, anchors, classes), after each further part of (rows, targets).

    Memory does not grow with the rows.
    """
    from scipy.linalg import cho_factor, cho_solve

    penalties = np.concatenate(list(machine.kernels(machine.anchors)), axis=1) + 0.01 * np.eye(len(machine.anchors))
    normals, moments = np.zeros_like(penalties), np.zeros((*penalties.shape[:2], parts[0][1].shape[1]))
    for rows, targets in parts:
        for number, kernels in enumerate(machine.kernels(rows)):
            moments += kernels.mT @ targets[number * BATCH : (number + 1) * BATCH]
            for normal, each in zip(normals, kernels, strict=True):
                normal += each.T @ each  # one at a time, NumPy sees the symmetry and does half the work
        systems = list(zip(normals, penalties, moments, strict=True))
        yield np.array([[cho_solve(cho_factor(a + ridge * b), moment) for a, b, moment in systems] for ridge in RIDGES])
