"""Sounds that recur: clusters of the clearest keypoints, by average linkage (Sokal and Michener 1958).

The constants were chosen on half of the kinds of NIPS4Bplus.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from soundalike.arrays import Array
from soundalike.dsp.keypoints.foreground import band_of, frequency_of
from soundalike.dsp.keypoints.tiles import TILE
from soundalike.features.salient_points import boxes
from soundalike.finding.points import Points
from soundalike.regions import Region, chains, hull
from soundalike.workflows.kinds import noise
from soundalike.workflows.kinds.sample import Sample

# Seconds and Hz here are those of the audio as it is played.

FAINTEST = 10.0
LOWEST = 150
OWN_FRAMES = 50
OWN_BANDS = 24
"""A seed has so many dB, lies above so many Hz, and is the strongest keypoint within so many frames and bands."""

MOST_SEEDS = 4000

ALIKE = 0.5
"""The mean likeness at which clusters are no longer joined."""

EXAMPLES = 3
AGREEMENT = 0.7
FAINT_AGREEMENT = 0.8
"""So many examples are given. Their mean likeness is at least this, and more if faint, as murmurs all agree."""

CLARITY = 0.05
"""What an example gains, beside its likeness to the others, for each factor of e in its strength."""

REACH = 1.25
PAUSE = 0.25
PART = 0.5
"""A call lies within so many seconds of its seed, and has no longer pause. Its parts have this share of the seed's
strength, and this likeness to a part of another example.
"""

MARGIN = 0.01
MARGIN_BANDS = 1


@dataclass(frozen=True)
class Seeds:
    """The keypoints that may each stand for a call."""

    sample: Sample
    keypoints: Array
    stretches: Array
    """The position of each one's stretch in the sample."""

    @classmethod
    def of(cls, sample: Sample) -> Self:
        found = [_dominant(keypoints) for _, keypoints in sample.stretches]
        stretches = np.repeat(np.arange(len(found)), [len(each) for each in found])
        keypoints = np.concatenate(found)
        _, originals = np.unique(keypoints.view(f"V{keypoints.itemsize}"), return_index=True)  # a copy is no recurrence
        kept = np.sort(np.random.default_rng(0).permutation(originals)[:MOST_SEEDS])
        return cls(sample, keypoints[kept], stretches[kept])

    @cached_property
    def likeness(self) -> Array:
        points = Points.of(self.keypoints)
        return points.likeness(points)

    @cached_property
    def tiles(self) -> Array:
        """Descriptors of one tile were averaged with each other, so only a likeness between tiles says much."""
        numbers = self.keypoints["time"] * self.keypoints["expansion"] // TILE
        return np.unique(np.column_stack([self.stretches, numbers]), axis=0, return_inverse=True)[1]

    def file(self, seed: int) -> str:
        return self.sample.stretches[int(self.stretches[seed])][0]

    def around(self, seed: int, seconds: float) -> Array:
        """The keypoints within so many seconds of a seed, with itself."""
        own = self.keypoints[seed]
        keypoints = self.sample.stretches[int(self.stretches[seed])][1]
        is_near: Array = np.abs(keypoints["time"] - own["time"]) * own["expansion"] <= seconds
        return keypoints[is_near]


