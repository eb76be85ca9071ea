"""Learn to find labelled events against the unlabelled rest of their recordings."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from soundalike.analysis.parts import Part
from soundalike.analysis.runner import by_recording
from soundalike.analysis.segments import PART
from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.evaluation.detection import DetectionScores, are_real, detection_scores
from soundalike.evaluation.splits import WITHIN_RECORDINGS, given_splits, numbered
from soundalike.features.event_frames import BANDS, event_frames
from soundalike.graph import Node
from soundalike.io.audio import Clip
from soundalike.parallel import Progress, in_processes, no_progress
from soundalike.recognition.bandwidth import event_band, header
from soundalike.recognition.detector import Detector, part_frames
from soundalike.recognition.labelled import clip_of, source_groups
from soundalike.recognition.predict import detect
from soundalike.recognition.predictions import Prediction
from soundalike.recognition.training import Training, with_first_problem
from soundalike.regions import Label

CLASS_LIMIT = 200

EVENT_ROWS, BACKGROUND_ROWS = 40_000, 20_000
"""About as many rows as are learnt from, however long the recordings are."""

Stretches: TypeAlias = dict[str, tuple[float, float]]
"""A start and an end in each of some files."""


class Sample(NamedTuple):
    rows: Array
    active: Array
    weights: Array
    times: Array
    seconds: float
    problem: str | None


@dataclass(frozen=True)
class Sampler:
    """Draws rows from a part: most of a rare class's, and of the background mainly what might be mistaken."""

    spans: Array
    """The class, start and end of each of the recording's labels."""
    class_chances: Array
    background_chance: float

    def __call__(self, part: Part) -> Sample:
        frames, rate = part_frames(part), part.nodes[0].rate
        rows = frames.rows[frames.own]
        times = (frames.first + frames.own.start + np.arange(len(rows))) / rate
        active, is_near = np.zeros((len(rows), len(self.class_chances)), bool), np.zeros(len(rows), bool)
        spans = self.spans
        for label, first, after in np.column_stack([spans[:, 0], np.searchsorted(times, spans[:, 1:])]).astype(int):
            if after > first:
                active[first:after, label] = is_near[max(0, first - round(rate)) : after + round(rate)] = True
        is_hard = is_near | (rows[:, BANDS : 2 * BANDS].max(axis=1) > 2.5)
        background = self.background_chance * np.where(is_hard, 2, 0.5)
        chances = np.where(active.any(axis=1), (active * self.class_chances).max(axis=1), background).clip(max=1)
        kept = np.random.default_rng(zlib.crc32(spans.tobytes()) + part.number).random(len(rows)) < chances
        return Sample(rows[kept], active[kept], 1 / chances[kept], times[kept], frames.seconds, frames.problem)


def train_detector(
    labels: Sequence[Label], clips: Mapping[str, Clip], folds: int, jobs: int | None, progress: Progress
) -> Training[Detector, DetectionScores]:
    """Test a detector on held-out recordings or stretches, and then fit the one to keep."""
    classes = sorted({label.label for label in labels})
    require(len(classes) <= CLASS_LIMIT, f"there are {len(classes):,} classes, and a detector's limit is {CLASS_LIMIT}")
    high, lowest_rate = event_band(labels, clips)
    node = event_frames(high=high)
    parts = dict(by_recording(_samplers(labels, clips, classes, node), clips, [node], jobs, progress))
    seconds = {file: length for file in sorted(parts) if (length := max(part.seconds for part in parts[file]))}
    problems = {file: part.problem for file in sorted(parts) for part in parts[file] if part.problem}
    for label in labels:
        if 0 < seconds.get(label.file, 0) <= clip_of(label).start:
            late = f"ends at {seconds[label.file]:.2f} s, before its label at {label.start:g} s"
            problems.setdefault(label.file, late)
    labels = [
        _timed(label, seconds[label.file]) for label in labels if clip_of(label).start < seconds.get(label.file, 0)
    ]
    require(labels, with_first_problem("none of the labelled audio is usable", problems))

    seconds = {label.file: seconds[label.file] for label in labels}
    validation, rounds, final, notices = _rounds(labels, seconds, folds)
    groups = dict(zip((label.file for label in labels), numbered(source_groups(labels)).tolist(), strict=True))
    sets = (
        _training_set(parts, groups, labels, classes, left_out) for left_out in [final, *(out for out, _ in rounds)]
    )
    fit = partial(_fit, node, lowest_rate)
    models = {number: model for (number, _), model in in_processes(fit, enumerate(sets), jobs)}
    if (kept := models[0]) is None:
        raise SoundalikeError("a detector needs both labelled events and audio without them to learn from")
    truth, found = [], []
    for number, (_, tested) in enumerate(rounds, 1):
        truth += _within([Prediction(a.file, a.start or 0, a.end or 0, a.label, 1) for a in labels], tested)
        if model := models[number]:
            events = detect(model, {file: clips[file] for file in tested}, jobs, no_progress, partial(_touches, tested))
            found += _within(events, tested)
    scores = detection_scores(truth, found) if truth else None
    return Training(_calibrated(kept, truth, found), scores, validation, problems, notices)


def _calibrated(detector: Detector, truth: list[Prediction], found: list[Prediction]) -> Detector:
    """The detector with event probabilities that match how often held-out events were real."""
    from soundalike.learn.frame_detector import platt_scaling

    if not found:
        return detector
    given = np.array([each.probability for each in found]).clip(1e-6, 1 - 1e-6)
    confidence = platt_scaling(np.log(given / (1 - given)), are_real(truth, found), np.ones(len(found)))
    return replace(detector, confidence=confidence)


