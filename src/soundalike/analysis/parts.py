"""The unit of work: a short recording, or some minutes of a long one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from soundalike.errors import SoundalikeError
from soundalike.io.audio import Clip, Decoder, PastTheEndError, UnreadableAudioError
from soundalike.io.source import UnreachableAudioError
from soundalike.parallel import check_stop

Value = TypeVar("Value")

PART = 300.0
"""Seconds of a long recording that one worker takes at a time."""

SMALL = 2**21
"""A compressed file of fewer bytes is one part, without being opened to find its length."""


class Part(NamedTuple):
    clip: Clip
    number: int = 0
    seconds: float = PART
    is_final: bool = True
    """The last that is planned. It reads on to the true end, whatever the header said."""

    @property
    def start(self) -> float:
        return self.number * self.seconds

    @property
    def end(self) -> float | None:
        return None if self.is_final else (self.number + 1) * self.seconds


Work: TypeAlias = Callable[[Decoder, Part], tuple[Value, bool]]
"""What a worker does with a part. It gives a value, and whether that reaches the end of the recording."""


@dataclass(frozen=True)
class Outcome(Generic[Value]):
    """Of one part, or of a recording's parts in order."""

    values: list[Value]
    """One for each part that had audio."""
    problem: str | None = None
    seconds: float = 0.0
    """How far the recording was decoded."""
    rate: int = 0
    is_last: bool = True
    may_pass: bool = False
    """The problem is not in the file's bytes, so it must not be remembered for them."""

    @staticmethod
    def joined(parts: "Sequence[Outcome[Value]]") -> "Outcome[Value]":
        for part in parts:
            if part.may_pass:
                return part
        return Outcome(
            values=[value for part in parts for value in part.values],
            problem=next((part.problem for part in parts if part.problem), None),
            seconds=max((part.seconds for part in parts), default=0.0),
            rate=max((part.rate for part in parts), default=0),
        )


def measure(clip: Clip, size: int, stop: Event | None = None) -> tuple[Clip, float]:
    """The clip made quick to seek in, and the seconds that its file of `size` bytes seems to last: 0 if it is short."""
    # A small WAV file is cheap to open, and may be a triggered one that spans hours.
    if size < SMALL and not clip.file.lower().endswith(".wav"):
        return clip, 0.0
    try:
        with Decoder.of(clip) as decoder:
            if 0 < decoder.expected_seconds < PART and size < 8 * SMALL:
                return clip, 0.0
            table = decoder.survey(lambda: check_stop(stop))
            return replace(clip, seek_table=table), decoder.expected_seconds
    except UnreadableAudioError:
        return clip, 0.0


def parts_of(clip: Clip, seconds: float, each: float = PART) -> list[Part]:
    """The parts of a recording of `seconds`. They do not depend on the number of workers, so no result does."""
    count = max(1, math.ceil(seconds / each))
    return [Part(clip, number, each, is_final=number == count - 1) for number in range(count)]


def run_part(work: Work[Value], part: Part) -> Outcome[Value]:
    """What every worker runs, on this machine or on a cluster."""
    try:
        with Decoder.of(part.clip) as decoder:
            try:
                value, has_ended = work(decoder, part)
            except PastTheEndError as error:  # only a first part is at fault: a header may promise too much
                return Outcome([], decoder.problem if part.number else error.cause, rate=decoder.rate)
            return Outcome([value], decoder.problem, decoder.seconds, decoder.rate, has_ended or part.is_final)
    except UnreadableAudioError as error:
        return Outcome([], error.cause, may_pass=isinstance(error, UnreachableAudioError))
    except (SoundalikeError, OSError):
        raise  # about a method, an option or the output, and so about every file
    except MemoryError:
        return failure("could not be analysed in the memory that is free; try fewer --jobs, or a shorter --segment")
    except Exception as error:  # one odd file must not end a run of thousands
        return failure(f"could not be analysed: {error!r}")


def failure(problem: str) -> Outcome[Value]:
    return Outcome([], problem, may_pass=True)
