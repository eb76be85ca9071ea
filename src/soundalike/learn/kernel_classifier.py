"""The classifier behind `train`: it weighs its features and calibrates itself on groups that it holds out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length

from soundalike.arrays import Array
from soundalike.errors import require, unknown
from soundalike.learn.base import Checked, Predicting
from soundalike.learn.solvers.calibration import fit_scales
from soundalike.learn.solvers.kernel_ridge import (
    FUSIONS,
    RIDGES,
    KernelMachine,
    fit_exactly,
    fit_through_anchors,
    kernel,
)
from soundalike.similarity.vectors import Scaling


class KernelClassifier(Predicting, Checked):
    """Kernel ridge regression on class indicators, with calibrated probabilities.

    `views` names each column's feature, and `blocks` its kind within that; a block counts as one, however wide.
    Late `fusion` adds the scores of a classifier for each view, by `weights_` that follow `views_` and are learnt
    on held-out groups. Early fusion joins the views, as equals, in one kernel. `X` may be (items, frames, columns),
    whose frames then vote. Past `anchors` rows, only that many are kept in the model, though all are learnt from.
    """

    def __init__(
        self,
        *,
        views: Sequence[Any] | Array | None = None,
        blocks: Sequence[Any] | Array | None = None,
        fusion: str = "late",
        anchors: int = 2000,
    ) -> None:
        self.views, self.blocks, self.fusion, self.anchors = views, blocks, fusion, anchors

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Items of one of the `groups`, such as clips of one recording, are held out together."""
        if self.fusion not in FUSIONS:
            raise unknown("fusion", self.fusion, FUSIONS)
        require(self.anchors >= 2, "KernelClassifier: anchors must be 2 or more")
        items = self._items(X, reset=True)
        truth = self._classes(items, y)
        check_consistent_length(truth, groups)
        groups = _inner_groups(truth, groups)
        rows, frames = items.reshape(-1, items.shape[2]), items.shape[1]
        machine, targets = self._scaled(rows), np.eye(len(self.classes_))[truth.repeat(frames)] - 1 / len(self.classes_)
        if len(rows) <= self.anchors:
            machine, held = replace(machine, anchors=rows), _testable(truth, groups)
            cosines = machine.cosines(rows)
            grams = (kernel(cosines, mixture) for mixture in machine.mixtures)
            fits = [[fit_exactly(gram, targets, groups.repeat(frames), ridge) for ridge in RIDGES] for gram in grams]
            votes, scores = np.array(fits).transpose(2, 1, 0, 3, 4)
            scores = scores.reshape(*votes.shape[:2], len(items), frames, -1).mean(axis=3)[:, :, held]
        else:
            machine = replace(machine, anchors=rows[_balanced(truth.repeat(frames), self.anchors)])
            held = _held_fifth(truth, groups)
            parts = [(rows[part], targets[part]) for part in (~held.repeat(frames), held.repeat(frames))]
            without, votes = fit_through_anchors(machine, parts)
            scores = np.array([replace(machine, votes=each).scores(items[held]) for each in without])
        scales = fit_scales(np.concatenate(list(scores)), truth[held]).reshape(len(RIDGES), -1)
        self.weights_ = scales.sum(axis=0) / scales.sum() @ machine.mixtures
        self.arrays_ = vars(replace(machine, votes=(votes * scales[:, :, None, None]).sum(axis=0)))
        return self

    @property
    def machine_(self) -> KernelMachine:
        """What was learnt, in a form that needs no scikit-learn."""
        return KernelMachine(**self.arrays_)

    def _scores(self, X: Any) -> Array:
        items = self._items(X)
        return np.asarray(self.machine_.scores(items).sum(axis=0))

    def _items(self, X: Any, *, reset: bool = False) -> Array:
        if getattr(X, "ndim", 2) != 3:
            return self._rows(X, reset=reset)[:, None]
        items: Array = check_array(X, allow_nd=True)
        self._rows(items[:, 0], reset=reset)
        return items

    def _scaled(self, rows: Array) -> KernelMachine:
        """A machine that knows only how to scale each view."""
        width = rows.shape[1]
        views, blocks = (np.asarray(each if each is not None else [0] * width) for each in (self.views, self.blocks))
        require(len(views) == len(blocks) == width, f"KernelClassifier: views and blocks must name {width} columns")
        self.views_ = np.unique(views)
        centre, spread, weights = np.zeros(width, "f4"), np.ones(width, "f4"), np.zeros((len(self.views_), width), "f4")
        for view, own in zip(weights, views == self.views_[:, None], strict=True):
            scaling = Scaling(rows[:, own], blocks[own], np.ones(own.sum()))
            centre[own], spread[own], view[own] = scaling.centre, scaling.spread, scaling.weights
        count = len(self.views_)
        mixtures = np.eye(count, dtype="f4") if self.fusion == "late" else np.full((1, count), 1 / count, "f4")
        return KernelMachine(centre, spread, weights, rows[:0], mixtures, np.zeros(0))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _testable(truth: Array, groups: Array) -> Array:
    """Which items have their class in another group too."""
    return np.asarray(np.bincount(np.unique([truth, groups], axis=1)[0])[truth] > 1)


def _inner_groups(truth: Array, groups: Any) -> Array:
    """Group numbers. If no class spans two groups, single items are all that can be held out."""
    alone = np.arange(len(truth))
    numbers = alone if groups is None else np.unique(groups, return_inverse=True)[1]
    return numbers if len(set(truth[_testable(truth, numbers)])) > 1 else alone


def _held_fifth(truth: Array, groups: Array) -> Array:
    """The items of every fifth group, in order of class, whose classes remain among the rest."""
    in_order = list(dict.fromkeys(groups[np.argsort(truth, kind="stable")]))
    held = np.isin(groups, in_order[1::5])
    return np.asarray(held & np.isin(truth, truth[~held]))


def _balanced(truth: Array, limit: int) -> Array:
    """Up to `limit` positions, taken from each class in turn."""
    order = np.random.default_rng(0).permutation(len(truth))
    order = order[np.argsort(truth[order], kind="stable")]
    turn = np.arange(len(truth)) - np.searchsorted(truth[order], truth[order])
    return np.sort(order[np.argsort(turn, kind="stable")[:limit]])
