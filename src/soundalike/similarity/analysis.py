"""Cut a recording into segments and compute the signatures of each, from one decode."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph import Node
from soundalike.graph.run import in_blocks, run_whole
from soundalike.graph.steps import join
from soundalike.io.audio import Clip, Decoder, UnreadableAudioError

SEGMENT = 10.0

WHOLE = 30.0
"""A query, or a file that is compared or classified, is one item up to this many seconds."""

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

    def cut(self, blocks: Iterable[Array], rate: int) -> Iterator[tuple[int, Array]]:
        """Each segment's first sample and its samples."""
        held: list[Array] = []
        start = seen = count = 0
        for block in blocks:
            held.append(block)
            seen += len(block)
            while seen > self.whole * rate and seen - start > self.longest * rate:
                count += 1
                end = round(count * self.seconds * rate)
                samples = join(held)
                yield start, samples[: end - start]
                held, start = [samples[end - start :]], end
        if held:
            yield start, join(held)


ITEMS = Cutting(whole=WHOLE)


@dataclass(frozen=True)
class Analysis:
    """What one recording gave. Silent segments are left out."""

    seconds: float
    rate: int
    problem: str | None
    spans: Array
    """(segments, 2): start and end in seconds."""
    signatures: dict[str, Array]
    """(segments, rows, columns) for each node's key."""


def analyse(clip: Clip, nodes: Sequence[Node], cutting: Cutting = ITEMS) -> Analysis:
    """Analyse each segment as a clip of its own, so that the same span gives the same signature as a query."""
    spans, rows = [], []
    try:
        with Decoder(clip.path) as decoder:
            rate, length = decoder.rate, 0
            for start, samples in cutting.cut(decoder.blocks(clip.start, clip.end), rate):
                length = start + len(samples)
                if len(samples) >= SHORTEST * rate and np.ptp(samples) > SILENCE:
                    spans.append((clip.start + start / rate, clip.start + length / rate))
                    rows.append(run_whole(nodes, in_blocks(samples), rate))
            seconds, problem = length / rate, decoder.problem
    except UnreadableAudioError as error:
        seconds, rate, problem = 0.0, 0, error.cause
    if rate and not spans:
        problem = f"too short to compare (under {SHORTEST} s)" if seconds < SHORTEST else "holds only silence"
    signatures = {
        node.key: np.array([row[i] for row in rows], np.float32).reshape(-1, node.clock.rows, len(node.columns))
        for i, node in enumerate(nodes)
    }
    return Analysis(seconds, rate, problem, np.array(spans, np.float64).reshape(-1, 2), signatures)
