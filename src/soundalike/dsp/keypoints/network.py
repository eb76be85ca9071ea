"""The small convolutional network that describes a patch. scripts/train_descriptor.py makes its weights."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from soundalike.arrays import Array

WEIGHTS = Path(__file__).with_name("descriptor.npz")

LAYERS = 4
DIMENSIONS = 48

SCALE = 250
"""The length of a descriptor once it is stored as bytes. The rare value beyond a half is clipped."""

PATCHES_AT_ONCE = 16
"""So that every layer stays in cache."""


@cache
def shipped_weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}


def describe(channels: Array, weights: Mapping[str, Array]) -> Array:
    """(patches, dimensions) of unit length, for the `channels` of some patches."""
    described = np.empty((len(channels), len(weights["offset"])), np.float32)
    for first in range(0, len(channels), PATCHES_AT_ONCE):
        some = slice(first, first + PATCHES_AT_ONCE)
        maps = channels[some]
        for layer in range(LAYERS):
            maps = _convolved(maps, weights[f"kernel{layer}"], weights[f"bias{layer}"])
        described[some] = maps.reshape(len(maps), -1) @ weights["projection"] + weights["offset"]
    return np.asarray(described / np.linalg.norm(described, axis=1, keepdims=True))


def quantised(descriptors: Array) -> Array:
    return np.asarray(np.clip(np.rint(descriptors * SCALE), -127, 127), np.int8)


def _convolved(maps: Array, kernel: Array, bias: Array) -> Array:
    """A 3 x 3 convolution of stride 2, and a rectifier. `kernel` is (3, 3, channels in, channels out)."""
    count, height, width, depth = maps.shape
    padded = np.zeros((count, height + 1, width + 1, depth), np.float32)
    padded[:, 1:, 1:] = maps
    rows = padded.reshape(count, height + 1, -1)
    windows = sliding_window_view(rows, (3, 3 * depth), axis=(1, 2))[:, ::2, :: 2 * depth]
    output = windows.reshape(-1, 9 * depth) @ kernel.reshape(9 * depth, -1)
    output += bias
    np.maximum(output, 0, out=output)
    return np.asarray(output.reshape(count, height // 2, width // 2, -1))
