"""Shift-invariant PLCA whose components step through hidden Markov states (after Benetos et al. 2012).

Templates are (components, states, bins), each summing to 1. Activations are (time, components, states, shifts).
"""

from collections.abc import Iterator

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.compiled import compiled
from soundalike.dsp.nmf import FLOOR, Cost
from soundalike.dsp.nmf.multiplicative import Gradient, multiplicative_updates

NEAR = 30
"""Frames within which the states of one component start out."""

SHARPNESS = 0.5
"""The power of a state's share that counts as evidence in one iteration. At 1, states settle before templates do."""


def shifted(templates: Array, shift: int) -> Array:
    """Atoms (components x states x shifts, bins): each template, moved by -`shift` to `shift` bins."""
    bins = templates.shape[-1]
    padded = np.pad(templates, [(0, 0), (0, 0), (shift, shift)], constant_values=FLOOR)
    moved = [padded[..., start : start + bins] for start in range(2 * shift, -1, -1)]
    return np.stack(moved, axis=2).reshape(-1, bins)


def first_templates(frames: Array, components: int, states: int, shift: int, seed: int) -> Array:
    """Loud frames that no shift of an earlier one resembles. A component's states come from one stretch of time."""
    random = np.random.default_rng(seed)
    mass = frames.sum(axis=1, dtype=np.float64)
    directions = frames / np.linalg.norm(frames, axis=1, keepdims=True)
    likeness = np.zeros(len(frames))
    chosen: list[int] = []
    for position in range(components * states):
        near = slice(0, None)
        if position % states:
            near = slice(max(0, chosen[-1] - NEAR), chosen[-1] + NEAR)
        chances = mass[near] * (1.001 - likeness[near]) ** 2
        chosen.append(near.start + random.choice(len(chances), p=chances / chances.sum()))
        newest = shifted(directions[None, chosen[-1:]], shift)
        likeness = np.maximum(likeness, (directions @ newest.T).max(axis=1))
    templates = directions[chosen]
    templates += 0.2 * templates.mean(axis=1, keepdims=True) * random.uniform(0.5, 1.5, templates.shape)
    templates /= templates.sum(axis=1, keepdims=True)
    return np.asarray(templates.reshape(components, states, -1))


def plca_updates(
    frames: Array, activations: Array, templates: Array, transitions: Array, firsts: Array, learn: bool
) -> Iterator[None]:
    """Expectation-maximisation in place, yielding after each iteration.

    `transitions` is (components, states, states), and `firsts` is true where a frame starts a clip.
    Without `learn`, only the activations change.
    """
    shift = activations.shape[-1] // 2
    weights = activations.reshape(len(frames), -1)
    atoms = shifted(templates, shift)
    steps = multiplicative_updates(frames, weights, atoms[:, None], Cost(), fixed=len(atoms))
    gradient = Gradient(frames, beta=1)
    for _ in steps:
        if templates.shape[1] > 1:
            moves = _follow_states(activations, transitions, firsts)
            if learn:
                transitions[:] = moves / moves.sum(axis=2, keepdims=True)
        if learn:
            gain = weights.T @ gradient(frames, weights, atoms)[0]
            use = np.broadcast_to(weights.sum(axis=0)[:, None], gain.shape)
            templates *= _moved_back(gain, activations.shape[1:]) / _moved_back(use, activations.shape[1:])
            sums = templates.sum(axis=2, keepdims=True)
            np.maximum(templates / sums, FLOOR, out=templates)
            activations *= sums
            atoms[:] = shifted(templates, shift)
        yield


def _moved_back(values: Array, shape: tuple[int, ...]) -> Array:
    """Undo `shifted`, and sum over the shifts."""
    components, states, shifts = shape
    shift = shifts // 2
    bins = values.shape[1]
    by_shift = values.reshape(*shape, bins)
    total = np.zeros((components, states, bins + 2 * shift), values.dtype)
    for step in range(shifts):
        start = 2 * shift - step
        total[..., start : start + bins] += by_shift[:, :, step]
    return total[..., shift : shift + bins]


def _follow_states(activations: Array, transitions: Array, firsts: Array) -> Array:
    """Share each component's activity among its states by their posterior, and count the moves between them."""
    by_state = np.einsum("tcsk->tcs", activations)  # `sum` is slow along a short last axis
    activity = np.einsum("tcs->tc", by_state)
    shares = by_state / activity[..., None]
    posterior, moves = state_posteriors(shares, transitions, firsts, activity)
    factors = ((posterior.astype(shares.dtype) + FLOOR) / shares) ** SHARPNESS
    factors /= np.einsum("tcs,tcs->tc", factors, shares)[..., None]
    activations *= factors[..., None]
    prior = 1e-3 * moves.mean(axis=(1, 2), keepdims=True)
    return np.asarray(moves + prior + FLOOR)


@compiled
def state_posteriors(evidence: Array, transitions: Array, firsts: Array, weights: Array) -> tuple[Array, Array]:
    """Forward-backward (Rabiner 1989) on (time, chains, states).

    Gives posteriors, and the moves between states, weighed by `weights` (time, chains).
    """
    count, chains, states = evidence.shape
    forward = np.empty(evidence.shape)
    moves = np.zeros(transitions.shape)
    predicted = np.ones(evidence.shape)
    for chain in range(chains):
        for time in range(count):
            total = 0.0
            for state in range(states):
                if not firsts[time]:
                    arriving = 0.0
                    for before in range(states):
                        arriving += forward[time - 1, chain, before] * transitions[chain, before, state]
                    predicted[time, chain, state] = arriving
                forward[time, chain, state] = predicted[time, chain, state] * evidence[time, chain, state]
                total += forward[time, chain, state]
            for state in range(states):
                forward[time, chain, state] /= total
        for time in range(count - 1, 0, -1):  # `forward` turns into the posterior, from the end
            if not firsts[time]:
                for before in range(states):
                    total = 0.0
                    for state in range(states):
                        joint = forward[time - 1, chain, before] * transitions[chain, before, state]
                        joint *= forward[time, chain, state] / predicted[time, chain, state]
                        moves[chain, before, state] += weights[time, chain] * joint
                        total += joint
                    forward[time - 1, chain, before] = total
    return forward, moves
