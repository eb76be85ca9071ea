"""Make one signal of several channels, without cancelling it or losing a lone live channel."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from soundalike.arrays import Array

DEAD = 1e-4
"""A channel this far below the strongest in power (40 dB) is not connected."""

WOKEN = 100
"""A dead channel whose power has risen by this factor (20 dB) has been connected."""

OPPOSED = -0.5
"""A channel with this correlation or less to the strongest is wired the other way round."""

CANCELLED = 0.05
"""A sum with this share of the power that unrelated channels would give has cancelled."""

_STRIDE = 13
"""Every so many samples are enough to judge a block. It is prime, so that no common tone looks steady."""


def are_live(powers: Array) -> Array:
    """Which of the channels along the last axis are connected, given their powers."""
    return np.asarray(powers >= DEAD * powers.max(axis=-1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Mix:
    """The sum of all channels, each times its sign, over the number that are live.

    A dead channel stays in the sum, since it may come alive later.
    """

    signs: Array
    live: Array
    powers: Array
    """Of each channel, in the stretch that the mix was chosen for."""

    @classmethod
    def of(cls, channels: Array) -> Self:
        """The mix that suits a stretch of float32 (channels, samples)."""
        covariance = _covariance(channels)
        powers = np.diag(covariance)
        strongest = powers.argmax()
        live = are_live(powers)
        opposed = live & (covariance[strongest] < OPPOSED * np.sqrt(powers * powers[strongest]))
        opposed ^= opposed[live.argmax()] & live  # the first live channel keeps its sign
        return cls(np.where(opposed, -1, 1), live, powers)

    def for_block(self, channels: Array) -> Self:
        """This mix, unless the block's channels cancel in it or one of them has come alive.

        It remembers no earlier block, so a recording's parts get the samples of one pass.
        """
        covariance = _covariance(channels)
        if self.signs @ covariance @ self.signs < CANCELLED * covariance.trace():
            return self.of(channels)
        if self.live.all():
            return self
        # The median follows a channel's background, so a click or a nearby call does not change the gain.
        backgrounds = np.median(np.square(_centred_sample(channels)), axis=1)
        live = are_live(backgrounds)
        woken = live & ~self.live & (backgrounds > WOKEN * self.powers)
        return replace(self, live=live) if woken.any() else self

    def __call__(self, channels: Array) -> Array:
        # Not a matrix product, whose rounding would depend on the number of threads.
        mono: Array = channels[0] * np.float32(self.signs[0])
        for sign, channel in zip(self.signs[1:], channels[1:], strict=True):
            combine = np.add if sign > 0 else np.subtract
            combine(mono, channel, out=mono)
        mono *= np.float32(1 / self.live.sum())
        return mono

    def __str__(self) -> str:
        text = f"mean of {len(self.signs)} channels"
        for state, which in (("inverted", self.signs < 0), ("silent", ~self.live)):
            if which.any():
                numbers = ", ".join(map(str, np.flatnonzero(which) + 1))
                text += f"; channel {numbers} {state}"
        return text


def _centred_sample(channels: Array) -> Array:
    sample = channels[:, ::_STRIDE]
    is_enough = sample.shape[1] > 256 and sample.any()
    sample = np.array(sample if is_enough else channels, np.float64, order="C")
    sample -= sample.mean(axis=1, keepdims=True)
    return sample


def _covariance(channels: Array) -> Array:
    sample = _centred_sample(channels)
    return np.asarray(sample @ sample.T / sample.shape[1])