@dataclass(frozen=True)
class Recurring:
    """A cluster of seeds."""

    seeds: Seeds
    members: Array

    @cached_property
    def best(self) -> list[int]:
        """The most typical and clear, from different recordings if there are enough, or else from different tiles."""
        typicality = self.seeds.likeness[np.ix_(self.members, self.members)].mean(axis=1)
        strengths = self.seeds.keypoints["strength"][self.members].astype(float)
        ranked = self.members[np.argsort(-typicality - CLARITY * np.log(strengths), kind="stable")]
        firsts = [_first_of_each(ranked, groups) for groups in (self.seeds.stretches, self.seeds.tiles)]
        return list(dict.fromkeys(np.concatenate([*firsts, ranked]).tolist()))[:EXAMPLES]

    @cached_property
    def agreement(self) -> float:
        among_best = self.seeds.likeness[np.ix_(self.best, self.best)]
        return float(among_best[np.triu_indices(EXAMPLES, 1)].mean())

    @cached_property
    def merit(self) -> float:
        """It grows with the tiles that hold it, and with how much its examples agree."""
        tiles = len(set(self.seeds.tiles[self.members]))
        return float((self.agreement - AGREEMENT) * np.log(tiles + 0.1))

    @property
    def places(self) -> list[Region]:
        """Where its members are."""
        own = boxes(self.seeds.keypoints[self.members])
        return [_region(self.seeds.file(seed), box) for seed, box in zip(self.members, own, strict=True)]

    @property
    def is_noise(self) -> bool:
        if noise.is_faint(self.seeds.keypoints[self.best]) and self.agreement < FAINT_AGREEMENT:
            return True
        surroundings = (self.seeds.around(seed, TILE / 2) for seed in self.members)
        return noise.is_noise(self.seeds.keypoints[self.members], self.seeds.keypoints[self.best], surroundings)

    def examples(self) -> list[Region]:
        """A box around the whole call at each of the best seeds."""
        surroundings = {seed: self.seeds.around(seed, REACH) for seed in self.best}
        calls = []
        for seed, near in surroundings.items():
            others = np.concatenate([each for other, each in surroundings.items() if other != seed])
            calls.append(_call(self.seeds.file(seed), self.seeds.keypoints[[seed]], near, others))
        return calls


def recurring_sounds(sample: Sample) -> Iterator[Recurring]:
    if not sample.stretches:
        return
    seeds = Seeds.of(sample)
    if len(seeds.keypoints) < EXAMPLES:
        return
    distances = squareform(np.maximum(1 - seeds.likeness, 0), checks=False)
    clusters = fcluster(linkage(distances, "average"), 1 - ALIKE, "distance")
    for cluster in np.flatnonzero(np.bincount(clusters) >= EXAMPLES):
        sound = Recurring(seeds, np.flatnonzero(clusters == cluster))
        if sound.merit > 0 and not sound.is_noise:
            yield sound


def _dominant(keypoints: Array) -> Array:
    """Those that are clear, and stronger than any close by."""
    clear = keypoints[(keypoints["strength"] >= FAINTEST) & (keypoints["frequency"] / keypoints["expansion"] >= LOWEST)]
    points = Points.of(clear)
    is_beaten = np.zeros(len(clear), bool)
    for gap in range(1, len(clear)):
        is_soon = points.frames[gap:] - points.frames[:-gap] <= OWN_FRAMES
        if not is_soon.any():
            break
        is_close = is_soon & (np.abs(points.bands[gap:] - points.bands[:-gap]) <= OWN_BANDS)
        is_rising = clear["strength"][gap:] > clear["strength"][:-gap]
        is_beaten[:-gap] |= is_close & is_rising
        is_beaten[gap:] |= is_close & ~is_rising
    return np.delete(clear, is_beaten)


def _first_of_each(ranked: Array, groups: Array) -> Array:
    _, firsts = np.unique(groups[ranked], return_index=True)
    return np.asarray(ranked[np.sort(firsts)])


def _call(file: str, seed: Array, near: Array, in_other_examples: Array) -> Region:
    """The box of a seed, and of the sounds that run on from it and that other examples have too."""
    expansion = float(seed["expansion"][0])
    points = Points.of(near)
    is_part = points.likeness(Points.of(in_other_examples)).max(axis=1) >= PART
    is_part &= near["strength"] >= PART * seed["strength"]
    is_part &= np.abs(points.bands - Points.of(seed).bands) <= OWN_BANDS
    is_part &= noise.durations(near) < noise.STEADY_FRAMES
    own = _region(file, boxes(seed)[0])
    parts = [own, *(_region(file, box) for box in boxes(near[is_part]))]
    call = next(hull(chain) for chain in chains(parts, PAUSE / expansion) if own in chain)
    start, end = call.span
    bands = band_of(np.array(call.band) / expansion) + np.array([-MARGIN_BANDS, MARGIN_BANDS])
    low, high = np.maximum(frequency_of(bands) * expansion, 0)
    margin = MARGIN / expansion
    return Region(file, round(max(start - margin, 0), 3), round(end + margin, 3), low=round(low), high=round(high))


def _region(file: str, box: Array) -> Region:
    start, end, low, high = box.tolist()
    return Region(file, start, end, low=low, high=high)
