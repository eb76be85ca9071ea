"""Fit the network behind a detector: a small ensemble whose members calibrate on what each has not seen."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from soundalike.arrays import Array
from soundalike.learn.base import scaling, standardised

MEMBERS = 3
UNITS = 96
BATCH = 256
STEPS = 1200
DECAY = 0.1


def fit_ensemble(rows: Array, active: Array, weights: Array, held_by: Array) -> tuple[Array, Array, Array, Array]:
    """The hidden and output weights and biases of one network that gives each class's log odds of being `active`.

    Each row stands for `weights` rows of the recordings. The member numbered `held_by` does not learn from it.
    """
    mean, spread = scaling(rows)
    scaled = standardised(rows, mean, spread)
    members = [_member(scaled[held_by != number], active[held_by != number], number) for number in range(MEMBERS)]
    # The sample holds far more of the events than the recordings do.
    prior = _log_odds(weights @ active, weights.sum()) - _log_odds(active.sum(axis=0), len(active))
    unseen = np.zeros(active.shape)
    for number, (hidden, bias, output, last) in enumerate(members):
        unseen[held_by == number] = np.maximum(scaled[held_by == number] @ hidden + bias, 0) @ output + last + prior
    slope, intercept = _calibration(*(each[held_by >= 0] for each in (unseen, active, weights)))
    hiddens, biases, outputs, lasts = zip(*members, strict=True)
    hidden = np.hstack(hiddens) / spread[:, None]
    layers = (
        hidden,
        np.concatenate(biases) - mean @ hidden,
        np.vstack(outputs) * slope / MEMBERS,
        (np.mean(lasts, axis=0) + prior) * slope + intercept,
    )
    return tuple(each.astype(np.float32) for each in layers)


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


def _calibration(odds: Array, active: Array, weights: Array) -> tuple[float, float]:
    """Platt scaling that all classes share, since some have few events."""
    if active.all() or not active.any():
        return 1.0, 0.0
    fit = LogisticRegression().fit(odds.reshape(-1, 1), active.ravel(), weights.repeat(active.shape[1]))
    return float(fit.coef_.item()), float(fit.intercept_.item())
