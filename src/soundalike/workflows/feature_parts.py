"""The unit of work of an export: a short recording, or some minutes of a long one."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from soundalike.analysis.parts import plan
from soundalike.analysis.segments import ITEMS, PART
from soundalike.errors import SoundalikeError
from soundalike.graph import Node
from soundalike.graph.parts import PartPlan
from soundalike.io.audio import Clip, Decoder, PastTheEndError, UnreadableAudioError
from soundalike.io.feature_tables import Piece, encode
from soundalike.parallel import Progress

OVERLAP = 0.15
"""The most audio before a part, as a share of its length, that may be computed twice."""


@dataclass(frozen=True)
class Task:
    file: str
    clip: Clip
    scratch: Path
    """What the names of its recording's scratch files begin with."""
    start: int = 0
    end: int | None = None
    share: float = 1.0

    def __str__(self) -> str:
        return self.file


@dataclass(frozen=True)
class Outcome:
    pieces: list[list[Piece]]
    """For each part, a piece of each table."""
    problem: str | None
    is_last: bool = True


def tasks_of(file: str, clip: Clip, size: int, nodes: Sequence[Node], scratch: Path) -> list[Task]:
    """A recording's parts. They do not depend on the number of workers, so neither does the rounding of any value."""
    clip, count = plan(clip, size, ITEMS)
    length, seconds = int(PART), int(count * PART)
    while any(_lead(nodes, start) > OVERLAP * length for start in range(length, seconds, length)):
        length *= 2
    starts = range(0, seconds, length)
    return [Task(file, clip, scratch, at, None if at == starts[-1] else at + length, 1 / len(starts)) for at in starts]


def _lead(nodes: Sequence[Node], start: int) -> float:
    """Seconds before `start` from which audio is needed."""
    rate = math.ceil(nodes[0].source.rate)
    return start - PartPlan(nodes, rate, start).first_sample / rate


def compute(nodes: Sequence[Node], suffix: str, progress: Progress, task: Task) -> Outcome:
    """Stream a part's rows to scratch files, so that no process holds more than a block."""
    paths = [Path(f"{task.scratch}-{task.start}-{j}") for j in range(len(nodes))]
    try:
        with ExitStack() as resources:
            decoder = resources.enter_context(Decoder.of(task.clip))
            files = [resources.enter_context(path.open("wb")) for path in paths]
            part = PartPlan(nodes, decoder.rate, task.start, task.end)
            reached = list(part.firsts)
            for blocks in part.run(decoder.blocks(part.first_sample / decoder.rate)):
                for j, values in enumerate(blocks):
                    if len(values):
                        files[j].write(encode(suffix, task.file, nodes[j].clock.times(reached[j], len(values)), values))
                        reached[j] += len(values)
                if decoder.seconds < decoder.expected_seconds:
                    progress(decoder.seconds, decoder.expected_seconds)
    except PastTheEndError as error:
        return Outcome([], decoder.problem if task.start else error.cause)
    except UnreadableAudioError as error:
        return Outcome([], error.cause)
    except SoundalikeError as error:
        raise SoundalikeError(f"{task.file}: {error}") from None
    if not any(reached):
        return Outcome([], "too short to give a row")
    bounds = zip(part.firsts, reached, paths, strict=True)
    pieces = [Piece(task.file, first, stop - first, path) for first, stop, path in bounds]
    return Outcome([pieces], decoder.problem, is_last=not part.is_full)


def joined(parts: Sequence[Outcome]) -> Outcome:
    """A recording's outcome, from those of its parts in order. Any after its end are ignored."""
    parts = parts[: 1 + [part.is_last for part in parts].index(True)]
    problem = next((part.problem for part in parts if part.problem), None)
    return Outcome([pieces for part in parts for pieces in part.pieces], problem)
