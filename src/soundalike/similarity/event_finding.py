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

KIN = 0.7
TOGETHER = 0.04
"""Sounds that overlap are one event if the weaker has this share of the strength, or they start this close."""

PAUSE = 0.15
REPEAT = 0.7
"""A note that follows within so many seconds, with a cosine above this, goes on with the same event."""

LONGEST = 1.5
"""Seconds beyond which an event takes in no more keypoints. All times are as played."""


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
        met = [group for group in groups if hull(group).overlaps_spans(np.array(point.span))]
        if len(met) > 1:
            continue
        own = next((group for group in met or groups if _belongs(point, group, expansion)), None)
        if own:
            own.append(point)
        elif not met:
            groups.append([point])
    return sorted(map(_joined, groups), key=place)


def _belongs(point: Event, group: list[Event], expansion: float) -> bool:
    """Whether a keypoint is a harmonic or a further note of a group, whose first is its strongest."""
    first = group[0]
    pause = -hull(group).shared_seconds(np.array(point.span)) * expansion
    if pause > PAUSE or hull([*group, point]).seconds * expansion > LONGEST:
        return False
    starts_together = abs(point.start - first.start) * expansion <= TOGETHER
    is_harmonic = pause < 0 and (starts_together or point.strength >= KIN * first.strength)
    is_in_band = point.band[0] < first.band[1] and first.band[0] < point.band[1]
    return bool(is_harmonic or (is_in_band and point.descriptor @ first.descriptor > REPEAT))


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
