"""Hidden Markov models that smooth a classifier's answers over time."""

import numpy as np

from soundalike.arrays import Array
from soundalike.learn.solvers.plca import state_posteriors

STICKIEST = 10.0
"""The highest odds of a label staying, against its turning into any one other. A lone segment survives between two
of another label if it prefers its own by the square of this."""


def smooth_labels(probabilities: Array, firsts: Array) -> Array:
    """Posteriors for (time, labels) `probabilities`. Chains start at `firsts`.

    How often the label stays is learnt from the recording, so one whose label keeps changing is left as it is.
    """
    count = probabilities.shape[1]
    steps = int((~firsts).sum())
    evidence = np.ascontiguousarray(probabilities[:, None] + 1e-12)
    weights = np.ones((len(evidence), 1))
    odds = STICKIEST
    for _ in range(4):
        transitions = (1 + (odds - 1) * np.eye(count)) / (count + odds - 1)
        posteriors, moves = state_posteriors(evidence, transitions[None], firsts, weights)
        stays = np.trace(moves[0])
        observed = (stays + 1) * (count - 1) / (steps - stays + 1)
        estimate = float(np.clip(observed, 1, STICKIEST))
        if estimate == odds:
            break
        odds = estimate
    return np.asarray(posteriors[:, 0])


def smooth_activity(log_ratios: Array, switching: Array) -> Array:
    """The posterior that each class is on, from (time, classes) log likelihood ratios and its chance of switching."""
    likelihood_ratios = np.exp(log_ratios.clip(-30, 30), dtype=np.float64)
    evidence = np.stack([np.ones(log_ratios.shape), likelihood_ratios], axis=2)
    staying = 1 - switching
    transitions = np.stack([staying, switching, switching, staying], axis=1).reshape(-1, 2, 2)
    firsts = np.arange(len(evidence)) == 0
    posteriors, _ = state_posteriors(evidence, transitions, firsts, np.ones(log_ratios.shape))
    return np.asarray(posteriors[:, :, 1])
