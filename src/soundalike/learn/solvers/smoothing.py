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
    count, steps = probabilities.shape[1], int((~firsts).sum())
    evidence, odds = np.ascontiguousarray(probabilities[:, None] + 1e-12), STICKIEST
    for _ in range(4):
        transitions = (1 + (odds - 1) * np.eye(count)) / (count + odds - 1)
        posteriors, moves = state_posteriors(evidence, transitions[None], firsts, np.ones((len(evidence), 1)))
        stays = np.trace(moves[0])
        odds, before = float(np.clip((stays + 1) * (count - 1) / (steps - stays + 1), 1, STICKIEST)), odds
        if odds == before:
            break
    return np.asarray(posteriors[:, 0])


def smooth_activity(log_ratios: Array, switching: Array) -> Array:
    """The posterior that each class is on, from (time, classes) log likelihood ratios and its chance of switching."""
    evidence = np.exp(np.stack([np.zeros(log_ratios.shape), log_ratios.clip(-30, 30)], axis=2))
    transitions = np.stack([1 - switching, switching, switching, 1 - switching], axis=1).reshape(-1, 2, 2)
    posteriors, _ = state_posteriors(evidence, transitions, np.arange(len(evidence)) == 0, np.ones(log_ratios.shape))
    return np.asarray(posteriors[:, :, 1])
