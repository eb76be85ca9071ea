"""Draw the rows that a detector learns from, so that their number does not grow with the recordings."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from soundalike.analysis.parts import PART, Part
from soundalike.arrays import Array
from soundalike.features.event_frames import BANDS
from soundalike.graph import Node
from soundalike.io.audio import Clip, Decoder
from soundalike.recognition.bandwidth import header
from soundalike.recognition.detector.frames import part_frames
from soundalike.recognition.labelled import clip_of
from soundalike.regions import Label, by_file

EVENT_ROWS = 40_000
BACKGROUND_ROWS = 20_000

SALIENT = 2.5
"""Background with a band that rises so far, in natural log units of energy, might be mistaken for an event."""


class Sample(NamedTuple):
    rows: Array
    active: Array
    """(rows, classes): whether each class is labelled there."""
    weights: Array
    """How many of the recording's rows each stands for."""
    times: Array

    def outside(self, regions: Sequence[Label]) -> "Sample":
        """Without the background that lies in some regions."""
        instants = np.column_stack([self.times, self.times])
        kept = np.ones(len(self.times), bool)
        for region in regions:
            kept &= ~region.overlaps_spans(instants) | self.active.any(axis=1)
        return Sample(*(column[kept] for column in self))


@dataclass(frozen=True)
class Sampler:
    """Draws from a part most of a rare class's rows, and of the background mainly what might be mistaken."""

    node: Node
    spans: Array
    """The class, start and end of each of the recording's labels."""
    class_chances: Array
    background_chance: float

    def __call__(self, decoder: Decoder, part: Part) -> tuple[Sample, bool]:
        frames = part_frames(self.node, decoder, part)
        rows = frames.rows[frames.own]
        times = (frames.first + np.arange(len(rows))) / self.node.rate
        active, is_near_an_event = self._targets(times)
        is_salient = rows[:, BANDS : 2 * BANDS].max(axis=1) > SALIENT
        as_background = self.background_chance * np.where(is_near_an_event | is_salient, 2, 0.5)
        as_event = (active * self.class_chances).max(axis=1)
        chances = np.where(active.any(axis=1), as_event, as_background).clip(max=1)
        random = np.random.default_rng(zlib.crc32(self.spans.tobytes()) + part.number)
        kept = random.random(len(rows)) < chances
        return Sample(rows[kept], active[kept], 1 / chances[kept], times[kept]), False

    def _targets(self, times: Array) -> tuple[Array, Array]:
        """Which classes are active at each time, and whether an event is within a second of it."""
        active = np.zeros((len(times), len(self.class_chances)), bool)
        is_near = np.zeros(len(times), bool)
        second = round(self.node.rate)
        for label, start, end in self.spans:
            first, stop = np.searchsorted(times, [start, end])
            if stop > first:
                active[first:stop, int(label)] = True
                is_near[max(0, first - second) : stop + second] = True
        return active, is_near


def samplers(labels: Sequence[Label], clips: Mapping[str, Clip], classes: list[str], node: Node) -> dict[str, Sampler]:
    """One for each labelled recording."""
    lengths = {file: header(clip).seconds or PART for file, clip in clips.items()}
    class_rows = np.ones(len(classes))
    for label in labels:
        clip = clip_of(label)
        seconds = (clip.end or lengths[label.file]) - clip.start
        class_rows[classes.index(label.label)] += node.rate * max(0, seconds)
    all_rows = node.rate * sum(lengths.values())
    class_chances = EVENT_ROWS / len(classes) / class_rows
    background_chance = BACKGROUND_ROWS / max(all_rows - class_rows.sum(), all_rows / 4)
    found = {}
    for file, own in by_file(labels).items():
        spans = sorted((classes.index(label.label), *clip_of(label).span) for label in own)
        found[file] = Sampler(node, np.array(spans), class_chances, background_chance)
    return found