def _timed(label: Label, seconds: float) -> Label:
    clip = clip_of(label)
    return replace(label, start=clip.start, end=min(seconds, clip.end or seconds))


def _samplers(
    labels: Sequence[Label], clips: Mapping[str, Clip], classes: list[str], node: Node
) -> Callable[[str], Sampler]:
    lengths = {file: header(clip).seconds or PART for file, clip in clips.items()}
    spans, rows = defaultdict(list), np.ones(len(classes))
    for label, clip in zip(labels, map(clip_of, labels), strict=True):
        spans[label.file].append((classes.index(label.label), clip.start, clip.end or math.inf))
        rows[classes.index(label.label)] += node.rate * max(0, (clip.end or lengths[label.file]) - clip.start)
    everything = node.rate * sum(lengths.values())
    chances = EVENT_ROWS / len(classes) / rows, BACKGROUND_ROWS / max(everything - rows.sum(), everything / 4)
    return lambda file: Sampler(np.array(sorted(spans[file])), *chances)


def _rounds(
    labels: Sequence[Label], seconds: dict[str, float], folds: int
) -> tuple[str, list[tuple[Stretches, Stretches]], Stretches, list[str]]:
    """What is held out in words; what each round leaves out and tests; what the kept model leaves out; notices."""

    def whole(chosen: Array) -> Stretches:
        return {label.file: (0, math.inf) for label, is_chosen in zip(labels, chosen, strict=True) if is_chosen}

    groups = numbered(source_groups(labels))
    if given := given_splits(labels, groups):
        rounds = [(whole(~train), whole(test)) for train, test in given.pairs]
        return given.description, rounds, whole(~given.final), given.notices
    spread = Counter(name for name, _ in {(label.label, group) for label, group in zip(labels, groups, strict=True)})
    if sum(spread[label.label] > 1 for label in labels) >= 0.8 * len(labels):
        rarest_first = sorted(range(len(labels)), key=lambda at: (spread[labels[at].label], labels[at].label))
        order = list(dict.fromkeys(groups[rarest_first]))
        tests = [whole(np.isin(groups, order[at::folds])) for at in range(min(folds, len(order)))]
        return f"{len(tests)} folds of whole groups", [(test, test) for test in tests], {}, []
    tests = [{file: (at * end / folds, (at + 1) * end / folds) for file, end in seconds.items()} for at in range(folds)]
    return f"{folds} stretches of each recording", [(test, test) for test in tests], {}, [WITHIN_RECORDINGS]


class TrainingSet(NamedTuple):
    rows: Array
    active: Array
    weights: Array
    groups: Array
    moments: Array
    """Numbers the stretches of 4 s."""
    events: dict[str, int]
    """How many there are of each class."""


def _training_set(
    parts: dict[str, list[Sample]], groups: dict[str, int], labels: Sequence[Label], classes: list[str], out: Stretches
) -> TrainingSet:
    def is_kept(file: str, times: Array) -> Array:
        start, end = out.get(file, (0, 0))
        return np.asarray((times < start) | (times >= end))

    pieces = [
        [each[kept] for each in (*part[:3], np.full(len(kept), group), number + part.times // 4)]
        for number, (file, group) in enumerate(groups.items())
        for part in parts[file]
        for kept in [is_kept(file, part.times)]
    ]
    counts = Counter(label.label for label in labels if is_kept(label.file, np.array(label.start)))
    rows, active, weights, numbers, moments = map(np.concatenate, zip(*pieces, strict=True))
    return TrainingSet(rows, active, weights, numbers, moments, {name: counts[name] for name in classes})


def _fit(node: Node, lowest_rate: int, task: tuple[int, TrainingSet]) -> Detector | None:
    from soundalike.learn.frame_detector import MEMBERS, fit_ensemble

    _, (rows, active, weights, groups, moments, events) = task
    seen = np.flatnonzero(active.any(axis=0))
    active, classes = active[:, seen], [list(events)[at] for at in seen]
    if (~active).sum() < node.rate / 2:  # which holds if there is no class, too
        return None
    held_by = np.unique(groups, return_inverse=True)[1] % MEMBERS
    if min(len(set(held_by[column])) for column in active.T) < 2:
        held_by = moments.astype(int) % MEMBERS
    for column in [*active.T, ~active.any(axis=1)]:
        if len(set(held_by[column])) < 2:  # too rare for any member to do without
            held_by[column] = -1
    counts = np.array([max(1, events[name]) for name in classes])
    switching = (counts / (weights @ active + 1)).clip(1e-4, 0.3)
    rises = np.array([column.split("_")[1] in ("now", "near", "around") for column in node.columns])
    return Detector(classes, [node], fit_ensemble(rows, active, weights, held_by, rises), switching, lowest_rate)


def _touches(stretches: Stretches, file: str, part: Part) -> bool:
    start, end = stretches[file]
    return part.number * PART < end and (part.number + 1 == part.total or start < (part.number + 1) * PART)


def _within(events: Sequence[Prediction], stretches: Stretches) -> list[Prediction]:
    """What lies in `stretches` of each event."""
    cut = (
        replace(each, start=max(each.start, stretches[each.file][0]), end=min(each.end, stretches[each.file][1]))
        for each in events
        if each.file in stretches
    )
    return [each for each in cut if each.start < each.end]
