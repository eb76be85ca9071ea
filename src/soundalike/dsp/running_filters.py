"""Run a bank of `dsp.filters` over a signal, a block at a time."""

import math

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.compiled import compiled_in_order

Four = tuple[float, float, float, float]

# Filters run side by side in vector registers. All their numbers lie in one array, in rows of a fixed length,
# so that the compiler can tell that they do not overlap: 20 rows of coefficients, 8 of state and one of energy.
_LANES = 64
_STATE = 20 * _LANES
_ENERGY = 28 * _LANES


class RunningBank:
    """A bank part of the way through a signal."""

    def __init__(self, bank: Array) -> None:
        self.filters = len(bank)
        self.groups = []
        for first in range(0, len(bank), _LANES):
            group = bank[first : first + _LANES].reshape(-1, 20)
            memory = _aligned_zeros(_ENERGY + _LANES)
            memory.reshape(-1, _LANES)[:20, : len(group)] = group.T
            lanes = 1 if len(group) == 1 else 8 * math.ceil(len(group) / 8)  # whole registers
            self.groups.append((memory, lanes))

    def energies(self, samples: Array, ends: Array) -> Array:
        """The sum of each filter's squared output over the stretches of `samples` that stop at `ends`."""
        samples = samples.astype(np.float64)
        samples[::64] += 1e-100  # or silence would decay to subnormal numbers, which are slow
        by_group = [_filter_energies(samples, ends, memory, lanes) for memory, lanes in self.groups]
        return np.hstack(by_group)[:, : self.filters]


def _aligned_zeros(count: int) -> Array:
    """Zeros that start on a cache line of 64 bytes."""
    spare = np.zeros(count + 8)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + count]


@compiled_in_order
def _filter_energies(samples: Array, ends: Array, memory: Array, lanes: int) -> Array:
    energies = np.empty((len(ends), lanes))
    lanes = min(lanes, _LANES)
    n = 0
    for row in range(len(ends)):
        while n + 4 <= ends[row]:  # four samples for each load of the coefficients is twice as fast as one
            four = samples[n], samples[n + 1], samples[n + 2], samples[n + 3]
            for lane in range(lanes):
                half = _four_steps(memory, lane, 1, _four_steps(memory, lane, 0, four))
                a, b, c, d = _four_steps(memory, lane, 3, _four_steps(memory, lane, 2, half))
                memory[_ENERGY + lane] += a * a + b * b + c * c + d * d
            n += 4
        while n < ends[row]:
            sample = samples[n]
            for lane in range(lanes):
                value = sample
                for section in range(4):
                    value = _step(memory, lane, section, value)
                memory[_ENERGY + lane] += value * value
            n += 1
        for lane in range(lanes):
            energies[row, lane] = memory[_ENERGY + lane]
            memory[_ENERGY + lane] = 0
    return energies


@compiled_in_order
def _four_steps(memory: Array, lane: int, section: int, values: Four) -> Four:
    """Four calls of `_step`, arranged so that each output waits for only one product of the one before."""
    b0, b1, b2, a1, a2, state = _biquad(memory, lane, section)
    x0, x1, x2, x3 = values
    y0 = b0 * x0 + memory[state]
    y1 = b0 * x1 + b1 * x0 + memory[state + _LANES] - a1 * y0
    y2 = b0 * x2 + b1 * x1 + b2 * x0 - a2 * y0 - a1 * y1
    y3 = b0 * x3 + b1 * x2 + b2 * x1 - a2 * y1 - a1 * y2
    memory[state] = b1 * x3 + b2 * x2 - a2 * y2 - a1 * y3
    memory[state + _LANES] = b2 * x3 - a2 * y3
    return y0, y1, y2, y3


@compiled_in_order
def _step(memory: Array, lane: int, section: int, x: float) -> float:
    """One sample through one biquad, in transposed direct form II."""
    b0, b1, b2, a1, a2, state = _biquad(memory, lane, section)
    y: float = b0 * x + memory[state]
    memory[state] = b1 * x + memory[state + _LANES] - a1 * y
    memory[state + _LANES] = b2 * x - a2 * y
    return y


@compiled_in_order
def _biquad(memory: Array, lane: int, section: int) -> tuple[float, float, float, float, float, int]:
    """Its coefficients, and where its state lies."""
    at = lane + 5 * section * _LANES
    state = lane + _STATE + 2 * section * _LANES
    b0 = memory[at]
    b1 = memory[at + _LANES]
    b2 = memory[at + 2 * _LANES]
    return b0, b1, b2, memory[at + 3 * _LANES], memory[at + 4 * _LANES], state
