"""Signals with known answers, and ways to feed them to the product."""

import numpy as np

from soundalike.graph.run import run_whole
from soundalike.io.audio import write_wav

RATE = 22050


def tone(hz, seconds=1.0, amplitude=0.5, rate=RATE):
    return (amplitude * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def noise(seconds=1.0, seed=0, amplitude=0.1, rate=RATE):
    return amplitude * np.random.default_rng(seed).standard_normal(round(seconds * rate), dtype=np.float32)


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_wav(path, [samples], rate)
    return path


def streamed(node, samples, cuts=(), rate=RATE):
    """A node's rows when the samples arrive in blocks that end at `cuts`."""
    return run_whole([node], np.split(samples, sorted(cuts)), rate)[0]
