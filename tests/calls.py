"""Made-up calls planted in noise, at any sample rate."""

import numpy as np
from sounds import noise


def sweep(low, high, seconds, rate):
    times = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * (low * times + (high - low) * times**2 / (2 * seconds))
    return np.sin(phase) * np.sin(np.pi * times / seconds) ** 0.5


def whistle(rate, scale=1.0):
    """A rising and a falling note: 0.4 s from 2 to 3.6 kHz, or `scale` times as high and as quick."""
    pause = np.zeros(round(0.1 / scale * rate))
    rise = sweep(2000 * scale, 3200 * scale, 0.15 / scale, rate)
    return np.concatenate([rise, pause, sweep(3600 * scale, 2400 * scale, 0.15 / scale, rate)])


def trill(rate):
    """Eight quick notes in the whistle's band."""
    return np.tile(np.append(sweep(3400, 2300, 0.025, rate), np.zeros(round(0.025 * rate))), 8)


def planted(seconds, rate, calls, seed=0, amplitude=0.05):
    """Noise with each of `calls` added at its key, in seconds."""
    samples = noise(seconds, seed, 0.01, rate)
    for start, call in calls.items():
        samples[round(start * rate) :][: len(call)] += amplitude * call
    return samples
