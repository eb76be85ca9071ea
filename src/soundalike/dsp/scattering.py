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
    step = 2 ** (1 / per_octave)
    narrowest = _WIDTH / span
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

    @property
    def bins(self) -> int:
        """How much of a spectrum the filters reach."""
        return max(first + len(gains) for first, gains in self.filters)

    def modulus_spectra(self, spectra: Array, length: int) -> Array:
        """The spectrum of each filter's envelope."""
        return fourier.spectra(np.abs(band_signals(spectra, length, self.filters, self.samples)))


class Scattering:
    """Paths are sorted by order, then by falling frequency of the first wavelet, then of the second."""

    def __init__(self, octaves: int, per_octave: int, second_order: bool, hop: int) -> None:
        self.span = 2**octaves
        self.hop = hop
        self.margin = math.ceil(10 * self.span / hop) * hop
        self.first = _wavelets(self.span, per_octave)
        # An envelope varies more slowly than its carrier, so only lower second wavelets find anything in it.
        self.second: list[tuple[Morlet, int]] = []  # each with the count of first wavelets that it follows
        computed: list[tuple[int, int]] = []
        for second in _wavelets(self.span, 1) if second_order else []:
            count = sum(_octave(first) < _octave(second) for first in self.first)
            if count:
                computed += [(i, len(self.second)) for i in range(count)]
                self.second.append((second, count))
        self.pairs = [(self.first[i], self.second[j][0]) for i, j in sorted(computed)]
        lower_orders = 1 + len(self.first)
        ranks = sorted(range(len(computed)), key=computed.__getitem__)
        self._order = [*range(lower_orders), *(lower_orders + rank for rank in ranks)]
        self._plan = lru_cache(maxsize=16)(self._make_plan)

    def __call__(self, signals: Array, count: int) -> Array:
        """(signals, paths, `count`) from (signals, time); the first result lies `margin` samples in."""
        length = padded_length(signals.shape[1] - 1, self.hop)
        low_pass, first_stages, second_stages = self._plan(length)
        kept = len(low_pass)
        spectra = fourier.spectra(signals, length)
        wanted = max([kept, *(stage.bins for stage in second_stages)])

        envelopes = np.empty((len(signals), len(self.first), wanted), np.complex64)
        first_scales: list[int] = []
        for stage in first_stages:
            found = stage.modulus_spectra(spectra, length)[..., :wanted]
            row = len(first_scales)
            envelopes[:, row : row + len(stage.filters), : found.shape[2]] = found
            first_scales += [stage.samples] * len(stage.filters)

        # The low bins of every path, and the factor by which its unscaled transforms have raised it.
        low_bins = [spectra[:, None, :kept], envelopes[..., :kept]]
        scales = [length, *first_scales]
        for stage, (_, inputs) in zip(second_stages, self.second, strict=True):
            found = stage.modulus_spectra(envelopes[:, :inputs], length)
            low_bins.append(found[:, :, 0, :kept])
            scales += [scale * stage.samples for scale in first_scales[:inputs]]

        frames = length // self.hop
        averaged = np.fft.irfft(np.concatenate(low_bins, axis=1) * low_pass, frames)
        averaged *= frames
        start = self.margin // self.hop
        paths = averaged[..., start : start + count] / np.array(scales, np.float32)[:, None]
        np.maximum(paths[:, 1:], 0, out=paths[:, 1:])
        return np.asarray(paths[:, self._order])

    def _make_plan(self, length: int) -> tuple[Array, list[_Stage], list[_Stage]]:
        def stage(wavelets: list[Morlet], rate: float, scale: float) -> _Stage:
            filters = []
            for wavelet in wavelets:
                first, gains = wavelet.gains(length)
                filters.append((first, (gains * scale).astype(np.float32)))
            samples = fourier.fast_size(math.ceil(length * max(rate, 4 / self.span)) + 2)
            return _Stage(filters, min(length, samples))

        firsts = []
        row = 0
        for _, group in groupby(self.first, _octave):
            wavelets = list(group)
            # Wide enough for the modulus, whose band is wider than the wavelet's, and for all that is sought in it.
            sought = [2 * second.high for second, count in self.second if count > row]
            firsts.append(stage(wavelets, max([12 * wavelets[0].width, *sought]), 1 / length))
            row += len(wavelets)
        seconds = [stage([second], second.high - second.low, 1) for second, _ in self.second]
        cycles = np.arange(length // (2 * self.span) + 1) / length
        low_pass = np.exp(-0.5 * (cycles * self.span / _WIDTH) ** 2)
        return low_pass.astype(np.float32), firsts, seconds
