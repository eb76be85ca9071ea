"""Train a classifier or a detector on a labelled folder, and test it on what it has not heard."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from soundalike.analysis.cutting import SEGMENT
from soundalike.analysis.runner import Workers
from soundalike.errors import SoundalikeError, require, unknown
from soundalike.evaluation.splits import FOLDS
from soundalike.features.event_shape import WIDE_BAND, fine_spectrum, time_course, voters
from soundalike.features.extraction import Recipes, as_nodes
from soundalike.features.saved_models import one_row
from soundalike.features.signatures import BAND, scene_vector
from soundalike.index import Index
from soundalike.io.audio import Clip
from soundalike.io.folders import find_audio
from soundalike.io.labels import LABELS_FILE, Tables, listed_files, read_labels
from soundalike.learn.solvers.kernel_ridge import FUSIONS
from soundalike.parallel import Progress, no_progress
from soundalike.recognition.bandwidth import common_top, header, rate_for
from soundalike.recognition.classifier.examples import Learning
from soundalike.recognition.classifier.training import train_classifier
from soundalike.recognition.labelled import chosen_labels, clip_of
from soundalike.recognition.model import Model, Training
from soundalike.regions import Label, by_file
from soundalike.wording import counted

TASKS = ("classify", "detect")

SAME_TIME = 0.06
"""Seconds by which a typed or rounded time, or the length in a header, may be out."""


def train(
    folder: str | os.PathLike[str],
    *,
    labels: Tables | None = None,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
    from_index: bool = False,
    train_list: Tables | None = None,
    test_list: Tables | None = None,
    folds: int = FOLDS,
    task: str | None = None,
    features: Recipes = (),
    fusion: str = FUSIONS[0],
    vote: bool = False,
    channel: int | None = None,
    index: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Training[Model, Any]:
    """A model of a folder's labels, with its scores on held-out groups. Nothing is stored; `.model.save` does that.

    Labels of whole files or segments train a classifier. Other spans train a detector, to which the rest of their
    recordings is background, unless the `task` is "classify". A classifier can take other `features`. Their frames
    are summarised by mean and spread or, with `vote`, classified one by one.
    """
    for what, given, known in (("task", task or TASKS[0], TASKS), ("fusion", fusion, FUSIONS)):
        if given not in known:
            raise unknown(what, given, known)
    require(2 <= folds <= 100, f"folds must be between 2 and 100, not {folds}")
    workers = Workers(jobs, progress, scheduler)
    lists = {"train": train_list, "test": test_list}
    with Index(folder, index) as source:
        files = find_audio(source.folder)
        has_own = labels is not None or from_index or (source.folder / LABELS_FILE).is_file()
        chosen = [] if has_own else _labels_in_lists(source, files, lists, columns)
        is_stored = False
        if not chosen:
            chosen, is_stored = chosen_labels(source, labels, columns, recording, from_index)
        chosen = _listed(list(dict.fromkeys(chosen)), source, files, lists)
        clips = {label.file: Clip(str(source.folder.absolute() / label.file), channel=channel) for label in chosen}
        segment = source.store.settings().segment_seconds if source.exists else SEGMENT
        training: Training[Model, Any]
        if (task or _task_for(chosen, clips, segment)) == "detect":
            from soundalike.recognition.detector.training import train_detector

            is_plain = not features and not vote and fusion == FUSIONS[0]
            require(is_plain, "spans train a detector, which takes no features, fusion or vote; add --task classify")
            require(any(label.start is not None for label in chosen), "a detector needs labels with a start and an end")
            table = None if is_stored or not has_own else labels or source.folder / LABELS_FILE
            unsure = source.labels.read_tables(table, columns, recording).unsure if table else []
            training = train_detector(chosen, unsure, clips, folds, workers)
        else:
            if not is_stored:  # in a table, that is likelier a slip than a second sound
                _require_one_label_each(chosen)
            learning = _learning(features, fusion, vote, list(clips.values()))
            spans = [clip_of(label) for label in chosen]
            found = source.analyses(spans, learning.nodes, jobs, progress, channel, scheduler)
            training = train_classifier([(label, found[clip_of(label)]) for label in chosen], learning, folds)
        unused = len(source.labels.all()) if labels is None and not is_stored else 0
    notices = []
    if unused:
        notices.append(f"The index's {counted(unused, 'label')} went unused; --from-index trains on those.")
    if left_out := len(files) - len(clips):
        notices.append(f"Left out {counted(left_out, 'file')} with no label{', or on no list' * any(lists.values())}.")
    return replace(training, notices=[*notices, *training.notices])


def _task_for(labels: Sequence[Label], clips: Mapping[str, Clip], segment: float) -> str:
    """A detector if most labels mark events. Those of whole files or segments say nothing of the audio around them."""
    spans = [label for label in labels if label.start is not None]
    if spans and len({label.label for label in labels}) == 1:
        return "detect"
    lengths = {file: header(clips[file]).seconds for file in by_file(spans)}
    events = [label for label in spans if not _is_segment(label, lengths[label.file], segment)]
    return "detect" if 2 * len(events) >= len(labels) else "classify"


def _is_segment(label: Label, length: float, segment: float) -> bool:
    """Whether a span is a whole recording of this `length`, or one of its segments."""
    start, end = label.span
    starts_on_a_cut = abs(math.remainder(start, segment)) <= SAME_TIME
    is_full = abs(end - start - segment) <= SAME_TIME
    return starts_on_a_cut and (is_full or end >= length - SAME_TIME)


def _learning(features: Recipes, fusion: str, vote: bool, clips: list[Clip]) -> Learning:
    if features or vote:
        nodes = as_nodes(features or "mfcc()")
        framed = [node for node in nodes if node.clock.period is not None]
        require(framed or not vote, "voting needs a feature with frames, such as mfcc()")
        return Learning([voters(node) if vote and node in framed else one_row(node) for node in nodes], fusion)
    band = (BAND[0], min(WIDE_BAND[1], common_top(clips) or WIDE_BAND[1]))
    nodes = [scene_vector(), fine_spectrum(band=band), time_course(band=band)]
    return Learning(nodes, fusion, rate_for(band[1]))


def _labels_in_lists(
    index: Index, files: Sequence[str], lists: Mapping[str, Tables | None], columns: Mapping[str, str] | None
) -> list[Label]:
    """The labels in train and test lists, if they have any."""
    try:
        tables = [table for table in lists.values() if table is not None]
        return [label for table in tables for label in read_labels(index.folder, files, table, columns) if label.label]
    except SoundalikeError:
        return []  # they give names alone, or have a fault that reading the names reports


def _listed(labels: list[Label], index: Index, files: Sequence[str], lists: Mapping[str, Tables | None]) -> list[Label]:
    """The labels of listed files, each with its split. If there is one list, all other files make up the other."""
    named = {
        split: set(listed_files(index.folder, files, table)) for split, table in lists.items() if table is not None
    }
    if not named:
        return labels
    labelled = {label.file for label in labels}
    train, test = (named.get(split, labelled - set().union(*named.values())) for split in lists)
    require(not train & test, f"{min(train & test, default='')} is on both the train and the test list")
    require(train & labelled, "no labelled file is left to train on")
    require(test & labelled or "test" not in named, f"{lists['test']}: none of its files has a label")
    return [
        replace(each, split="test" if each.file in test else "train") for each in labels if each.file in train | test
    ]


def _require_one_label_each(labels: Sequence[Label]) -> None:
    seen: dict[str, Label] = {}
    for label in labels:
        if label.start is None and (first := seen.setdefault(label.file, label)) != label:
            how = (
                f"as {first.label!r} and as {label.label!r}" if first.label != label.label else "with different values"
            )
            raise SoundalikeError(f"{label.file} is listed twice, {how}; give it one label, or label its spans")
