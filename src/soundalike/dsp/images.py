"""Texture of an image shaped (frames, bands): oriented gradients, binary patterns and level histograms."""

import math
from functools import cache
from typing import Literal

import numpy as np

from soundalike.arrays import Array

Patterns = Literal["uniform", "invariant", "all"]
Ring = Literal["square", "circle"]

ALL = slice(None)

# The eight neighbours as (frames, bands), anticlockwise from the next frame when frequency points up.
_DIRECTIONS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))


def gradient_histograms(
    image: Array,
    cell: tuple[int, int] = (8, 8),
    orientations: int = 8,
    *,
    signed: bool = False,
    weights: Array | None = None,
    own: slice = ALL,
) -> Array:
    """Summed gradient magnitude (Dalal and Triggs 2005), shaped (time cells, band cells, orientations).

    A `cell` is (frames, bands), and the last along each axis may be smaller. Angles run from change in
    time (0) through change in frequency (90 degrees); `signed` adds as many again, from 180 degrees.
    Only the frames `own` are counted, each times its entry in `weights`.
    """
    in_time, in_frequency = _gradients(np.ascontiguousarray(image, dtype=np.float32), own)
    angles = _orientation(in_time, in_frequency, orientations, signed)
    magnitude = np.square(in_time, out=in_time)
    magnitude += np.square(in_frequency, out=in_frequency)
    np.sqrt(magnitude, out=magnitude)
    if weights is not None:
        magnitude *= weights[:, None]
    frames, bands = magnitude.shape
    time_cells = math.ceil(frames / cell[0])
    band_cells = math.ceil(bands / cell[1])
    bins = 2 * orientations if signed else orientations
    slots = angles + np.arange(bands) // cell[1] * bins
    if time_cells > 1:
        slots += np.arange(frames)[:, None] // cell[0] * (band_cells * bins)
    sums = np.bincount(slots.ravel(), magnitude.ravel(), time_cells * band_cells * bins)
    return sums.reshape(time_cells, band_cells, bins)


def _gradients(image: Array, own: slice) -> tuple[Array, Array]:
    """Central differences in time and in frequency for the frames `own`. They are 0 at the image's edges."""
    in_time = np.zeros_like(image)
    np.subtract(image[2:], image[:-2], out=in_time[1:-1])
    in_frequency = np.empty_like(image)
    flat = image.ravel()
    np.subtract(flat[2:], flat[:-2], out=in_frequency.ravel()[1:-1])
    in_frequency[:, 0] = in_frequency[:, -1] = 0
    return in_time[own], in_frequency[own]


def _orientation(in_time: Array, in_frequency: Array, count: int, signed: bool) -> Array:
    # The cotangent falls steadily over half a turn, and a few comparisons cost far less than an arctangent.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        cotangent = in_time / in_frequency
    bins = np.zeros(cotangent.shape, np.uint8)
    edges = 1 / np.tan(np.pi * np.arange(1, count) / count)
    for edge in edges.astype(np.float32):
        bins += (cotangent <= edge).view(np.uint8)
    sloped = in_frequency != 0
    bins *= sloped.view(np.uint8)
    if signed:
        in_second_half = (in_frequency < 0) | (~sloped & (in_time < 0))
        bins += in_second_half.view(np.uint8) * np.uint8(count)
    return bins


def binary_patterns(image: Array, radius: int = 1, ring: Ring = "square", threshold: float = 0.0) -> Array:
    """A byte for each pixel, whose bit p says that neighbour p is more than `threshold` above it (Ojala et al. 2002).

    Beyond the image its edge repeats. A circle's diagonal neighbours are interpolated.
    """
    frames, bands = image.shape
    width = bands + 2 * radius
    # One spare frame lets each neighbour be a single contiguous run of the flattened image.
    padded = np.empty((frames + 2 * radius + 1, width), np.float32)
    inner = padded[radius : radius + frames]
    inner[:, :radius] = image[:, :1]
    inner[:, radius:-radius] = image
    inner[:, -radius:] = image[:, -1:]
    padded[:radius] = inner[0]
    padded[radius + frames :] = inner[-1]
    flat = padded.ravel()

    def shifted(later: int, higher: int) -> Array:
        start = (radius + later) * width + radius + higher
        return flat[start : start + frames * width]

    def between(later: int, higher: int) -> Array:
        """The diagonal neighbour on the circle, by bilinear interpolation."""
        reach = radius * 0.5**0.5
        near = int(reach)
        part = np.float32(reach % 1)
        sides = []
        for frames_away in (later * near, later * (near + 1)):
            closer = shifted(frames_away, higher * near)
            farther = shifted(frames_away, higher * (near + 1))
            sides.append(closer + part * (farther - closer))
        first, second = sides
        return np.asarray(first + part * (second - first))

    centre = shifted(0, 0) + np.float32(threshold) if threshold else shifted(0, 0)
    codes = np.zeros(frames * width, np.uint8)
    for later, higher in reversed(_DIRECTIONS):
        off_grid = ring == "circle" and later and higher
        neighbour = between(later, higher) if off_grid else shifted(later * radius, higher * radius)
        codes += codes  # a shift by one bit
        codes += (neighbour > centre).view(np.uint8)
    return codes.reshape(frames, width)[:, :bands]


@cache
def pattern_classes(patterns: Patterns) -> tuple[Array, tuple[str, ...]]:
    """A (256, classes) matrix that sorts bytes into classes, and the name of each class."""
    names = []
    for code in range(256):
        turned = (code >> 1) | (code & 1) << 7
        if patterns != "all" and (code ^ turned).bit_count() > 2:
            names.append("mixed")
        else:
            names.append(str(code.bit_count()) if patterns == "invariant" else f"{code:02x}")
    classes = sorted(set(names))
    return (np.array(names)[:, None] == np.array(classes)).astype(np.float64), tuple(classes)


def pattern_histograms(codes: Array, bands: int, patterns: Patterns = "uniform") -> Array:
    """Counts of `binary_patterns` in each zone of `bands` bands, shaped (zones, classes)."""
    zones = np.arange(codes.shape[1]) // bands
    counts = np.bincount((codes + 256 * zones).ravel(), minlength=256 * (zones[-1] + 1))
    return np.asarray(counts.reshape(-1, 256) @ pattern_classes(patterns)[0])


def level_histograms(image: Array, low: float, high: float, bins: int) -> Array:
    """Counts of each band's values in equal bins, shaped (bands, bins). The outer bins take what lies beyond."""
    scale = bins / (high - low) if high > low else 0.0
    bands = image.shape[1]
    slots = np.clip((image - np.float64(low)) * scale, 0, bins - 1).astype(np.intp)
    slots += bins * np.arange(bands)
    return np.bincount(slots.ravel(), minlength=bands * bins).reshape(bands, bins)
