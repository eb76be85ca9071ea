"""A model that finds where events start and end, and the work of running it over one part of a recording."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from soundalike.analysis.parts import Part
from soundalike.analysis.segments import PART
from soundalike.arrays import Array
from soundalike.dsp.sequences import true_runs
from soundalike.features.event_frames import BACKGROUND_SECONDS
from soundalike.graph import Node
from soundalike.graph.run import run_whole
from soundalike.io.audio import Decoder, PastTheEndError, UnreadableAudioError
from soundalike.learn.solvers.ensemble import Ensemble
from soundalike.learn.solvers.smoothing import smooth_activity
from soundalike.recognition.model import Model

EVIDENCE = 0.5
"""What one row's evidence counts for. Neighbouring rows hear much the same audio."""


@dataclass(frozen=True)
class Detector(Model):
    """Finds the events of each class, which may overlap."""

    task = "detect"
    ensemble: Ensemble = field(repr=False)
    switching: Array
    """Each class's chance of starting or stopping at any row."""
    lowest_rate: int
    """In Hz. A recording below it lacks the band in which the events lie."""
    confidence: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept that turn an event's mean log odds into the log odds that it is real."""

    def probability(self, run: "Run") -> float:
        slope, intercept = self.confidence
        return 0.5 + 0.5 * math.tanh((slope * run.total / (run.after - run.first) + intercept) / 2)

    def activity(self, rows: Array) -> tuple[Array, Array]:
        """(rows, classes): whether each class is on after smoothing, and its log odds before."""
        odds = self.ensemble.log_odds(rows).astype(np.float64)
        odds[np.abs(rows).max(axis=1) < 1e-4] = -30  # digital silence
        return smooth_activity(EVIDENCE * (odds - self.ensemble.calibration[2]), self.switching) > 0.5, odds

    def arrays(self) -> dict[str, Array]:
        own = {"switching": self.switching, "lowest_rate": self.lowest_rate, "confidence": self.confidence}
        return self.ensemble._asdict() | {name: np.array(value) for name, value in own.items()}

    @classmethod
    def from_arrays(cls, classes: list[str], nodes: list[Node], arrays: dict[str, Array]) -> Self:
        ensemble = Ensemble(*(arrays[name] for name in Ensemble._fields))
        trial = ensemble.log_odds(np.ones((1, len(nodes[0].columns)), np.float32))
        if not trial[0].shape == arrays["switching"].shape == (len(classes),) or len(ensemble.calibration) != 3:
            raise ValueError("the shapes do not match")
        (slope, intercept), switching = arrays["confidence"].tolist(), arrays["switching"].astype(np.float64)
        return cls(classes, nodes, ensemble, switching, int(arrays["lowest_rate"]), (slope, intercept))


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
    """The sum of their log odds."""


class Found(NamedTuple):
    runs: list[Run]
    seconds: float
    rate: int
    problem: str | None


def detect_part(detector: Detector, part: Part) -> Found:
    frames, runs = part_frames(part, detector.lowest_rate), []
    if len(frames.rows):
        is_on, odds = (each[frames.own] for each in detector.activity(frames.rows))
        first = frames.first + frames.own.start
        for label, column in enumerate(is_on.T):
            for start, end in true_runs(column):
                runs.append(Run(label, first + start, first + end, float(odds[start:end, label].sum())))
    return Found(runs, frames.seconds, frames.rate, frames.problem)
