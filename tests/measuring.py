"""Short ways to get a feature's values, and the slow framing that they are checked against."""

import numpy as np
from sounds import RATE, noise, tone

import soundalike as sa


def values(samples, recipe, rate=RATE):
    return sa.extract(samples, recipe, rate=rate).values


def steady(samples, recipe, rate=RATE):
    """The middle row."""
    rows = values(samples, recipe, rate)
    return rows[len(rows) // 2]


def frames_of(samples, size=1024, hop=512):
    padded = np.pad(samples.astype(np.float64), (size // 2, size - size // 2))
    return np.array([padded[start : start + size] for start in range(0, len(samples) + 1, hop)])


def mixture(seconds=1.0, rate=RATE):
    """Noise, a hum, a pulsing whistle and a rising chirp."""
    time = np.arange(round(seconds * rate)) / rate
    chirp = 0.1 * np.sin(2 * np.pi * (300 + 1500 * time / seconds) * time)
    pulses = tone(2500, seconds, rate=rate) * np.maximum(tone(5, seconds, rate=rate), 0)
    return (noise(seconds, amplitude=0.02, rate=rate) + tone(110, seconds, 0.1, rate) + pulses + chirp).astype("f4")


def relative_error(found, expected):
    assert np.shape(found) == np.shape(expected)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
