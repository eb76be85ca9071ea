"""Learn to find labelled events against the unlabelled rest of their recordings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from soundalike.analysis.runner import Workers, by_recording
from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require, with_first_problem
from soundalike.evaluation.detection import DetectionScores, are_real, detection_scores
from soundalike.evaluation.splits import numbered
from soundalike.features.event_frames import event_frames
from soundalike.graph import Node
from soundalike.io.audio import Clip
from soundalike.learn.frame_detector import MEMBERS, fit_ensemble, platt_scaling
from soundalike.parallel import in_processes, no_progress
from soundalike.recognition.bandwidth import event_band
from soundalike.recognition.detector.detecting import detect
from soundalike.recognition.detector.model import Detector
from soundalike.recognition.detector.rounds import Stretches, plan_validation
from soundalike.recognition.detector.sampling import Sample, samplers
from soundalike.recognition.labelled import clip_of, source_groups
from soundalike.recognition.model import Training
from soundalike.recognition.predictions import Prediction
from soundalike.regions import AnyRegion, Label, Region, by_file, place

CLASS_LIMIT = 200

MOMENT = 4
"""Seconds of rows that are held out together, where whole groups cannot be."""


class TrainingSet(NamedTuple):
    rows: Array
    active: Array
    weights: Array
    groups: Array
    moments: Array
    events: dict[str, int]
    """How many there are of each class."""


def train_detector(
    labels: Sequence[Label], unsure: Sequence[Label], clips: Mapping[str, Clip], folds: int, workers: Workers
) -> Training[Detector, DetectionScores]:
    """Test a detector on held-out recordings or stretches, and then fit the one to keep.

    The `unsure` stretches are neither learnt from nor scored.
    """
    classes = sorted({label.label for label in labels})
    require(len(classes) <= CLASS_LIMIT, f"there are {len(classes):,} classes, and a detector's limit is {CLASS_LIMIT}")
    high, lowest_rate = event_band(labels, clips)
    node = event_frames(high=high)
    sampler_of = samplers(labels, clips, classes, node)
    outcomes = dict(by_recording(clips, lambda file, _: sampler_of[file], workers))
    problems = {file: problem for file in sorted(outcomes) if (problem := outcomes[file].problem)}
    events = _recorded(labels, {file: outcome.seconds for file, outcome in outcomes.items()}, problems)
    require(events, with_first_problem("none of the labelled audio is usable", problems))

    validation = plan_validation(events, {event.file: outcomes[event.file].seconds for event in events}, folds)
    unsure_in = by_file(unsure)
    samples = {
        file: [sample.outside(unsure_in.get(file, [])) for sample in outcome.values]
        for file, outcome in outcomes.items()
    }
    left_out = [validation.never_learnt, *(each.left_out for each in validation.rounds)]
    training_sets = (_training_set(samples, events, classes, each) for each in left_out)
    fitted = in_processes(
        partial(_fit, node, lowest_rate), enumerate(training_sets), workers.jobs, scheduler=workers.scheduler
    )
    detectors = {number: detector for (number, _), detector in fitted}
    kept = detectors[0]
    if kept is None:
        raise SoundalikeError("a detector needs both labelled events and audio without them to learn from")

    truth: list[Label] = []
    found: list[Prediction] = []
    for number, (_, tested) in enumerate(validation.rounds, 1):
        truth += _within(events, tested)
        if detector := detectors[number]:
            tested_clips = {file: clips[file] for file in tested}
            for file, outcome in detect(detector, tested_clips, replace(workers, progress=no_progress), tested):
                doubts = unsure_in.get(file, [])
                found += [each for each in _within(outcome.values, tested) if not any(map(each.overlaps, doubts))]
    found.sort(key=place)
    scores = detection_scores(truth, found) if truth else None
    return Training(_calibrated(kept, truth, found), scores, validation.description, problems, validation.notices)


def _recorded(labels: Sequence[Label], seconds: Mapping[str, float], problems: dict[str, str]) -> list[Label]:
    """The labels with the spans of their audio. One that lies past the end of its recording joins the `problems`."""
    events = []
    for label in labels:
        end = seconds[label.file]
        if clip := clip_of(label).within(Region(label.file, 0, end)):
            events.append(replace(label, start=clip.start, end=clip.end))
        elif end:
            problems.setdefault(label.file, f"ends at {end:.2f} s, before its label at {label.start:g} s")
    return events


def _within(events: Iterable[AnyRegion], stretches: Stretches) -> list[AnyRegion]:
    """What lies in `stretches` of each event."""
    parts = (event.within(stretches[event.file]) for event in events if event.file in stretches)
    return [part for part in parts if part]


def _training_set(
    samples: Mapping[str, list[Sample]], events: Sequence[Label], classes: list[str], left_out: Stretches
) -> TrainingSet:
    def is_kept(file: str, times: Array) -> Array:
        start, end = left_out[file].span if file in left_out else (0, 0)
        return np.asarray((times < start) | (times >= end))

    files = [event.file for event in events]
    group_of = dict(zip(files, numbered(source_groups(events)), strict=True))
    pieces = []
    for number, (file, group) in enumerate(group_of.items()):
        for sample in samples[file]:
            kept = is_kept(file, sample.times)
            groups = np.full(len(kept), group)
            moments = number + sample.times // MOMENT
            pieces.append([column[kept] for column in (sample.rows, sample.active, sample.weights, groups, moments)])
    rows, active, weights, groups, moments = map(np.concatenate, zip(*pieces, strict=True))
    counts = Counter(event.label for event in events if is_kept(event.file, np.array(event.start)))
    return TrainingSet(rows, active, weights, groups, moments, {name: counts[name] for name in classes})


def _fit(node: Node, lowest_rate: int, task: tuple[int, TrainingSet]) -> Detector | None:
    _, examples = task
    is_seen = np.asarray(examples.active.any(axis=0))
    classes = list(compress(examples.events, is_seen))
    active = examples.active[:, is_seen]
    if (~active).sum() < node.rate / 2:  # which holds if there is no class, too
        return None
    event_counts = np.array([max(1, examples.events[name]) for name in classes])
    active_rows = examples.weights @ active
    switching = (event_counts / (active_rows + 1)).clip(1e-4, 0.3)
    is_rise = np.array([column.split("_")[1] in ("now", "near", "around") for column in node.columns])
    ensemble = fit_ensemble(examples.rows, active, examples.weights, _held_out_by(examples, active), is_rise)
    return Detector(classes, [node], ensemble, switching, lowest_rate)


def _held_out_by(examples: TrainingSet, active: Array) -> Array:
    """For each row, the member of the ensemble that does not learn from it, or -1 if all do."""
    _, groups = np.unique(examples.groups, return_inverse=True)
    members = groups % MEMBERS
    if any(len(set(members[of_class])) < 2 for of_class in active.T):
        members = examples.moments.astype(int) % MEMBERS
    is_background = ~active.any(axis=1)
    for of_class in [*active.T, is_background]:
        if len(set(members[of_class])) < 2:  # too rare for any member to do without
            members[of_class] = -1
    return members


def _calibrated(detector: Detector, truth: list[Label], found: list[Prediction]) -> Detector:
    """The detector with event probabilities that match how often held-out events were real."""
    if not found:
        return detector
    given = np.array([each.probability for each in found]).clip(1e-6, 1 - 1e-6)
    log_odds = np.log(given / (1 - given))
    return replace(detector, confidence=platt_scaling(log_odds, are_real(truth, found), np.ones(len(found))))
