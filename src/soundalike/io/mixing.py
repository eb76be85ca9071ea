"""Make one signal of several channels, without cancelling it or losing a lone live channel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from soundalike.arrays import Array

DEAD = 1e-4
"""A channel this far below the strongest in power (40 dB) is not connected."""

OPPOSED = -0.5
"""A channel with this correlation or less to the strongest is wired the other way round."""

CANCELLED = 0.05
"""A sum with this share of the power that unrelated channels would give has cancelled."""

_STRIDE = 13
"""Every so many samples are enough to judge a block. It is prime, so that no common tone looks steady."""


@dataclass(frozen=True)
class Mix:
    """The sum of all channels, each times its sign, over the number that are live.

    A dead channel stays in the sum, since it may come alive later.
    """

    signs: tuple[int, ...]
    live: tuple[int, ...]

    @classmethod
    def of(cls, channels: Array) -> Self:
        """The mix that suits a stretch of float32 (channels, samples)."""
        covariance = _covariance(channels)
        power = np.diag(covariance)
        strongest = power.argmax()
        live = power >= DEAD * power[strongest]
        opposed = live & (covariance[strongest] < OPPOSED * np.sqrt(power * power[strongest]))
        opposed ^= opposed[live.argmax()] & live  # the first live channel keeps its sign
        return cls(tuple(np.where(opposed, -1, 1).tolist()), tuple(np.flatnonzero(live).tolist()))

    def cancels(self, channels: Array) -> bool:
        covariance, signs = _covariance(channels), np.array(self.signs)
        return bool(signs @ covariance @ signs < CANCELLED * covariance.trace())

    def __call__(self, channels: Array) -> Array:
        # Not a matrix product, whose rounding would depend on the number of threads.
        mono: Array = channels[0] * np.float32(self.signs[0])
        for sign, channel in zip(self.signs[1:], channels[1:], strict=True):
            (np.add if sign > 0 else np.subtract)(mono, channel, out=mono)
        mono *= np.float32(1 / len(self.live))
        return mono

    def __str__(self) -> str:
        inverted = [at for at, sign in enumerate(self.signs) if sign < 0]
        dead = [at for at in range(len(self.signs)) if at not in self.live]
        notes = [
            f"{', '.join(str(at + 1) for at in which)} {what}"
            for which, what in ((inverted, "inverted"), (dead, "silent"))
            if which
        ]
        return "; channel ".join([f"mean of {len(self.signs)} channels", *notes])


def _covariance(channels: Array) -> Array:
    sample = channels[:, ::_STRIDE]
    sample = np.array(sample if sample.shape[1] > 256 and sample.any() else channels, np.float64, order="C")
    sample -= sample.mean(axis=1, keepdims=True)
    return sample @ sample.T


def mix_down(channels: Array) -> Array:
    """One signal from float32 (channels, samples)."""
    return channels[0] if len(channels) == 1 else Mix.of(channels)(channels)
