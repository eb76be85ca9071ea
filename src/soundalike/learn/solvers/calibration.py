"""Turn a classifier's scores into probabilities that mean what they say."""

import numpy as np

from soundalike.arrays import Array

USUAL_SCALE = 7.0
"""What suits scores fitted to targets of 0 and 1, before any example has been held out."""


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def fit_scales(scores: Array, truth: Array) -> Array:
    """A factor for each classifier, by which the sum of their held-out `scores` gives a calibrated softmax.

    `scores` is (classifiers, examples, classes). For one classifier this is temperature scaling (Guo et al. 2017). As
    in Platt (1999), each target is a little less than certain, so that a few right answers do not claim all. With
    few examples, a log-normal prior keeps the factors alike, and their sum near `USUAL_SCALE`.
    """
    from scipy.optimize import minimize

    count, examples, classes = scores.shape
    usual = np.full(count, np.log(USUAL_SCALE / count))
    doubt = 1 / (examples + 2)
    targets = np.eye(classes)[truth] * (1 - doubt) + doubt / classes

    def loss_and_gradient(log_scales: Array) -> tuple[float, Array]:
        scales = np.exp(log_scales)
        log_probabilities = log_softmax(np.tensordot(scales, scores, 1))
        cross_entropy = -(targets * log_probabilities).sum()
        gradient = scales * np.tensordot(scores, np.exp(log_probabilities) - targets, 2)
        offsets = log_scales - usual
        prior_gradient = offsets - offsets.mean() + offsets.mean() / count
        prior = offsets @ prior_gradient / 2
        return float(prior + cross_entropy), gradient + prior_gradient

    best = minimize(loss_and_gradient, usual, jac=True, method="L-BFGS-B", bounds=[(-9, 5)] * count)
    return np.asarray(np.exp(best.x))
