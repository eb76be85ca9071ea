"""The work of an export on one part of a recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from soundalike.analysis.parts import PART, Part
from soundalike.arrays import Block
from soundalike.dsp.sequences import true_runs
from soundalike.errors import SoundalikeError
from soundalike.graph import Node
from soundalike.graph.parts import PartPlan
from soundalike.io.audio import Decoder, UnreadableAudioError
from soundalike.io.feature_tables import Piece, encode
from soundalike.parallel import Progress

OVERLAP = 0.15
"""The most audio before a part, as a share of its length, that may be computed twice."""


def part_seconds(nodes: Sequence[Node], seconds: float) -> float:
    """How long the parts of a recording of `seconds` must be, given how far back its features look."""
    length = int(PART)
    while any(_lead(nodes, start) > OVERLAP * length for start in range(length, math.ceil(seconds), length)):
        length *= 2
    return length


def _lead(nodes: Sequence[Node], start: int) -> float:
    """Seconds before `start` from which audio is needed."""
    rate = math.ceil(nodes[0].source.rate)
    return start - PartPlan(nodes, rate, start).first_sample / rate


@dataclass(frozen=True)
class PieceWriter:
    """The `Work` that streams a part's rows to scratch files, so that no process holds more than a block."""

    nodes: Sequence[Node]
    suffix: str
    file: str
    scratch: Path
    """What the names of the recording's scratch files begin with."""
    progress: Progress

    def __call__(self, decoder: Decoder, part: Part) -> tuple[list[list[Piece]], bool]:
        """The pieces of each table."""
        plan = PartPlan(self.nodes, decoder.rate, int(part.start), None if part.end is None else int(part.end))
        reached = list(plan.firsts)
        pieces: list[list[Piece]] = [[] for _ in self.nodes]
        gaps = decoder.gaps
        try:
            for blocks in plan.run(decoder.blocks(plan.first_sample / decoder.rate)):
                for table, values in enumerate(blocks):
                    is_recorded = np.ones(len(values), bool)
                    if len(gaps):
                        is_recorded = self.nodes[table].recorded(gaps, reached[table], values)
                    for first, stop in true_runs(is_recorded):
                        self._append(pieces[table], table, reached[table] + first, values[first:stop])
                    reached[table] += len(values)
                if decoder.seconds < decoder.expected_seconds:
                    self.progress(decoder.seconds, decoder.expected_seconds)
        except UnreadableAudioError:
            raise
        except SoundalikeError as error:
            raise SoundalikeError(f"{self.file}: {error}") from None
        return pieces, not plan.is_full

    def _append(self, pieces: list[Piece], table: int, first: int, values: Block) -> None:
        """Add rows to the last piece, or to a new one if they follow a gap."""
        if not pieces or pieces[-1].first + pieces[-1].rows != first:
            pieces.append(Piece(self.file, first, 0, Path(f"{self.scratch}-{table}-{first}")))
            pieces[-1].path.write_bytes(b"")  # a worker that died may have begun it
        times = self.nodes[table].clock.times(first, len(values))
        with pieces[-1].path.open("ab") as output:
            output.write(encode(self.suffix, self.file, times, values))
        pieces[-1] = replace(pieces[-1], rows=pieces[-1].rows + len(values))
