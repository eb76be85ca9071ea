"""The events of a clip, as groups of the keypoints by which `events` compares it."""

from dataclasses import dataclass, field

import numpy as np

from soundalike.analysis.segments import Heard
from soundalike.arrays import Array
from soundalike.features.event_keypoints import Weighted, descriptors_of, keypoint_expansion
from soundalike.features.salient_points import boxes, find_keypoints
from soundalike.features.signatures import FrontEnd
from soundalike.graph.run import in_blocks, run_whole
from soundalike.regions import Region, hull, place
from soundalike.similarity.vectors import unit

WEAKEST = 0.2
"""A keypoint with less than this share of the greatest strength is in no event."""

LONGEST = 1.5
"""Seconds, as played, beyond which an event takes in no more keypoints."""


@dataclass(frozen=True)
class Event(Region):
    """A box around sound that stands out. Its `strength` is 1 for the clip's most salient."""

    start: float
    end: float
    strength: float
    descriptor: Array = field(compare=False)
    """The mean of its keypoints', of unit length."""


def find_events(heard: Heard, where: Region, front_end: FrontEnd) -> list[Event]:
    """The salient events, in order of time, in what was `heard` at some place in a recording."""
    expansion = keypoint_expansion(heard.shift)
    points = _keypoint_events(heard, where, front_end, expansion)
    groups: list[list[Event]] = []
    for point in sorted(points, key=lambda each: -each.strength):
        # Harmonics sound together without touching, so only time counts.
        met = [group for group in groups if hull(group).overlaps_spans(np.array(point.span))]
        if not met:
            groups.append([point])
        elif len(met) == 1 and hull([*met[0], point]).seconds * expansion <= LONGEST:
            met[0].append(point)
    return sorted(map(_joined, groups), key=place)


def _keypoint_events(heard: Heard, where: Region, front_end: FrontEnd, expansion: float) -> list[Event]:
    """An event for each keypoint that counts."""
    recorded_rate = heard.rate * heard.shift
    (salience,) = run_whole([front_end.salience], in_blocks(heard.samples), heard.rate)
    keypoints = find_keypoints([heard.samples], recorded_rate, expansions=[expansion])
    weighted = Weighted.of(keypoints, salience[:, 0], front_end.band, heard.shift)
    strengths = weighted.weights * weighted.keypoints["strength"]
    strengths /= strengths.max(initial=0) or 1
    is_counted = strengths >= WEAKEST
    counted = weighted.keypoints[is_counted]
    extents = boxes(counted)
    spans = where.span[0] + extents[:, :2].clip(0, len(heard.samples) / recorded_rate)
    bands = extents[:, 2:].clip(*np.multiply(front_end.band, heard.shift))
    rows = zip(spans.tolist(), bands.tolist(), strengths[is_counted].tolist(), descriptors_of(counted), strict=True)
    return [
        Event(where.file, start, end, strength, descriptor, low=low, high=high)
        for (start, end), (low, high), strength, descriptor in rows
    ]


def _joined(points: list[Event]) -> Event:
    whole = hull(points)
    descriptor = unit(np.sum([each.strength * each.descriptor for each in points], axis=0))
    return Event(whole.file, *whole.span, whole.strength, descriptor, low=whole.low, high=whole.high)
