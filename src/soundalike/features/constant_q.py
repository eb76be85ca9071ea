"""The constant-Q transform (Serizel et al. 2017, 2.3)."""

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.multirate import Resampler
from soundalike.dsp.shapes import framed
from soundalike.errors import require
from soundalike.features.bands import band_limits
from soundalike.features.framing import check_frames, in_tiles, numbered
from soundalike.graph import Block, Node, feature
from soundalike.parallel import batches

# Halving the rate keeps what lies below 0.25 of the new rate, and its aliases stay 95 dB down.
_REACH = 14
_TAPS = np.arange(-_REACH, _REACH + 1)
_HALF_BAND = np.sinc(_TAPS / 2) * np.kaiser(len(_TAPS), 10.5) / 2
_CLEAN = 0.25

KERNEL_LIMIT = 2**25


@feature
def cqt(audio: Node, *, bins: int = 84, per_octave: int = 12, low: float = 32.70319566257483, hop: int = 512) -> Node:
    """Magnitude of the constant-Q transform, every `hop` samples (Serizel et al. 2017, eq. 7).

    Bin k of `bins` lies at `f = low * 2 ** (k / per_octave)` Hz; `low` defaults to the note C1. It is the
    correlation with a complex tone under a Hann window of `N = Q rate / f` samples, where `Q = (r + 1) / (r - 1)`
    and `r = 2 ** (2 / per_octave)`. The window sums to `sqrt(N)`, so white noise is equally strong in all bins.
    """
    check_frames(2, hop)
    require(1 <= per_octave <= 192, "per_octave must be between 1 and 192")
    require(1 <= bins <= 20 * per_octave, f"bins must be between 1 and {20 * per_octave}")
    require(low > 0, "low must be above 0 Hz")
    hz = low * 2 ** (np.arange(bins) / per_octave)
    quality = 1 / np.tanh(np.log(2) / per_octave)
    band_limits(audio, 0, hz[-1] * (1 + 0.75 / quality))  # the top bin's band must fit too
    lengths = quality * audio.rate / hz
    require(lengths[0] <= 2**22, "low is too low: its window would be over 4,194,304 samples long")

    # Each octave is analysed at the lowest rate that holds it and still has a sample on every frame's centre.
    octaves = [slice(max(0, stop - per_octave), stop) for stop in range(bins, 0, -per_octave)]
    tops = np.array([hz[octave][-1] for octave in octaves]) * (1 + 4 / quality)
    most_halvings = np.log2(hop & -hop)  # of the largest power of two that divides the hop
    halvings = np.clip(np.log2(_CLEAN * audio.rate / tops), 0, most_halvings)
    decimations = (2 ** halvings.astype(int)).tolist()
    longest_windows = [lengths[octave][0] for octave in octaves]
    weights = per_octave * np.divide(longest_windows, decimations).sum()
    require(weights <= KERNEL_LIMIT, "the windows are too long; raise low, or make hop a power of two")
    banks = [_kernels(lengths[octave], quality, step) for octave, step in zip(octaves, decimations, strict=True)]
    coarsest = decimations[-1]
    margin = (int(lengths[0] / 2) // coarsest + _REACH + 2) * coarsest
    halve = Resampler(_HALF_BAND, _REACH, down=2)

    def compute(window: Block, count: int) -> Block:
        samples = window[:, 0]
        step = 1
        magnitudes = np.empty((count, bins), np.float32)
        for octave, decimation, kernels in zip(octaves, decimations, banks, strict=True):
            while step < decimation:
                samples = halve(samples)
                step *= 2
            frames = framed(samples, margin // step - len(kernels) // 2, count, len(kernels), hop // step)
            for batch in batches(count, max(16, 2**17 // len(kernels))):
                products = np.ascontiguousarray(frames[batch]) @ kernels
                np.abs(products.view(np.complex64), out=magnitudes[batch, octave])
        return magnitudes

    columns = numbered("cqt", bins)
    return in_tiles(audio, compute, margin=margin, hop=hop, columns=columns, frequencies=hz, kind="magnitudes")


def _kernels(lengths: Array, quality: float, step: int) -> Array:
    """Real and imaginary parts side by side, at every `step` samples."""
    reach = int(lengths[0] / 2 / step)
    place = step * np.arange(-reach, reach + 1)[:, None] / lengths
    windows = np.cos(np.pi * place) ** 2 * (np.abs(place) < 0.5)
    windows = windows * np.sqrt(lengths) / windows.sum(axis=0)
    kernels: Array = windows * np.exp(2j * np.pi * quality * place)
    return kernels.astype(np.complex64).view(np.float32)
