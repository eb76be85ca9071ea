"""Keypoints in eight bytes each, from which a query's fit can be estimated for a large collection.

A descriptor is the sum of one word from each of a few codebooks: residual vector quantisation (Chen, Guan and Wang
2010, Sensors 10:11259). A gain makes its products unbiased, as in RaBitQ (Gao and Long 2024).
"""

import math

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import BANDS
from soundalike.dsp.keypoints.likeness import likeness
from soundalike.dsp.keypoints.network import DIMENSIONS
from soundalike.features.salient_points import PER_TILE, TILE_FRAMES
from soundalike.finding.points import Points
from soundalike.finding.query import ANCHOR_SLACK, Pass, joined
from soundalike.finding.template import Template
from soundalike.parallel import batches

STAGES = 6
WORDS = 256
CODEBOOKS = (STAGES, WORDS, DIMENSIONS)

ITERATIONS = 8
"""Of Lloyd's algorithm, for each codebook."""

RUN_LENGTH = 8
"""Consecutive keypoints that an estimate takes to lie at one time."""

RUN = np.dtype((np.uint8, (RUN_LENGTH, STAGES + 2)))
"""A keypoint's code is its word at each stage, its gain and its band."""

GAIN = STAGES
BAND = STAGES + 1

PRODUCT_UNIT = 100
GAIN_UNIT = 128
"""What stands for 1 in a byte."""

MARGIN = 0.12
"""Likeness added for the error of one keypoint's code, which a query of many averages out. Chosen on the keypoints
of benchmarks/find_scale.py, with examples cut down to one, two and four keypoints.
"""

ALIGNMENT = 16
"""Tables have a multiple of so many columns, as NumPy copies such rows fastest."""

KEYPOINTS_AT_ONCE = 1024
MATCHES_AT_ONCE = 2**18


def fit_codebooks(keypoints: Array) -> Array:
    random = np.random.default_rng(0)
    residuals = Points.of(keypoints).descriptors
    codebooks = np.empty(CODEBOOKS, np.float32)
    for words in codebooks:
        words[:] = random.choice(residuals, WORDS)
        for _ in range(ITERATIONS):
            nearest = _nearest(words, residuals)
            counts = np.bincount(nearest, minlength=WORDS)[:, None]
            sums = np.column_stack([np.bincount(nearest, column, WORDS) for column in residuals.T])
            np.divide(sums, counts, out=words, where=counts > 0)
        residuals -= words[_nearest(words, residuals)]
    return codebooks


def _nearest(words: Array, vectors: Array) -> Array:
    closeness = vectors @ words.T
    closeness -= np.square(words).sum(axis=1) / 2
    return np.asarray(closeness.argmax(axis=1))


def encode(keypoints: Array, codebooks: Array) -> Array:
    """The `RUN`s of a recording. The last is filled up with copies of its last keypoint."""
    rows = np.arange(RUN_LENGTH * math.ceil(len(keypoints) / RUN_LENGTH))
    codes = np.empty((len(rows), STAGES + 2), np.uint8)
    for some in batches(len(rows), KEYPOINTS_AT_ONCE):
        codes[some] = _codes(Points.of(keypoints.take(rows[some], mode="clip")), codebooks)
    return codes.reshape(-1, *RUN.shape)


def _codes(points: Points, codebooks: Array) -> Array:
    residuals = points.descriptors.copy()
    codes = np.empty((len(residuals), STAGES + 2), np.uint8)
    for stage, words in enumerate(codebooks):
        codes[:, stage] = _nearest(words, residuals)
        residuals -= words.take(codes[:, stage], axis=0)
    captured = np.vecdot(points.descriptors - residuals, points.descriptors)
    codes[:, GAIN] = np.rint(GAIN_UNIT / np.maximum(captured, GAIN_UNIT / 255))
    codes[:, BAND] = points.bands
    return codes


class Estimator:
    """A query's likeness to every word and band, as tables with a column for each keypoint of its examples."""

    def __init__(self, query: Pass, codebooks: Array) -> None:
        self.query = query
        weights = np.concatenate([each.weights for each in query.templates]) / len(query.templates)
        self.margin = MARGIN * float(weights @ weights)
        descriptors = np.concatenate([each.points.descriptors for each in query.templates])
        bands = np.concatenate([each.points.bands for each in query.templates])
        columns = np.arange(ALIGNMENT * math.ceil(len(bands) / ALIGNMENT)) % len(bands)
        self.products = np.rint(PRODUCT_UNIT * codebooks @ descriptors[columns].T).astype(np.int8)
        self.gains = np.repeat(np.arange(256, dtype=np.int16)[:, None], len(columns), axis=1)
        blank = np.zeros((BANDS, DIMENSIONS))
        pitches = likeness(blank, np.arange(BANDS), descriptors[columns], bands[columns])
        self.pitches = np.rint(PRODUCT_UNIT * GAIN_UNIT * pitches).astype(np.int16)

    def fits(self, runs: Array) -> Array:
        """For each of some consecutive runs, a fit that a call anchored in it seldom exceeds."""
        columns = self.gains.shape[1]
        matches = np.empty((columns, len(runs)), np.int16)
        for some in batches(len(runs), MATCHES_AT_ONCE // (RUN_LENGTH * columns)):
            matches[:, some] = self._matches(runs[some]).T
        anchors = []
        likenesses = []
        first = 0
        for template in self.query.templates:
            own = matches[first : first + len(template.weights)] * np.float32(1 / (PRODUCT_UNIT * GAIN_UNIT))
            first += len(own)
            anchors.append(template.anchoring(own).max(axis=0))
            likenesses.append(_loose_fits(template, own))
        bounds = np.minimum(joined(likenesses), np.max(anchors, axis=0) + ANCHOR_SLACK)
        return self.query.over_chance(bounds + self.margin)

    def _matches(self, runs: Array) -> Array:
        """(runs, columns): the best likeness in each run."""
        fields = runs.T
        products = self.products[0].take(fields[0], axis=0)
        for stage in range(1, STAGES):
            products += self.products[stage].take(fields[stage], axis=0)
        alike = self.gains.take(fields[GAIN], axis=0)
        alike *= products
        alike += self.pitches.take(fields[BAND], axis=0)
        return np.asarray(alike.max(axis=0))


def _loose_fits(template: Template, matches: Array) -> Array:
    """For each run, the example's best fit in any order to a call's worth of runs that include it."""
    densest_call = max(len(template.weights), int(np.ptp(template.points.frames)) * PER_TILE / TILE_FRAMES)
    further = math.ceil(densest_call / RUN_LENGTH)
    fits = template.likeness_of(_best_ahead(matches, further))
    return _best_ahead(fits[::-1], further)[::-1]


def _best_ahead(values: Array, further: int) -> Array:
    """The greatest of each value and so many that follow it."""
    best = values.copy()
    for step in range(1, further + 1):
        np.maximum(best[..., :-step], values[..., step:], out=best[..., :-step])
    return best
