"""Which named features mattered to a fitted estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.learn.extractor import Extractor


def importances(estimator: Any, names: Sequence[str] | None = None) -> dict[str, float]:
    """Each input feature's share of importance, largest first; those that were dropped are left out.

    In a pipeline, the first step that weighs its columns decides: a selector, a projection, trees or a linear model.
    `names` default to those of an `Extractor` or a data frame. Columns that share a name are added up,
    so `names=extractor.groups` ranks whole features.
    """
    estimator = getattr(estimator, "best_estimator_", estimator)
    check_is_fitted(estimator)
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    steps = [step for step in steps if step not in (None, "passthrough")]
    if isinstance(steps[0], Extractor) and len(steps) > 1:
        extracted = steps.pop(0).get_feature_names_out()
        names = extracted if names is None else names
    width = steps[0].n_features_in_
    known = np.asarray(
        getattr(steps[0], "feature_names_in_", [f"x{i}" for i in range(width)]) if names is None else names
    )
    require(len(known) == width, f"there are {len(known)} names for {width} features")
    for step in steps:
        if (weights := _weights(step)) is not None:
            distinct, positions = np.unique(known, return_inverse=True)
            totals = np.bincount(positions, weights)
            order = np.argsort(-totals, kind="stable")
            return {str(distinct[i]): float(totals[i] / totals.sum()) for i in order if totals[i] > 0}
        if isinstance(step, SelectorMixin):
            known = known[step.get_support()]
        elif not isinstance(step, OneToOneFeatureMixin):
            break
    raise SoundalikeError(
        f"{type(step).__name__} does not weigh its features; put a selector before it, "
        "or use sklearn.inspection.permutation_importance"
    )


def _weights(step: Any) -> Array | None:
    if isinstance(step, SelectorMixin):
        kept = step.get_support()
        scores = getattr(step, "feature_importances_", getattr(step, "scores_", None))
        if scores is None and (scores := _weights(getattr(step, "estimator_", None))) is None:
            return None
        weights = np.zeros(len(kept))
        weights[kept] = np.nan_to_num(scores[kept] if len(scores) == len(kept) else scores, posinf=1e12)
        return weights
    if hasattr(step, "feature_importances_"):
        return np.asarray(step.feature_importances_)
    if hasattr(step, "atoms_"):
        return None
    if hasattr(step, "components_"):
        loadings = np.square(step.components_)
        shares = getattr(step, "explained_variance_ratio_", np.ones(len(loadings)))
        return np.asarray(shares @ (loadings / loadings.sum(axis=1, keepdims=True).clip(1e-300)))
    return np.asarray(np.linalg.norm(np.atleast_2d(step.coef_), axis=0)) if hasattr(step, "coef_") else None
