"""The baseline for finding calls: normalised cross-correlation of spectrograms, as in monitoR and scikit-maad."""

from functools import cache
from itertools import islice

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.signal import find_peaks

from soundalike.dsp.stft import stft
from soundalike.io.audio import Clip, read
from soundalike.regions import Detection, suppressed

FRAMES_AT_ONCE = 4096
MOST_PEAKS = 1000

MARGIN = 6
"""Bins on each side of a template's band, so that it shows where the call is not."""

STEADY_VARIANCE = 4.0
"""Added to the variance under a template, in dB squared, so that faint noise cannot correlate well."""

RANGE = 80
"""dB under a recording's peak that its spectrogram keeps."""


def frame_size(rate):
    return 256 if rate < 20_000 else 512


@cache
def spectrogram(path):
    """(bins, frames) of blurred dB over each bin's median, and the sample rate."""
    samples, rate = read(Clip(path))
    size = frame_size(rate)
    levels = 20 * np.log10(np.abs(stft(samples, size=size, hop=size // 2)) + 1e-10)
    levels = gaussian_filter(np.maximum(levels - levels.max(), -RANGE).astype(np.float32), 1)
    return np.maximum(levels - np.median(levels, axis=0), 0).T, rate


@cache
def end_to_end(paths):
    """The spectrograms of recordings of one rate as one image, and each one's first frame."""
    images = [spectrogram(path)[0] for path in paths]
    return np.ascontiguousarray(np.hstack(images)), np.cumsum([0] + [each.shape[1] for each in images])


def sliding_products(template, image):
    """The sum of the template times the image under it, for each first frame."""
    length = template.shape[1]
    products = np.zeros(image.shape[1] + length, np.float32)
    for first in range(0, image.shape[1], FRAMES_AT_ONCE):
        for lag, each in enumerate(template.T @ image[:, first : first + FRAMES_AT_ONCE]):
            products[first + length - lag :][: len(each)] += each
    return products[length:]


def template_of(clip):
    """A clip's levels, and their bins: its band, or if it has none the bins in which it rises most."""
    levels, rate = spectrogram(clip.path)
    frame_rate = rate / (frame_size(rate) // 2)
    first = int(clip.start * frame_rate)
    template = levels[:, first : max(first + 2, round(min(clip.span[1] * frame_rate, levels.shape[1])))]
    if clip.low is None:
        rise = gaussian_filter(np.square(template).mean(axis=1), 2)
        inside = np.flatnonzero(rise >= 0.3 * rise.max())
    else:
        hz = np.linspace(0, rate / 2, len(levels))
        inside = np.flatnonzero((hz >= clip.low) & (hz <= clip.high))
    bins = slice(max(0, inside[0] - MARGIN), inside[-1] + 1 + MARGIN)
    return template[bins], bins, frame_rate


@cache
def peaks_of(paths, clip):
    template, bins, frame_rate = template_of(clip)
    image, firsts = end_to_end(paths)
    image = image[bins]
    template = template - template.mean()
    length = template.shape[1]
    products = sliding_products(template, image)

    def window_sums(values):
        totals = np.cumsum(np.pad(values, (1, length - 1), mode="edge"), dtype=np.float64)
        return totals[length:] - totals[:-length]

    squares = window_sums(np.einsum("bf,bf->f", image, image))
    spread = squares - window_sums(image.sum(axis=0)) ** 2 / template.size
    correlation = products / (
        np.sqrt(np.maximum(spread, 0) + template.size * STEADY_VARIANCE) * np.linalg.norm(template)
    )
    frames, _ = find_peaks(np.pad(correlation, 1, constant_values=-1), distance=length)
    found = []
    for frame in frames[np.argsort(-correlation[frames - 1])[:MOST_PEAKS]] - 1:
        owner = np.searchsorted(firsts, min(frame + length // 2, firsts[-1] - 1), side="right") - 1
        start = max(0, frame - firsts[owner]) / frame_rate
        score = float(correlation[frame])
        found.append(Detection(paths[owner].name, start, start + length / frame_rate, "", score, "correlation"))
    return found


def correlate(paths, clips, limit=None):
    """Detections by the best of the examples, best first."""
    found = [detection for clip in clips for detection in peaks_of(tuple(paths), clip)]
    return list(islice(suppressed(sorted(found, key=lambda detection: -detection.score)), limit))
