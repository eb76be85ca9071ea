"""Fit the network behind a detector: a small ensemble whose members calibrate on what each has not seen."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from soundalike.arrays import Array
from soundalike.learn.preparation import scaling, standardised
from soundalike.learn.solvers.ensemble import Ensemble

MEMBERS = 3
UNITS = 96
BATCH = 256
STEPS = 1200
DECAY = 1.0
COPIES = 3

LENIENCE = 0.4
"""The threshold is lowered by this, as smoothing removes stray false rows but cannot restore a missed event."""


def fit_ensemble(rows: Array, active: Array, weights: Array, held_by: Array, rises: Array) -> Ensemble:
    """Networks that give each class's log odds of being `active`.

    Each row stands for `weights` rows of the recordings, and the member numbered `held_by` does not learn from it.
    `rises` marks the columns that are levels above the background.
    """
    mean, spread = scaling(rows)
    members = []
    for number in range(MEMBERS):
        own = held_by != number
        varied = standardised(_varied(rows[own], rises, number), mean, spread)
        members.append(_member(varied, np.tile(active[own], (COPIES, 1)), number))
    hidden, bias, output, last = map(np.array, zip(*members, strict=True))
    hidden = hidden / spread[:, None]
    # The sample holds far more of the events than the recordings do.
    prior = _log_odds(weights @ active, weights.sum()) - _log_odds(active.sum(axis=0), len(active))
    layers = (hidden, bias - mean @ hidden, output, last + prior, np.array([1, 0, 0]))
    ensemble, held = Ensemble(*(each.astype(np.float32) for each in layers)), np.flatnonzero(held_by >= 0)
    unseen = ensemble.opinions(rows)[held_by[held], held]
    return ensemble._replace(calibration=np.array(_calibration(unseen, active[held], weights[held]), np.float32))


def _varied(rows: Array, rises: Array, seed: int) -> Array:
    """The rows, and then copies as they might be if the sound were nearer or farther."""
    random, varied = np.random.default_rng(seed), np.tile(rows, (COPIES, 1))
    shape = (len(varied) - len(rows), 1)
    scale, loss = random.uniform(0.6, 1.4, shape).astype("f4"), random.uniform(0, 1.2, shape).astype("f4")
    varied[len(rows) :, rises] = np.maximum(varied[len(rows) :, rises] * scale - loss, 0)
    return varied


def _member(rows: Array, active: Array, seed: int) -> tuple[Array, Array, Array, Array]:
    batch = min(BATCH, len(rows))
    epochs = min(200, -(-STEPS * batch // len(rows)))
    network = MLPClassifier((UNITS,), alpha=DECAY, batch_size=batch, max_iter=epochs, random_state=seed, tol=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # A further output, for any event at all, pools what the classes share. It also keeps one class multi-label.
        network.fit(rows, np.column_stack([active, active.any(axis=1)]).astype(int))
    return network.coefs_[0], network.intercepts_[0], network.coefs_[1][:, :-1], network.intercepts_[1][:-1]


def _log_odds(part: Array, whole: float) -> Array:
    return np.asarray(np.log((part + 1) / (whole - part + 1)))


def _calibration(odds: Array, active: Array, weights: Array) -> tuple[float, float, float]:
    """Platt scaling that all classes share, since some have few events, and the threshold that serves F1."""
    if active.all() or not active.any():
        return 1.0, 0.0, 0.0
    odds, is_active, weights = odds.ravel(), active.ravel(), weights.repeat(active.shape[1])
    order = np.argsort(-odds)
    right, claimed = np.cumsum((weights * is_active)[order]), np.cumsum(weights[order])
    # Calibrated probabilities give the best F1 when they are cut at half of it.
    cut = (right / (claimed + right[-1])).max() * LENIENCE
    return *platt_scaling(odds, is_active, weights), float(np.log(cut / (1 - cut)))


def platt_scaling(odds: Array, is_right: Array, weights: Array) -> tuple[float, float]:
    """The slope and intercept that calibrate log odds. One wrong and one right example are added as a prior."""
    fit = LogisticRegression().fit(np.r_[odds, -2, 2][:, None], np.r_[is_right, 0, 1], np.r_[weights, 1, 1])
    return float(fit.coef_.item()), float(fit.intercept_.item())
