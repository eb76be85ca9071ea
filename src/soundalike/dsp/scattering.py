"""Time scattering of two orders (Andén and Mallat 2014), with the filters that kymatio chooses."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp import fourier
from soundalike.dsp.morlet import Morlet, band_signals, padded_length

_WIDTH = 0.1
"""The low-pass filter's deviation in frequency, times its span in samples."""


def _wavelets(span: int, per_octave: int) -> list[Morlet]:
    """From the top down: constant Q, crossing at half power, then constant width where they would outlast `span`."""
    step, narrowest = 2 ** (1 / per_octave), _WIDTH / span
    centre = max(1 / (1 + step**3), 0.35)
    width = centre * (step - 1) / (step + 1) / math.sqrt(math.log(2))
    bank = [Morlet(centre, width)] if width > narrowest else []
    while bank and bank[-1].width > narrowest * step:
        bank.append(Morlet(bank[-1].centre / step, bank[-1].width / step))
    elbow = bank[-1].centre if bank else width
    return bank + [Morlet(elbow * (1 - i / per_octave), narrowest) for i in range(1, per_octave)]


def _octave(wavelet: Morlet) -> int:
    """How many times the rate could be halved with the wavelet still below Nyquist."""
    return math.floor(-math.log2(min(wavelet.centre + 5 * wavelet.width, 0.5))) - 1


@dataclass(frozen=True)
class _Stage:
    """Filters whose outputs are computed together, each at `samples` times."""

    filters: list[tuple[int, Array]]
    samples: int


class Scattering:
    """Paths are sorted by order, then by falling frequency of the first wavelet, then of the second."""

    def __init__(self, octaves: int, per_octave: int, second_order: bool, hop: int) -> None:
        self.span, self.hop = 2**octaves, hop
        self.margin = -(-10 * self.span // hop) * hop
        self.first = _wavelets(self.span, per_octave)
        # An envelope varies more slowly than its carrier, so only lower second wavelets find anything in it.
        seconds = _wavelets(self.span, 1) if second_order else []
        counts = [sum(_octave(first) < _octave(second) for first in self.first) for second in seconds]
        self.second = [(second, count) for second, count in zip(seconds, counts, strict=True) if count]
        computed = [(i, j) for j, (_, count) in enumerate(self.second) for i in range(count)]
        self.pairs = [(self.first[i], self.second[j][0]) for i, j in sorted(computed)]
        ranks = sorted(range(len(computed)), key=computed.__getitem__)
        self._order = [*range(1 + len(self.first)), *(1 + len(self.first) + rank for rank in ranks)]
        self._plan = lru_cache(maxsize=16)(self._make_plan)

    def __call__(self, signals: Array, count: int) -> Array:
        """(signals, paths, `count`) from (signals, time); the first result lies `margin` samples in."""
        length = padded_length(signals.shape[1] - 1, self.hop)
        low_pass, firsts, seconds = self._plan(length)
        spectra, kept = fourier.spectra(signals, length), len(low_pass)
        wanted = max([kept, *(first + len(gains) for stage in seconds for first, gains in stage.filters)])
        envelopes = np.empty((len(signals), len(self.first), wanted), np.complex64)
        row = 0
        for stage in firsts:
            found = fourier.spectra(np.abs(band_signals(spectra, length, stage.filters, stage.samples)))[..., :wanted]
            envelopes[:, row : row + len(stage.filters), : found.shape[2]] = found
            row += len(stage.filters)
        scales = [length, *(stage.samples for stage in firsts for _ in stage.filters)]
        slow = [spectra[:, None, :kept], envelopes[..., :kept]]
        for stage, (_, inputs) in zip(seconds, self.second, strict=True):
            moduli = np.abs(band_signals(envelopes[:, :inputs], length, stage.filters, stage.samples)[:, :, 0])
            slow.append(fourier.spectra(moduli)[..., :kept])
            scales += [scale * stage.samples for scale in scales[1 : 1 + inputs]]
        averaged = np.fft.irfft(np.concatenate(slow, axis=1) * low_pass, length // self.hop)
        averaged *= length // self.hop
        paths = averaged[..., self.margin // self.hop :][..., :count] / np.array(scales, np.float32)[:, None]
        np.maximum(paths[:, 1:], 0, out=paths[:, 1:])
        return np.asarray(paths[:, self._order])

    def _make_plan(self, length: int) -> tuple[Array, list[_Stage], list[_Stage]]:
        def stage(wavelets: list[Morlet], rate: float, scale: float) -> _Stage:
            filters = [
                (first, (gains * scale).astype(np.float32)) for first, gains in (w.gains(length) for w in wavelets)
            ]
            samples = fourier.fast_size(math.ceil(length * max(rate, 4 / self.span)) + 2)
            return _Stage(filters, min(length, samples))

        firsts, row = [], 0
        for _, group in groupby(self.first, _octave):
            wavelets = list(group)
            # Wide enough for the modulus, whose band is wider than the wavelet's, and for all that is sought in it.
            sought = [2 * second.high for second, count in self.second if count > row]
            firsts.append(stage(wavelets, max([12 * wavelets[0].width, *sought]), 1 / length))
            row += len(wavelets)
        seconds = [stage([second], second.high - second.low, 1) for second, _ in self.second]
        cycles = np.arange(length // (2 * self.span) + 1) / length
        return np.exp(-0.5 * (cycles * self.span / _WIDTH) ** 2).astype(np.float32), firsts, seconds
