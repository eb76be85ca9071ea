"""Features of the waveform in each frame (Serizel et al. 2017, 3.1)."""

from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.shapes import MOMENTS, WeightedMoments, framed, lagged_products, mean_square
from soundalike.dsp.summaries import ratio
from soundalike.errors import require
from soundalike.features.framing import check_frames, in_tiles, numbered
from soundalike.graph import Block, Node, feature


@feature
def envelope(audio: Node, *, size: int = 1024, hop: int = 512) -> Node:
    """Root mean square of `size` samples, every `hop` (Serizel et al. 2017, 3.1).

    `sqrt(mean(x ** 2))`, with no window.
    """
    check_frames(size, hop)

    def compute(frames: Block) -> Block:
        return np.sqrt(mean_square(frames[:, :, 0]))

    return audio.slide(compute, size=size, step=hop, columns=["envelope"], kind="magnitudes")


@feature
def zero_crossings(
    audio: Node, *, size: int = 1024, hop: int = 512, per: Literal["frame", "sample", "second"] = "frame"
) -> Node:
    """How often the waveform changes sign in `size` samples, every `hop` (Serizel et al. 2017, eq. 9).

    Zero counts as positive. `per` "frame" gives the count, "sample" divides it by `size`, and "second" by the
    frame's duration, so that a tone gives twice its frequency.
    """
    check_frames(size, hop)
    scale = {"frame": 1, "sample": 1 / size, "second": audio.rate / size}[per]
    counter = np.uint16 if size <= 2**16 else np.uint32

    def compute(samples: Block, count: int) -> Array:
        negative = samples[:, 0] < 0
        changes = (negative[1:] != negative[:-1]).astype(counter)
        return np.asarray(framed(changes, 0, count, size - 1, hop).sum(axis=1, dtype=counter) * float(scale))

    return in_tiles(audio, compute, margin=size // 2, hop=hop, pad="edge", columns=["zero_crossings"], unit=f"1/{per}")


@feature
def waveform_moments(audio: Node, *, size: int = 1024, hop: int = 512) -> Node:
    """Temporal centroid, width, asymmetry and flatness of `size` samples, every `hop` (Serizel et al. 2017, 3.1).

    These are the mean, standard deviation, skewness and excess kurtosis of time, weighted by `|x|`. The first two
    are in seconds, the centroid from the frame's centre. Silence gives zeros.
    """
    check_frames(size, hop)
    moments = WeightedMoments((np.arange(size) - size // 2) / audio.rate, len(MOMENTS))
    columns = [f"temporal_{name}" for name in MOMENTS]
    return audio.slide(lambda frames: moments(np.abs(frames[:, :, 0])), size=size, step=hop, columns=columns)


@feature
def autocorrelation(audio: Node, *, count: int = 12, size: int = 1024, hop: int = 512) -> Node:
    """Normalised autocorrelation at lags of 1 to `count` samples (Serizel et al. 2017, 3.1).

    `sum(x[n] x[n + k]) / sqrt(sum(x[n] ** 2) sum(x[n + k] ** 2))`, each sum over the part of a frame that
    overlaps itself at lag k. Frames hold `size` samples, every `hop`. Silence gives zeros.
    """
    check_frames(size, hop)
    require(1 <= count < size, f"count must be between 1 and {size - 1}")

    def norms(always: Block, ends: Block) -> Block:
        energies = np.column_stack([np.vecdot(always, always), np.square(ends[:, :-1])])
        return np.asarray(np.sqrt(np.cumsum(energies, axis=1)[:, ::-1]))

    def compute(windows: Block) -> Array:
        frames = windows[:, :, 0]
        earlier = norms(frames[:, :-count], frames[:, -count:])
        later = norms(frames[:, count:], frames[:, count - 1 :: -1])
        products = lagged_products(frames, count)[:, 1:]
        return np.asarray(ratio(products, earlier * later).clip(-1, 1))

    return audio.slide(compute, size=size, step=hop, columns=numbered("autocorrelation", count, 1))
