"""Apply a trained model to recordings of any length, on all cores and in flat memory."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from soundalike.analysis.cutting import ITEMS, Cutting
from soundalike.analysis.parts import Outcome
from soundalike.analysis.runner import Workers, by_recording
from soundalike.analysis.segments import Analysis, analyse_part, is_main
from soundalike.analysis.ultrasound import kind_of_sound
from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.io.audio import Clip
from soundalike.io.clips import Audio
from soundalike.io.folders import Inputs, find_inputs
from soundalike.learn.solvers.smoothing import smooth_labels
from soundalike.parallel import Progress, no_progress
from soundalike.recognition.classifier.model import Classifier, items_of
from soundalike.recognition.detector.detecting import detect
from soundalike.recognition.detector.model import Detector
from soundalike.recognition.loading import load_model
from soundalike.recognition.model import Model
from soundalike.recognition.predictions import Prediction, Predictions
from soundalike.wording import counted


def predict(
    model: Model | str | os.PathLike[str],
    inputs: Inputs,
    *,
    segment: float | None = None,
    smooth: bool = True,
    channel: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Predictions:
    """Label files, or the files in folders, with a model or its saved file.

    A classifier takes a file of up to 30 s whole and a longer one in segments of 10 s, or any file in segments of
    `segment` seconds. Unless `smooth` is off, a hidden Markov model then weighs each segment with its neighbours.
    """
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    clips = {file: Clip(str(path), channel=channel) for file, path in find_inputs(inputs).items()}
    workers = Workers(jobs, progress, scheduler)
    if isinstance(model, Classifier):
        cutting = ITEMS if segment is None else Cutting.asked(segment)
        outcomes = dict(_classify(model, clips, cutting, smooth, workers))
    elif isinstance(model, Detector):
        require(segment is None and smooth, "a detector finds its own stretches, so it takes no segment or --no-smooth")
        outcomes = dict(detect(model, clips, workers))
    else:
        raise SoundalikeError("give a model file, or the `model` of what `train` returned")
    outcomes = {file: outcomes[file] for file in clips}
    rows = [row for outcome in outcomes.values() for row in outcome.values]
    problems = {file: outcome.problem for file, outcome in outcomes.items() if outcome.problem}
    judged = {file: Audio(clips[file], each.seconds, each.rate) for file, each in outcomes.items() if each.seconds}
    if not judged:
        (file, problem), *others = problems.items()
        raise SoundalikeError(f"{file}: {problem}" + (f"; nor are the other {len(others):,} usable" if others else ""))
    return Predictions(rows, problems, judged)


def _classify(
    model: Classifier, clips: Mapping[str, Clip], cutting: Cutting, smooth: bool, workers: Workers
) -> Iterator[tuple[str, Outcome[Prediction]]]:
    """The labels of each recording's segments. One that got none counts as lasting no time."""

    def judged(analysis: Analysis) -> Analysis:
        probabilities = model.probabilities(items_of(analysis, model.nodes), analysis.expansions, analysis.rate)
        return replace(analysis, signatures={"probabilities": probabilities})

    work = partial(analyse_part, model.nodes, cutting)
    for file, outcome in by_recording(
        clips, lambda _file, _part: work, workers, lambda _: cutting.part_seconds, judged
    ):
        analysis = Analysis.of(outcome, [])
        probabilities = analysis.signatures.get("probabilities", np.zeros((0, 1)))
        # A segment with both audible sound and ultrasound is labelled by the first that the model knows.
        known = np.flatnonzero(probabilities.any(axis=1))
        known = known[is_main(analysis.spans[known])]
        rows = _labels(file, analysis.spans[known], probabilities[known], model.classes, smooth)
        is_unknown = is_main(analysis.spans) & ~probabilities.any(axis=1)
        problem = "; ".join(filter(None, [analysis.problem, _unknown_band(analysis.expansions[is_unknown].tolist())]))
        yield file, Outcome(rows, problem, analysis.seconds if rows else 0.0, analysis.rate)


def _labels(file: str, spans: Array, probabilities: Array, classes: list[str], smooth: bool) -> list[Prediction]:
    if smooth and len(spans) > 1:
        follows_a_gap = np.append(True, spans[1:, 0] != spans[:-1, 1])
        probabilities = smooth_labels(probabilities, follows_a_gap)
    return [
        Prediction(file, start, end, classes[row.argmax()], min(1.0, float(row.max())))
        for (start, end), row in zip(spans.tolist(), probabilities, strict=True)
    ]


def _unknown_band(expansions: list[int]) -> str | None:
    if not expansions:
        return None
    sound = f"{kind_of_sound(expansions[0])}, in a band where the model had no example"
    return f"the main sound of {counted(len(expansions), 'segment')} got no label: {sound}"
