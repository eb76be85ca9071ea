"""Audio and its short-time spectrum (Serizel et al. 2017, 2.1 and 2.2)."""

from fractions import Fraction
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.fourier import mean_spectra
from soundalike.dsp.windows import Window, periodic_window
from soundalike.errors import require
from soundalike.features.framing import check_frames, numbered
from soundalike.graph import Block, Clock, Node, declare_input, feature


@feature
def audio(*, rate: int = 22050) -> Node:
    """The recording as one channel, resampled to `rate` Hz, with full scale at 1 (Serizel et al. 2017, 2.1).

    Channels are averaged. Nothing above half of `rate` remains, so raise it for bats and insects.
    """
    require(100 <= rate <= 1_000_000, "rate must be between 100 and 1,000,000 Hz")
    return Node(Clock(Fraction(1, rate)), ("audio",), kind="audio")


@feature
def preemphasis(audio: Node, *, coefficient: float = 0.97) -> Node:
    """Audio with its high frequencies raised by a first-order filter (Serizel et al. 2017, 2.1).

    `y[n] = x[n] - coefficient * x[n - 1]`, with silence before the first sample. The result is audio,
    as in `spectrum(preemphasis())`.
    """
    require(0 <= coefficient <= 1, "coefficient must be between 0 and 1")

    def compute(block: Block, previous: Any, last: bool) -> tuple[Array, Any]:
        result = np.empty_like(block)
        result[:1] = -coefficient * (previous or 0.0)
        np.multiply(block[:-1], -coefficient, out=result[1:])
        result += block
        return result, block[-1, 0] if len(block) else previous

    return audio.scan(compute)


@feature
def spectrum(audio: Node, *, size: int = 1024, hop: int = 512, window: Window = "hann") -> Node:
    """Magnitude of the Fourier transform of `size` samples, every `hop` (Serizel et al. 2017, eq. 3).

    `|sum(w[n] x[i hop - size / 2 + n] exp(-2 pi j k n / size))|` for frame i and bin k, where w is the
    periodic `window`. Silence pads both ends, and nothing is scaled. `soundalike.dsp.stft` holds the complex
    transform and its inverse.
    """
    check_frames(size, hop)
    # As many frames at a time as stay in cache. NumPy multiplies fastest when both arrays have one shape.
    tapers = np.tile(size * periodic_window(window, size), (max(4, 2**15 // size), 1))
    hz = np.fft.rfftfreq(size, 1 / audio.rate)

    def compute(frames: Block) -> Block:
        magnitudes = np.empty((len(frames), len(hz)), np.float32)
        for first in range(0, len(frames), len(tapers)):
            tapered = frames[first : first + len(tapers), :, 0].copy()
            tapered *= tapers[: len(tapered)]
            np.abs(mean_spectra(tapered), out=magnitudes[first : first + len(tapers)])
        return magnitudes

    columns = numbered("spectrum", len(hz))
    return audio.slide(compute, size=size, step=hop, columns=columns, frequencies=hz, kind="magnitudes")


declare_input("audio", audio, "audio")
declare_input("signal", audio)
declare_input("spectrum", spectrum, "magnitudes")
