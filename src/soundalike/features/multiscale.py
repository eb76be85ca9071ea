"""Pyramids and wavelets (Serizel et al. 2017, 2.4)."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.fourier import mean_spectra
from soundalike.dsp.morlet import Morlet, band_signals, padded_length
from soundalike.dsp.multirate import Resampler
from soundalike.dsp.shapes import framed, mean_square
from soundalike.errors import require, unknown
from soundalike.features.framing import TILE, check_frames, in_tiles, numbered
from soundalike.graph import Block, Node, feature

Split = Callable[[Array], tuple[Array, Array]]
"""From a signal to one level of a pyramid, and the half-rate signal that the next level is made from."""

_BINOMIAL = np.array([1, 4, 6, 4, 1]) / 16


@feature
def pyramid(
    audio: Node,
    *,
    kind: Literal["gaussian", "laplacian", "qmf"] = "laplacian",
    octaves: int = 8,
    level: int | None = None,
    size: int = 1024,
    hop: int = 512,
) -> Node:
    """Energy at each level of a Gaussian, Laplacian or quadrature mirror pyramid (Serizel et al. 2017, 2.4).

    For the `kind` "gaussian", level 0 is the audio, and each further level is the one before, filtered by
    `[1, 4, 6, 4, 1] / 16`, at half its rate. A "laplacian" level is the Gaussian one less the next, interpolated.
    "qmf" is `wavelets(wavelet="sym8")`. Level `octaves`, the last, is the low band that remains. A row is each level's
    mean square over `size` samples, every `hop`, the lowest band first. With a `level`, the result is that level's
    own samples, at their own rate.
    """
    if kind == "qmf":
        return _discrete(audio, "pyramid", "sym8", octaves, level, size, hop)
    reduce = Resampler(_BINOMIAL, 2, down=2)
    expand = Resampler(2 * _BINOMIAL, 2, up=2)

    def split(samples: Array) -> tuple[Array, Array]:
        coarser = reduce(samples)
        return samples if kind == "gaussian" else samples - expand(coarser)[: len(samples)], coarser

    return _levels(audio, "pyramid", split, len(_BINOMIAL), False, octaves, level, size, hop)


@feature
def wavelets(
    audio: Node,
    *,
    wavelet: str = "morlet",
    octaves: int = 8,
    per_octave: int | None = None,
    level: int | None = None,
    size: int = 1024,
    hop: int = 512,
) -> Node:
    """Energy at each scale of a continuous or a discrete wavelet transform (Serizel et al. 2017, eq. 8).

    The `wavelet` "morlet" gives the continuous transform with `exp(6 j t - t ** 2 / 2)`, at `per_octave` scales (4
    by default) in each of `octaves` octaves down from 0.35 of the rate. A tone at a scale's frequency gives its own
    mean square. A discrete wavelet of PyWavelets, such as "haar", "db4" or "sym8", gives the details of `octaves`
    octaves and the approximation that remains; those of an orthogonal wavelet add up to the audio's mean square.

    A row covers `size` samples, every `hop`, the lowest band first; `size=1, hop=1` is the full continuous scalogram.
    With a `level`, the result is the discrete coefficients themselves, at their own rate: 0 is the finest details and
    `octaves` the approximation.
    """
    if wavelet.lower() != "morlet":
        require(per_octave in (None, 1), "a discrete wavelet has one scale per octave")
        return _discrete(audio, "wavelets", wavelet.lower(), octaves, level, size, hop)
    require(level is None, "level needs a discrete wavelet, such as 'db4'")
    return _continuous(audio, octaves, 4 if per_octave is None else per_octave, size, hop)


def _discrete(audio: Node, name: str, wavelet: str, octaves: int, level: int | None, size: int, hop: int) -> Node:
    import pywt

    known = pywt.wavelist(kind="discrete")
    if wavelet not in known:
        raise unknown("wavelet", wavelet, ["morlet", *known])
    taps = np.array(pywt.Wavelet(wavelet).filter_bank[:2])[:, ::-1]
    low, high = (Resampler(each, len(each) // 2 - 1, down=2) for each in taps)
    return _levels(
        audio, name, lambda samples: (high(samples), low(samples)), taps.shape[1], True, octaves, level, size, hop
    )


def _levels(
    audio: Node,
    name: str,
    split: Split,
    taps: int,
    critical: bool,
    octaves: int,
    level: int | None,
    size: int,
    hop: int,
) -> Node:
    """`critical` levels have half their input's rate and keep its sum of squares, not its mean square."""
    require(1 <= octaves <= 14, "octaves must be between 1 and 14")
    require(level is None or 0 <= level <= octaves, f"level must be between 0 and {octaves}")
    steps = [2 ** min(i + critical, octaves) for i in range(octaves + 1)]

    def levels(window: Block, count: int) -> list[Array]:
        found = []
        rest = window[:, 0]
        for _ in range(min(count, octaves)):
            one, rest = split(rest)
            found.append(one)
        return [*found, rest]

    if level is not None:
        step = steps[level]
        reach = 2 * taps

        def samples(window: Block, count: int) -> Array:
            return levels(window, level + 1)[level][reach : reach + count]

        return in_tiles(audio, samples, margin=reach * step, hop=step, columns=[f"{name}_{level}"])

    check_frames(size, hop)
    require(
        size % steps[-1] == hop % steps[-1] == 0,
        f"for {octaves} octaves, size and hop must be multiples of {steps[-1]}",
    )
    margin = (size // steps[-1] // 2 + taps + 1) * steps[-1]

    def energies(window: Block, count: int) -> Array:
        columns = [
            mean_square(framed(one, (margin - size // 2) // step, count, size // step, hop // step)) / step**critical
            for one, step in zip(levels(window, octaves), steps, strict=True)
        ]
        return np.stack(columns[::-1], axis=1)

    hz = audio.rate / 2 ** (np.arange(octaves, -1, -1) + 1.5)
    columns = numbered(name, octaves + 1)[::-1]
    return in_tiles(audio, energies, margin=margin, hop=hop, columns=columns, frequencies=hz, kind="energies")


def _continuous(audio: Node, octaves: int, per_octave: int, size: int, hop: int) -> Node:
    check_frames(size, hop, least=1)
    require(1 <= octaves <= 14, "octaves must be between 1 and 14")
    require(1 <= per_octave <= 48, "per_octave must be between 1 and 48")
    centres = 2 ** (np.arange(1 - octaves * per_octave, 1) / per_octave - 1.5)
    bank = [Morlet(centre, centre / 6) for centre in centres]
    # A band's energy is summed from as few samples as describe it, but from 32 or more in a frame.
    coarsest = math.gcd(size, size // 2, hop, 2 ** max(0, size.bit_length() - 6))
    margin = (int(5 / centres[0] + size) // coarsest + 1) * coarsest

    def step_of(wavelet: Morlet) -> int:
        return min(coarsest, 2 ** int(-math.log2(8 * wavelet.width)))

    @lru_cache(maxsize=16)
    def plan(length: int) -> list[tuple[int, list[tuple[int, Array]]]]:
        def centred(wavelet: Morlet, step: int) -> tuple[int, Array]:
            first, gains = wavelet.gains(length)
            advance = np.exp(1j * np.pi * (step - 1) / length * np.arange(len(gains)))  # to the middle of each step
            return first, (gains * advance * np.sqrt(2)).astype(np.complex64)

        return [(step, [centred(wavelet, step) for wavelet in group]) for step, group in groupby(bank, step_of)]

    def compute(window: Block, count: int) -> Array:
        length = padded_length(len(window), coarsest)
        spectrum = mean_spectra(window[:, 0], length)
        rows = []
        for step, filters in plan(length):
            parts = band_signals(spectrum, length, filters, length // step).view(np.float32)  # real, imaginary, real...
            first = 2 * (margin - size // 2) // step
            frames = framed(parts, first, count, 2 * size // step, 2 * hop // step)
            rows.append(2 * mean_square(frames))
        return np.concatenate(rows).T

    tile_samples = max(TILE // 4, 2 ** (8 * margin).bit_length())
    tile = max(1, (tile_samples - 2 * margin - 1) // hop)
    columns = numbered("wavelets", len(bank))
    hz = centres * audio.rate
    return in_tiles(audio, compute, margin=margin, hop=hop, tile=tile, columns=columns, frequencies=hz, kind="energies")
