"""The baseline for finding calls: normalised cross-correlation of spectrograms, as in monitoR and scikit-maad."""

from functools import cache

import numpy as np
from scipy import fft
from scipy.signal import find_peaks

from soundalike.dsp.stft import stft
from soundalike.io.audio import Clip, read
from soundalike.regions import Detection, suppressed

RANGE = 80
"""dB under a recording's peak that its spectrogram keeps."""


def frame_size(rate):
    return 256 if rate < 20_000 else 512


@cache
def spectrogram(path):
    """(bins, frames) of dB, and the sample rate."""
    samples, rate = read(Clip(path))
    size = frame_size(rate)
    levels = 20 * np.log10(np.abs(stft(samples, size=size, hop=size // 2)) + 1e-10)
    return np.maximum(levels - levels.max(), -RANGE).T.astype(np.float32), rate


@cache
def end_to_end(paths):
    """The spectrograms of recordings of one rate as one image, each one's first frame, and the image's FFT in time."""
    images = [spectrogram(path)[0] for path in paths]
    image = np.hstack(images)
    firsts = np.cumsum([0] + [each.shape[1] for each in images])
    size = fft.next_fast_len(image.shape[1], real=True)
    return image, firsts, fft.rfft(image, size), size


def template_of(clip):
    """A clip's levels, and their bins: its band, or if it has none the bins in which it rises most."""
    levels, rate = spectrogram(clip.path)
    frame_rate = rate / (frame_size(rate) // 2)
    first = int(clip.start * frame_rate)
    template = levels[:, first : max(first + 2, round(min(clip.span[1] * frame_rate, levels.shape[1])))]
    if clip.low is None:
        rise = np.quantile(template, 0.95, axis=1) - np.median(levels, axis=1)
        rise = np.convolve(rise, np.ones(5) / 5, "same")
        inside = np.flatnonzero(rise >= rise.max() - min(6, abs(rise.max()) / 2))
    else:
        hz = np.linspace(0, rate / 2, len(levels))
        inside = np.flatnonzero((hz >= clip.low) & (hz <= clip.high))
    bins = slice(max(0, inside[0] - 2), inside[-1] + 3)
    return template[bins], bins, frame_rate


@cache
def peaks_of(paths, clip):
    template, bins, frame_rate = template_of(clip)
    image, firsts, spectra, size = end_to_end(paths)
    template = template - template.mean()
    length = template.shape[1]
    joint = sum(each * fft.rfft(own, size).conj() for each, own in zip(spectra[bins], template, strict=True))
    products = fft.irfft(joint, size)[: image.shape[1]]

    def window_sums(values):
        totals = np.cumsum(np.pad(values.sum(axis=0, dtype=np.float64), (1, length - 1), mode="edge"))
        return totals[length:] - totals[:-length]

    spread = window_sums(np.square(image[bins])) - window_sums(image[bins]) ** 2 / template.size
    correlation = products / (np.sqrt(np.maximum(spread, 1)) * np.linalg.norm(template))
    frames, _ = find_peaks(np.pad(correlation, 1, constant_values=-1), distance=length)
    found = []
    for frame in sorted(frames - 1, key=lambda frame: -correlation[frame])[:5000]:
        owner = np.searchsorted(firsts, min(frame + length // 2, firsts[-1] - 1), side="right") - 1
        start = max(0, frame - firsts[owner]) / frame_rate
        score = float(correlation[frame])
        found.append(Detection(paths[owner].name, start, start + length / frame_rate, "", score, "correlation"))
    return found


def correlate(paths, clips, limit=None):
    """Detections by the best of the examples, best first."""
    found = [detection for clip in clips for detection in peaks_of(tuple(paths), clip)]
    return list(suppressed(sorted(found, key=lambda detection: -detection.score)))[:limit]
