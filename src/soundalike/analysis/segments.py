"""Cut a recording into segments and compute the signatures of each, from one decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from soundalike.analysis.ultrasound import FOR_ULTRASOUND, band_shift, shifted
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph import Node
from soundalike.graph.batching import ClipBatch
from soundalike.graph.steps import join
from soundalike.io.audio import Clip, Decoder, PastTheEndError, UnreadableAudioError

SEGMENT = 10.0

WHOLE = 30.0
"""A query, or a file that is compared or classified, is one item up to this many seconds."""

PART = 300.0
"""Seconds of a long recording that one worker analyses at a time."""

SHORTEST = 0.05

SILENCE = 1e-7
"""A segment whose samples span less than this, under one step of 24-bit audio, is silent."""


@dataclass(frozen=True)
class Cutting:
    """How recordings become segments: `seconds` each, except that one of up to `whole` seconds stays whole."""

    seconds: float = SEGMENT
    whole: float = 0.0

    def __post_init__(self) -> None:
        require(0.1 <= self.seconds <= 3600, f"a segment must last 0.1 to 3,600 s, not {self.seconds:g}")

    @property
    def longest(self) -> float:
        """A scrap at the end of a recording joins the segment before it, up to this length."""
        return 1.25 * self.seconds

    def agrees_with(self, other: "Cutting", seconds: float) -> bool:
        """Whether both cut a recording of this length alike."""
        whole, other_whole = (seconds <= max(each.whole, each.longest) for each in (self, other))
        return whole == other_whole and (whole or self.seconds == other.seconds)

    @property
    def per_part(self) -> int:
        """Segments in each part of a long recording."""
        return max(1, round(PART / self.seconds))

    def cut(self, blocks: Iterable[Array], rate: int, first: int = 0) -> Iterator[tuple[int, Array]]:
        """Each segment's first sample and its samples, for `blocks` that begin at segment number `first`."""
        held: list[Array] = []
        count = first
        start = seen = self.boundary(first, rate)
        for block in blocks:
            held.append(block)
            seen += len(block)
            while seen > self.whole * rate and seen - start > self.longest * rate:
                count += 1
                end = self.boundary(count, rate)
                samples, *held = np.split(join(held), [end - start])  # the blocks are freed before it is analysed
                yield start, samples
                start = end
        if held:
            samples, held = join(held), []
            yield start, samples

    def boundary(self, segment: int, rate: int) -> int:
        """The first sample of a segment. It is not a sum of rounded lengths, which would drift."""
        return round(segment * self.seconds * rate)


ITEMS = Cutting(whole=WHOLE)


@dataclass(frozen=True)
class Analysis:
    """What a recording, or a part of one, gave. Silent segments are left out."""

    seconds: float
    """Where its audio ends."""
    rate: int
    problem: str | None
    spans: Array
    """(segments, 2): start and end in seconds."""
    signatures: dict[str, Array]
    """(segments, rows, columns) for each node's key."""
    shifts: Array
    """The factor by which each segment was slowed: 1, or more for ultrasound. Only equal shifts compare."""
    is_last: bool = True
    """Whether the recording ends with this part."""

    @property
    def main_shift(self) -> int:
        """The band that it stands for: the commonest, but a bat detector's calls however few they are."""
        counts = np.bincount(self.shifts, minlength=3)
        if self.rate > FOR_ULTRASOUND and counts[2:].any():
            counts[1] = 0
        return max(1, int(counts.argmax()))

    @classmethod
    def empty(cls, nodes: Sequence[Node], problem: str | None, seconds: float = 0.0, rate: int = 0) -> Self:
        return cls(seconds, rate, problem, np.zeros((0, 2)), _stacked(nodes, []), np.zeros(0, np.uint8))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """A recording's analysis, from those of its parts in order. Any after its end are ignored."""
        parts = parts[: next((at for at, part in enumerate(parts) if part.is_last), len(parts)) + 1]
        spans, seconds = join([part.spans for part in parts]), max(part.seconds for part in parts)
        return replace(
            parts[0],
            seconds=seconds,
            problem=verdict(seconds, len(spans), [part.problem for part in parts]),
            spans=spans,
            signatures={key: join([part.signatures[key] for part in parts]) for key in parts[0].signatures},
            shifts=join([part.shifts for part in parts]),
            is_last=True,
        )


def verdict(seconds: float, segments: int, problems: Iterable[str | None]) -> str | None:
    """A recording's problem, given those of its parts."""
    problem = next(filter(None, problems), None)
    if segments or (problem and not seconds):
        return problem
    lack = f"too short to compare (under {SHORTEST} s)" if seconds < SHORTEST else "holds only silence"
    return f"{lack}; {problem}" if problem else lack


class Heard(NamedTuple):
    """Audio as the methods get it. Its times are `shift` times the recording's, and its frequencies that much lower."""

    samples: Array
    rate: int
    shift: int

    @classmethod
    def of(cls, samples: Array, rate: int) -> Self:
        shift = band_shift(samples, rate)
        return cls(*shifted(samples, rate, shift), shift)


def analyse(clip: Clip, nodes: Sequence[Node], cutting: Cutting = ITEMS) -> Analysis:
    """Analyse each segment as a clip of its own, so that the same span gives the same signature as a query."""
    try:
        with Decoder.of(clip) as decoder:
            return Analysis.joined([analyse_part(decoder, clip, nodes, cutting)])
    except UnreadableAudioError as error:
        return Analysis.empty(nodes, error.cause)


def analyse_part(
    decoder: Decoder, clip: Clip, nodes: Sequence[Node], cutting: Cutting, part: int = 0, *, to_the_end: bool = True
) -> Analysis:
    """The segments of part number `part` of a clip, and perhaps all that follow."""
    rate, first = decoder.rate, part * cutting.per_part
    blocks = decoder.blocks(clip.start + cutting.boundary(first, rate) / rate, clip.end)
    spans, shifts, batch, end = [], [], ClipBatch(nodes), 0
    try:
        for start, samples in islice(cutting.cut(blocks, rate, first), None if to_the_end else cutting.per_part):
            end = start + len(samples)
            if np.ptp(samples) > SILENCE and len((heard := Heard.of(samples, rate)).samples) >= SHORTEST * heard.rate:
                spans.append((clip.start + start / rate, clip.start + end / rate))
                shifts.append(heard.shift)
                batch.add(heard.samples, heard.rate)
    except PastTheEndError as error:
        return Analysis.empty(nodes, decoder.problem if part else error.cause, rate=rate)
    is_last = to_the_end or end != cutting.boundary(first + cutting.per_part, rate)
    times, signatures = np.array(spans, np.float64).reshape(-1, 2), _stacked(nodes, batch.rows())
    return Analysis(end / rate, rate, decoder.problem, times, signatures, np.array(shifts, np.uint8), is_last)


def _stacked(nodes: Sequence[Node], rows: list[list[Array]]) -> dict[str, Array]:
    return {
        node.key: np.array([row[i] for row in rows], np.float32).reshape(-1, node.clock.rows, len(node.columns))
        for i, node in enumerate(nodes)
    }
