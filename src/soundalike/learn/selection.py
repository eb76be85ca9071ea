"""Rank features one at a time, or by what trees make of them (Serizel et al. 2017, 5.3 and 5.4.3)."""

from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.feature_selection import SelectorMixin, mutual_info_classif
from sklearn.utils.validation import check_is_fitted

from soundalike.arrays import Array
from soundalike.errors import require, unknown
from soundalike.learn.base import Estimator
from soundalike.learn.preparation import scaling, standardised


class Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    """Keeps the columns where `support_` is true, with their names. `feature_importances_` weighs them."""

    _needs_labels = True

    def transform(self, X: Any) -> Any:
        """The columns that are kept."""
        if self._takes_as_it_is(X) and self.support_.any():
            return X[:, self.support_]
        return super().transform(X)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.asarray(self.support_)

    def _standardised(self, X: Any, y: Any) -> tuple[Array, Array]:
        rows = self._rows(X, reset=True).astype(np.float64)
        numbers = self._classes(rows, y)
        self.mean_, self.spread_ = scaling(rows)
        return standardised(rows, self.mean_, self.spread_), numbers

    def _group_numbers(self) -> Array:
        """Set `groups_`, the distinct names in `groups`, and give each column's position in it."""
        groups = np.arange(self.n_features_in_) if self.groups is None else np.asarray(self.groups)
        require(
            groups.shape == (self.n_features_in_,),
            f"groups must name a group for each of {self.n_features_in_} columns, but has {groups.size} names",
        )
        self.groups_, numbers = np.unique(groups, return_inverse=True)
        return np.asarray(numbers)


def class_offsets(rows: Array, numbers: Array) -> Array:
    """(columns, classes): times its own transpose, it is the covariance between the classes of centred rows."""
    counts = np.bincount(numbers)
    return np.asarray(rows.T @ np.eye(len(counts)).take(numbers, axis=0) / np.sqrt(counts * len(rows)))


class Ranking(Selector):
    """Keeps the `count` columns that score best alone: by "fisher" or by "mutual_information".

    Fisher's score is the variance between classes over that within them. A constant column scores 0.
    """

    def __init__(self, count: int = 20, *, criterion: str = "fisher", random_state: Any = 0) -> None:
        self.count, self.criterion, self.random_state = count, criterion, random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._require_counts("count")
        rows, numbers = self._standardised(X, y)
        if self.criterion == "fisher":
            between = np.square(class_offsets(rows, numbers)).sum(axis=1)
            scores = between / np.maximum(1 - between, 1e-12)
        elif self.criterion == "mutual_information":
            require(np.bincount(numbers).max() > 1, "mutual information needs a class with two examples or more")
            scores = mutual_info_classif(rows, numbers, random_state=self._seed()) * rows.any(axis=0)
        else:
            raise unknown("criterion", str(self.criterion), ["fisher", "mutual_information"])
        self.feature_importances_ = scores
        self.support_ = np.isin(np.arange(len(scores)), np.argsort(-scores, kind="stable")[: self.count])
        return self


class TreePruning(Selector):
    """Fits a "forest" or "boosting", drops the least used share `step` of columns, and repeats down to `count`."""

    def __init__(
        self, count: int = 20, *, ensemble: str = "forest", trees: int = 100, step: float = 0.25, random_state: Any = 0
    ) -> None:
        self.count, self.ensemble, self.trees, self.step, self.random_state = count, ensemble, trees, step, random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._require_counts("count", "trees")
        require(0 < self.step < 1, f"TreePruning: step must be between 0 and 1, not {self.step}")
        if self.ensemble not in ENSEMBLES:
            raise unknown("ensemble", str(self.ensemble), ENSEMBLES)
        rows, numbers = self._standardised(X, y)
        kept, dropped = np.arange(rows.shape[1]), max(1, int(self.step * rows.shape[1]))
        while True:
            uses = ENSEMBLES[self.ensemble](rows[:, kept].astype(np.float32), numbers, self.trees, self._seed())
            if len(kept) <= self.count:
                break
            kept = np.delete(kept, np.argsort(uses, kind="stable")[: min(dropped, len(kept) - self.count)])
        self.support_ = np.isin(np.arange(rows.shape[1]), kept)
        self.feature_importances_ = np.bincount(kept, uses, rows.shape[1])
        return self


def _forest_importances(rows: Array, numbers: Array, trees: int, seed: int) -> Array:
    """Those of a `RandomForestClassifier`, which takes nearly as long to set up a small tree as to grow it."""
    from sklearn.tree import DecisionTreeClassifier

    random, total = np.random.RandomState(seed), np.zeros(rows.shape[1])
    tree = DecisionTreeClassifier(max_features="sqrt", random_state=random)
    with config_context(skip_parameter_validation=True):
        for _ in range(trees):
            draws = np.bincount(random.randint(len(rows), size=len(rows)), minlength=len(rows))
            total += tree.fit(rows, numbers, draws.astype(np.float64), check_input=False).feature_importances_
    return np.asarray(total / (total.sum() or 1))


def _boosting_importances(rows: Array, numbers: Array, trees: int, seed: int) -> Array:
    from sklearn.ensemble import GradientBoostingClassifier

    boosting = GradientBoostingClassifier(n_estimators=trees, max_features="sqrt", random_state=seed)
    return np.asarray(boosting.fit(rows, numbers).feature_importances_)


ENSEMBLES = {"forest": _forest_importances, "boosting": _boosting_importances}
