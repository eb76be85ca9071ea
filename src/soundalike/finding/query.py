"""What is sought: examples and counter-examples, weighed against each other."""

# The constants were chosen as those of template.py were.

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from soundalike.arrays import Array
from soundalike.dsp.keypoints.network import DIMENSIONS, SCALE, shipped_weights
from soundalike.errors import require
from soundalike.finding.examples import Example
from soundalike.finding.points import Points
from soundalike.finding.template import Template
from soundalike.parallel import batches

NOISE_STRENGTH = 3.0
"""dB that the peaks of noise reach. A keypoint weighs as much as its strength beyond that."""

AGREEMENT = 1.0
"""How much more a keypoint weighs for having its like in the other examples, which a bird behind the call has not."""

CHANCE_QUANTILE = 0.998
HIGHEST_CHANCE = 0.85
"""A fit is measured from that which so few everyday sounds exceed. The limit is for a call that is one of them."""

SHARPNESS = 4.0
"""Of the soft maximum over examples."""

DILUTION = 0.85
"""1 would make it a soft mean, in which a match to one example of many counts for little."""

ANCHOR_SLACK = 0.05
"""A call's likeness is at most this much above that of its anchor."""

VETO_FROM = 0.42
VETO = 4.0
"""A call is so far along the way from the nearest example to the nearest counter-example when it starts to lose fit,
at this rate.
"""

ROUNDING = 1e-4
"""Added to a bound that is summed in another order than the fit, so that rounding never brings it under."""

LONGEST_PRODUCT = (1 + 0.5 * DIMENSIONS**0.5 / SCALE) ** 2
"""Of two unit descriptors that were rounded to bytes."""

KEYPOINTS_AT_ONCE = 4096


class Query:
    """Examples of one kind of call, and of sounds that are not it."""

    def __init__(self, examples: Sequence[Example], counter_examples: Sequence[Example] = ()) -> None:
        require(examples, "finding a call needs at least one example")
        self.passes = [
            Pass(expansion, examples, counter_examples) for expansion in sorted({each.expansion for each in examples})
        ]


class Pass:
    """The part of a query that has one expansion."""

    def __init__(self, expansion: float, examples: Sequence[Example], counter_examples: Sequence[Example]) -> None:
        self.expansion = expansion
        own = [each for each in examples if each.expansion == expansion]
        self.templates = [_template(each, [other for other in own if other is not each]) for each in own]
        self.vetoes = [_template(each, []) for each in counter_examples if each.expansion == expansion]
        self.reach = max(each.reach for each in (*self.templates, *self.vetoes))
        everyday = joined([each.loose_fit(_everyday()) for each in self.templates])
        self.chance = min(float(np.quantile(everyday, CHANCE_QUANTILE)), HIGHEST_CHANCE)

    def hopeful(self, descriptors: Array, least_fit: float) -> Array:
        """The indices of those stored descriptors whose `affinity` could reach a fit if pitch cost nothing."""
        least_likeness = self.chance + least_fit * (1 - self.chance) - ANCHOR_SLACK - ROUNDING
        if least_likeness <= 0:
            return np.arange(len(descriptors))
        needed = least_likeness + np.concatenate([each.anchor_costs for each in self.templates])
        own = np.concatenate([each.points.descriptors for each in self.templates])
        # Scaled so that a product of 1 is enough, whichever keypoint gives it.
        probes = (own / (SCALE * needed[:, None]))[needed <= LONGEST_PRODUCT]
        best = np.empty(len(descriptors), np.float32)
        for some in batches(len(descriptors), KEYPOINTS_AT_ONCE):
            best[some] = (probes @ descriptors[some].astype(np.float32).T).max(axis=0, initial=0)
        return np.flatnonzero(best >= 1)

    def affinity(self, points: Points) -> Array:
        """The best fit that a call anchored on each point may have, whatever lies around it."""
        closest = [each.anchoring(each.points.likeness(points)).max(axis=0) for each in self.templates]
        return self.over_chance(np.max(closest, axis=0) + ANCHOR_SLACK)

    def ceiling(self, points: Points, anchors: Array) -> Array:
        """A fit that `calls` does not exceed at each anchor."""
        return self.over_chance(joined([each.ceiling(points, anchors) for each in self.templates]) + ROUNDING)

    def over_chance(self, likeness: Array) -> Array:
        """0 for what everyday sounds reach by chance, and 1 for a perfect match, whatever the query."""
        return (likeness - self.chance) / (1 - self.chance)

    def calls(self, points: Points, anchors: Array, origins: Array) -> tuple[Array, Array]:
        """How well the query fits at each anchor, and the (anchors, 4) boxes of the examples that fit best.

        `origins` are the frames at which each anchor's recording starts.
        """
        fits = [each.fit(points, anchors) for each in self.templates]
        likenesses = np.array([fit.likeness for fit in fits])
        joint = self.over_chance(joined(likenesses))
        if self.vetoes:
            against = np.max([each.fit(points, anchors).likeness for each in self.vetoes], axis=0)
            to_example, to_veto = np.maximum(1 - np.array([likenesses.max(axis=0), against]), 0.01)
            joint -= VETO * np.maximum(to_example / (to_example + to_veto) - VETO_FROM, 0)
        boxes = [
            template.boxes(fit.delays - origins, fit.transpositions)
            for template, fit in zip(self.templates, fits, strict=True)
        ]
        return joint, np.array(boxes)[likenesses.argmax(axis=0), np.arange(len(anchors))]


def joined(likenesses: ArrayLike) -> Array:
    """The soft maximum of (examples, places)."""
    powers = np.exp(SHARPNESS * np.asarray(likenesses))
    return np.asarray(np.log(powers.sum(axis=0) / len(powers) ** DILUTION) / SHARPNESS)


@cache
def _everyday() -> Array:
    """(runs, keypoints, dimensions) of descriptors of forests, weather, machines and homes."""
    return shipped_weights()["everyday"] / SCALE


def _template(example: Example, others: Sequence[Example]) -> Template:
    points = Points.of(example.keypoints)
    weights = example.keypoints["strength"].astype(np.float32) - NOISE_STRENGTH
    if others:
        agreement = np.mean([points.likeness(Points.of(each.keypoints)).max(axis=1) for each in others], axis=0)
        weights *= np.exp(AGREEMENT * agreement)
    return Template(example, points, (weights / weights.sum()).astype(np.float32))
