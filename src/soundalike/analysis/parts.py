"""The unit of work: a short recording, or five minutes of a long one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from threading import Event
from typing import NamedTuple

from soundalike.analysis.segments import PART, Analysis, Cutting, analyse_part
from soundalike.errors import SoundalikeError
from soundalike.graph import Node
from soundalike.io.audio import Clip, Decoder, UnreadableAudioError
from soundalike.io.metadata import Metadata, read_metadata
from soundalike.io.source import UnreachableAudioError
from soundalike.parallel import check_stop

SMALL = 2**21
"""A file of fewer bytes is one part, without being opened to find its length."""


class Part(NamedTuple):
    clip: Clip
    nodes: Sequence[Node]
    cutting: Cutting
    number: int = 0
    total: int = 1
    """Parts that the recording seems to have. The last reads on to the true end."""


class Outcome(NamedTuple):
    analysis: Analysis
    channels: int = 0
    mix: str = ""
    metadata: Metadata = Metadata()
    may_pass: bool = False
    """The problem is not in the file's bytes, so it must not be remembered for them."""


def plan(clip: Clip, size: int, cutting: Cutting, stop: Event | None = None) -> tuple[Clip, int]:
    """How many parts to cut a whole file into, which depends on the file alone, and the clip made quick to seek in."""
    if size < SMALL:
        return clip, 1
    try:
        with Decoder.of(clip) as decoder:
            if 0 < decoder.expected_seconds < PART and size < 8 * SMALL:
                return clip, 1
            table = decoder.survey(lambda: check_stop(stop))
            count = math.ceil(decoder.expected_seconds / (cutting.per_part * cutting.seconds))
    except UnreadableAudioError:
        return clip, 1
    return replace(clip, seek_table=table), max(1, count)


def run_part(part: Part) -> Outcome:
    """The task that every worker runs, on this machine or on a cluster."""
    try:
        with Decoder.of(part.clip) as decoder:
            is_final = part.number + 1 == part.total
            analysis = analyse_part(decoder, part.clip, part.nodes, part.cutting, part.number, to_the_end=is_final)
            return Outcome(analysis, decoder.channels, decoder.mix, read_metadata(decoder.path, decoder.tags))
    except UnreadableAudioError as error:
        return Outcome(Analysis.empty(part.nodes, error.cause), may_pass=isinstance(error, UnreachableAudioError))
    except OSError as error:
        return failed(part, f"cannot be read: {error.strerror}")
    except SoundalikeError:
        raise  # about a method or an option, and so about every file
    except Exception as error:  # one odd file must not end a run of thousands
        return failed(part, f"could not be analysed: {error!r}")


def failed(part: Part, problem: str = "its worker kept dying, perhaps for lack of memory") -> Outcome:
    return Outcome(Analysis.empty(part.nodes, problem), may_pass=True)
