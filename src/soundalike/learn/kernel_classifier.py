"""The classifier behind `train`: it weighs its features and calibrates itself on groups that it holds out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length

from soundalike.arrays import Array
from soundalike.dsp.calibration import fit_scale
from soundalike.dsp.kernel_ridge import KernelMachine, fit_exactly, fit_through_anchors, kernel
from soundalike.errors import require, unknown
from soundalike.learn.base import Estimator, Predicting
from soundalike.similarity.vectors import Scaling

FUSIONS = ("early", "late")

TRIAL_ROWS = 1000
"""Rows on which the views' weights are tried."""

TRUST = 0.25
"""A trial counts as its held-out likelihood to this power, so that a small lead does not take all."""


class KernelClassifier(Predicting, BaseEstimator):  # type: ignore[misc]
    """Kernel ridge regression on class indicators, with calibrated probabilities.

    `views` names each column's feature, and `blocks` its kind within that; a block counts as one, however wide.
    Early `fusion` joins the views in one kernel, and late fusion adds the scores of a classifier for each.
    `view_weights_` follows `views_`. `X` may be (items, frames, columns), whose frames then vote. Past `anchors`
    rows, only that many are kept in the model, though all are learnt from.
    """

    _needs_positive = False
    _rows, _check_sign, _classes = Estimator._rows, Estimator._check_sign, Estimator._classes

    def __init__(
        self,
        *,
        views: Sequence[Any] | None = None,
        blocks: Sequence[Any] | None = None,
        fusion: str = "early",
        anchors: int = 3000,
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
        machine, frames = self._scaled(items), items.shape[1]
        tried = _balanced(truth, TRIAL_ROWS)
        some = items[tried, :: -(-frames * len(tried) // TRIAL_ROWS)]
        self.view_weights_ = self._weigh(machine, some, truth[tried], groups[tried])
        is_early = self.fusion == "early"
        mixtures = self.view_weights_[None] if is_early else np.eye(len(self.views_))
        shares = np.ones(1) if is_early else self.view_weights_
        machine, rows = replace(machine, mixtures=mixtures), items.reshape(-1, items.shape[2])
        if len(rows) <= self.anchors:
            machine = replace(machine, anchors=rows)
            votes, scores = self._fit_each(kernel(machine.cosines(rows), mixtures), truth, groups)
            held = _testable(truth, groups)
            scores = np.tensordot(shares, scores, 1)[held]
        else:
            machine = replace(machine, anchors=rows[_balanced(truth.repeat(frames), self.anchors)])
            held = _held_fifth(truth, groups)
            parts = [(rows[part.repeat(frames)], self._targets(truth[part], frames)) for part in (~held, held)]
            without, votes = fit_through_anchors(machine, parts)
            scores = machine.voting(without * shares[:, None, None]).scores(items[held]) if held.any() else held[:0]
        scale, _ = fit_scale(scores, truth[held])
        self.arrays_ = vars(machine.voting(votes * (scale * shares)[:, None, None]))
        return self

    @property
    def machine_(self) -> KernelMachine:
        """What was learnt, in a form that needs no scikit-learn."""
        return KernelMachine(**self.arrays_)

    def _scores(self, X: Any) -> Array:
        items = self._items(X)
        return self.machine_.scores(items)

    def _items(self, X: Any, *, reset: bool = False) -> Array:
        if getattr(X, "ndim", 2) != 3:
            return self._rows(X, reset=reset)[:, None]  # type: ignore[misc]
        items: Array = check_array(X, allow_nd=True)
        self._rows(items[:, 0], reset=reset)  # type: ignore[misc]
        return items

    def _scaled(self, items: Array) -> KernelMachine:
        """A machine that knows only how to scale each view."""
        width = items.shape[2]
        views, blocks = (np.asarray(each if each is not None else [0] * width) for each in (self.views, self.blocks))
        require(len(views) == len(blocks) == width, f"KernelClassifier: views and blocks must name {width} columns")
        self.views_, rows = np.unique(views), items.reshape(-1, width)
        centre, spread, weights = np.zeros(width, "f4"), np.ones(width, "f4"), np.zeros((len(self.views_), width), "f4")
        for view, own in zip(weights, views == self.views_[:, None], strict=True):
            scaling = Scaling(rows[:, own], blocks[own], np.ones(own.sum()))
            centre[own], spread[own], view[own] = scaling.centre, scaling.spread, scaling.weights
        return KernelMachine(centre, spread, weights, rows[:0], np.zeros(0), np.zeros(0))

    def _weigh(self, machine: KernelMachine, items: Array, truth: Array, groups: Array) -> Array:
        """The mean of some trial weightings of the views, each counted by how well it does on held-out groups."""
        count, rows = len(self.views_), items.reshape(-1, items.shape[2])
        if count == 1:
            return np.ones(1)
        trials = np.vstack([np.ones(count), *(1 + (factor - 1) * np.eye(count) for factor in (0.1, 3, 20))])
        trials /= trials.sum(axis=1, keepdims=True)
        cosines, held = replace(machine, anchors=rows).cosines(rows), _testable(truth, groups)
        if self.fusion == "early":
            scores = [self._fit_each(kernel(cosines, trial[None]), truth, groups)[1][0] for trial in trials]
        else:
            scores = list(np.tensordot(trials, self._fit_each(kernel(cosines, np.eye(count)), truth, groups)[1], 1))
        losses = np.array([fit_scale(each[held], truth[held])[1] for each in scores])
        return np.asarray(np.average(trials, axis=0, weights=np.exp(TRUST * (losses.min() - losses))))

    def _fit_each(self, grams: Array, truth: Array, groups: Array) -> tuple[Array, Array]:
        """For each kernel, the rows' votes and the items' held-out scores."""
        frames = grams.shape[1] // len(truth)
        fits = [fit_exactly(gram, self._targets(truth, frames), groups.repeat(frames)) for gram in grams]
        votes, scores = map(np.array, zip(*fits, strict=True))
        return votes, scores.reshape(len(grams), len(truth), frames, -1).mean(axis=2)

    def _targets(self, truth: Array, frames: int) -> Array:
        return np.asarray(np.eye(len(self.classes_))[truth.repeat(frames)] - 1 / len(self.classes_))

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
