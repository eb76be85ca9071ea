"""Turn a classifier's scores into probabilities that mean what they say."""

import numpy as np

from soundalike.arrays import Array

USUAL_SCALE = 7.0
"""What suits scores fitted to targets of 0 and 1, before any example has been held out."""


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def fit_scale(scores: Array, truth: Array) -> tuple[float, float]:
    """The factor that best calibrates the softmax of held-out `scores` (Guo et al. 2017), and its total log loss.

    As in Platt (1999), each target is a little less than certain, so that a few right answers do not claim all.
    """
    from scipy.optimize import minimize_scalar

    if not len(truth):
        return USUAL_SCALE, 0.0
    doubt, rows = 1 / (len(truth) + 2), np.arange(len(truth))

    def loss(log_scale: float) -> float:
        logs = log_softmax(scores * np.exp(log_scale))
        prior = 0.5 * (log_scale - np.log(USUAL_SCALE)) ** 2
        return float(prior - (1 - doubt) * logs[rows, truth].sum() - doubt * logs.mean(axis=1).sum())

    best = minimize_scalar(loss, bounds=(-4, 5), method="bounded", options={"xatol": 1e-3})
    return float(np.exp(best.x)), float(best.fun)
