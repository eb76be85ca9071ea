"""Audio and its short-time spectrum (Serizel et al. 2017, 2.1 and 2.2)."""

from fractions import Fraction

import numpy as np

from soundalike.dsp.windows import Window, periodic_window
from soundalike.errors import require
from soundalike.graph import Block, Clock, Node, declare_input, feature


@feature
def audio(*, rate: int = 22050) -> Node:
    """The recording as one channel, resampled to `rate` Hz, with full scale at 1."""
    require(100 <= rate <= 1_000_000, "rate must be between 100 and 1,000,000 Hz")
    return Node(Clock(Fraction(1, rate)), ("audio",), kind="audio")


@feature
def spectrum(audio: Node, *, size: int = 1024, hop: int = 512, window: Window = "hann") -> Node:
    """Magnitude of the Fourier transform of `size` samples, every `hop` (Serizel et al. 2017, eq. 3)."""
    require(2 <= size <= 2**20, "size must be between 2 and 1,048,576 samples")
    require(hop >= 1, "hop must be at least 1 sample")
    taper = periodic_window(window, size)
    hz = np.fft.rfftfreq(size, 1 / audio.rate)

    def compute(frames: Block) -> Block:
        from scipy.fft import rfft

        return np.asarray(np.abs(rfft(frames[:, :, 0] * taper)))

    columns = [f"spectrum_{i}" for i in range(len(hz))]
    return audio.slide(compute, size=size, step=hop, columns=columns, frequencies=hz, kind="magnitudes")


declare_input("audio", audio, "audio")
declare_input("spectrum", spectrum, "magnitudes")
