"""Apply a trained model to recordings of any length, on all cores and in flat memory."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from soundalike.analysis.parts import Outcome, Part, failed, run_part
from soundalike.analysis.runner import by_recording
from soundalike.analysis.segments import ITEMS, Analysis, Cutting
from soundalike.analysis.ultrasound import band_name
from soundalike.errors import SoundalikeError, require
from soundalike.io import exports
from soundalike.io.audio import Clip
from soundalike.io.folders import Inputs, find_inputs
from soundalike.learn.solvers.smoothing import smooth_labels
from soundalike.parallel import Progress, no_progress
from soundalike.recognition.detector import Detector, Found, Run, detect_part
from soundalike.recognition.model import Classifier, Model, items_of
from soundalike.recognition.model import load_model as load_model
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
    progress: Progress = no_progress,
) -> Predictions:
    """Label files, or the files in folders, with a model or its saved file.

    A classifier takes a file of up to 30 s whole and a longer one in segments of 10 s, or any file in segments of
    `segment` seconds. Unless `smooth` is off, a hidden Markov model then weighs each segment with its neighbours.
    """
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    require(isinstance(model, Classifier | Detector), "give a model file, or the `model` of what `train` returned")
    clips = {file: Clip(str(path), channel=channel) for file, path in find_inputs(inputs).items()}
    if isinstance(model, Classifier):
        found = _classify(model, clips, ITEMS if segment is None else Cutting(segment), smooth, jobs, progress)
    else:
        require(segment is None and smooth, "a detector finds its own stretches, so it takes no segment or --no-smooth")
        found = detect(model, clips, jobs, progress)  # type: ignore[arg-type]
    if not found.recordings:
        (file, problem), *others = found.problems.items()
        raise SoundalikeError(f"{file}: {problem}" + (f"; nor are the other {len(others):,} usable" if others else ""))
    return found


def _classify(
    model: Classifier, clips: dict[str, Clip], cutting: Cutting, smooth: bool, jobs: int | None, progress: Progress
) -> Predictions:
    def judged(outcome: Outcome) -> Outcome:
        heard = outcome.analysis
        found = model.probabilities(items_of(heard, model.nodes), heard.shifts, heard.rate)
        return Outcome(replace(heard, signatures={"probabilities": found}))

    rows, problems, recordings = {}, {}, {}
    for file, outcomes in by_recording(
        lambda _: run_part, clips, model.nodes, jobs, progress, cutting=cutting, crashed=failed, reduce=judged
    ):
        heard = Analysis.joined([each.analysis for each in outcomes])
        is_known = heard.signatures["probabilities"].any(axis=1)
        found, spans = heard.signatures["probabilities"][is_known], heard.spans[is_known]
        if smooth and len(found) > 1:
            found = smooth_labels(found, np.append(True, spans[1:, 0] != spans[:-1, 1]))
        rows[file] = [
            Prediction(file, start, end, model.classes[row.argmax()], min(1.0, float(row.max())))
            for (start, end), row in zip(spans.tolist(), found, strict=True)
        ]
        problems[file] = "; ".join(filter(None, [heard.problem, _unknown_band(heard.shifts[~is_known].tolist())]))
        if len(found):
            recordings[file] = exports.Audio(clips[file], heard.seconds, heard.rate)
    return _in_order(clips, rows, problems, recordings)


def _unknown_band(shifts: list[int]) -> str | None:
    if not shifts:
        return None
    cause = f"{band_name(shifts[0])}, in a band where the model had no example"
    return f"{counted(len(shifts), 'segment')} got no label: {cause}"


def detect(
    model: Detector,
    clips: Mapping[str, Clip],
    jobs: int | None,
    progress: Progress,
    wanted: Callable[[str, Part], bool] = lambda file, part: True,
) -> Predictions:
    """The events in the `wanted` parts of some recordings."""
    rows, problems, recordings, rate = {}, {}, {}, model.nodes[0].rate
    for file, parts in by_recording(
        lambda _: partial(detect_part, model), clips, model.nodes, jobs, progress, wanted=wanted
    ):
        seconds = max(part.seconds for part in parts)
        events = [
            Prediction(file, start, end, model.classes[run.label], model.probability(run))
            for run in _whole_runs(parts)
            if (start := max(0.0, (run.first - 0.5) / rate)) < (end := min(seconds, (run.after - 0.5) / rate))
        ]
        rows[file] = sorted(events, key=lambda event: event.start)
        problems[file] = next(filter(None, (part.problem for part in parts)), "")
        if seconds:
            recordings[file] = exports.Audio(clips[file], seconds, parts[0].rate)
    return _in_order(clips, rows, problems, recordings)


def _whole_runs(parts: list[Found]) -> list[Run]:
    """The parts' runs, joined where one goes on into the next part."""
    joined: list[Run] = []
    for run in sorted(run for part in parts for run in part.runs):
        if joined and (joined[-1].label, joined[-1].after) == (run.label, run.first):
            joined[-1] = joined[-1]._replace(after=run.after, total=joined[-1].total + run.total)
        else:
            joined.append(run)
    return joined


def _in_order(
    clips: Mapping[str, Clip],
    rows: dict[str, list[Prediction]],
    problems: dict[str, str],
    recordings: dict[str, exports.Audio],
) -> Predictions:
    ordered = [row for file in clips for row in rows.get(file, [])]
    return Predictions(ordered, {file: problems[file] for file in clips if problems.get(file)}, recordings)
