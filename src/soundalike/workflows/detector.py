"""A model that finds where events start and end, and the work of running it over one part of a recording."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.smoothing import smooth_activity
from soundalike.features.event_frames import BACKGROUND_SECONDS
from soundalike.graph import Node
from soundalike.graph.run import run_whole
from soundalike.index.parts import Part
from soundalike.io.audio import Decoder, PastTheEndError, UnreadableAudioError
from soundalike.similarity.analysis import PART
from soundalike.workflows.model import Model

EVIDENCE = 0.5
"""What one row's evidence counts for. Neighbouring rows hear much the same audio."""


@dataclass(frozen=True)
class Network:
    """One hidden layer that gives each class's calibrated log odds, and each class's chances of switching."""

    hidden: Array
    hidden_bias: Array
    output: Array
    output_bias: Array
    starting: Array
    stopping: Array
    lowest_rate: Array
    """In Hz. A recording below it lacks the band in which the events lie."""

    def log_odds(self, rows: Array) -> Array:
        odds = np.maximum(rows @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        odds[np.abs(rows).max(axis=1) < 1e-4] = -30  # digital silence
        return np.asarray(odds)


@dataclass(frozen=True)
class Detector(Model):
    """Finds the events of each class, which may overlap."""

    task = "detect"
    network: Network = field(repr=False)

    def activity(self, rows: Array) -> tuple[Array, Array]:
        """(rows, classes): whether each class is on after smoothing, and its probability before."""
        net = self.network
        odds = net.log_odds(rows).astype(np.float64).clip(-30, 30)
        smoothed = smooth_activity(EVIDENCE * (odds - np.log(net.starting / net.stopping)), net.starting, net.stopping)
        return smoothed > 0.5, 1 / (1 + np.exp(-odds))

    def arrays(self) -> dict[str, Array]:
        return vars(self.network)

    @classmethod
    def from_arrays(cls, classes: list[str], nodes: list[Node], arrays: dict[str, Array]) -> Self:
        network = Network(**{each.name: arrays[each.name] for each in fields(Network)})
        trial = network.log_odds(np.ones((1, len(nodes[0].columns)), np.float32))
        np.stack([trial[0], network.starting, network.stopping, np.full(len(classes), network.lowest_rate)])
        return cls(classes, nodes, network)


class Frames(NamedTuple):
    """A part's rows, with some of its neighbours' on each side."""

    rows: Array
    first: int = 0
    """The number of `rows[0]` in the recording."""
    own: slice = slice(0, 0)
    seconds: float = 0.0
    rate: int = 0
    problem: str | None = None


def part_frames(part: Part, lowest_rate: int = 0) -> Frames:
    """The same rows as a run over the whole recording would give."""
    node, is_last = part.nodes[0], part.number + 1 == part.total
    start, nothing = max(0, part.number * PART - BACKGROUND_SECONDS), np.zeros((0, len(node.columns)), np.float32)
    try:
        with Decoder.of(part.clip) as decoder:
            if decoder.rate < lowest_rate:
                return Frames(nothing, problem=f"is sampled at {decoder.rate:,} Hz; this model needs {lowest_rate:,}")
            blocks = decoder.blocks(start, None if is_last else (part.number + 1) * PART + BACKGROUND_SECONDS)
            try:
                (rows,) = run_whole([node], blocks, decoder.rate)
            except PastTheEndError as error:
                return Frames(nothing, problem=decoder.problem if part.number else error.cause)
            first, begin, end = (round(at * node.rate) for at in (start, part.number * PART, (part.number + 1) * PART))
            own = slice(begin - first, None if is_last else end - first)
            return Frames(rows, first, own, decoder.seconds, decoder.rate, decoder.problem)
    except UnreadableAudioError as error:
        return Frames(nothing, problem=error.cause)


class Run(NamedTuple):
    """The rows from `first` up to `after`, in which a class is on."""

    label: int
    first: int
    after: int
    total: float
    """The sum of their probabilities."""


class Found(NamedTuple):
    runs: list[Run]
    seconds: float
    rate: int
    problem: str | None


def detect_part(detector: Detector, part: Part) -> Found:
    frames, runs = part_frames(part, int(detector.network.lowest_rate)), []
    if len(frames.rows):
        is_on, probabilities = (each[frames.own] for each in detector.activity(frames.rows))
        first = frames.first + frames.own.start
        for label, column in enumerate(is_on.T):
            for start, end in np.flatnonzero(np.diff(column, prepend=False, append=False)).reshape(-1, 2).tolist():
                runs.append(Run(label, first + start, first + end, float(probabilities[start:end, label].sum())))
    return Found(runs, frames.seconds, frames.rate, frames.problem)
