"""A labelled folder, analysed and ready to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from soundalike.analysis.segments import Analysis
from soundalike.errors import SoundalikeError, require
from soundalike.evaluation.retrieval import GroundTruth
from soundalike.graph import Node
from soundalike.index import Index
from soundalike.io.folders import find_audio
from soundalike.io.labels import Tables
from soundalike.parallel import Progress
from soundalike.recognition.labelled import chosen_labels, clip_of, overlap_groups, place_of, source_groups
from soundalike.regions import Label


@dataclass(frozen=True)
class Corpus:
    """The usable labelled recordings, or stretches of recordings, of a folder, in order of path and time."""

    analyses: dict[str, Analysis]
    labels: list[str]
    truth: GroundTruth
    problems: dict[str, str]
    unlabelled: int
    within_recordings: bool = False
    """No two recordings share a label, so stretches of one recording retrieve each other."""


def load_corpus(
    index: Index,
    table: Tables | None,
    nodes: Sequence[Node],
    jobs: int | None,
    progress: Progress,
    *,
    channel: int | None = None,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
    from_index: bool = False,
) -> Corpus:
    labels: dict[str, Label] = {}
    chosen, _ = chosen_labels(index, table, columns, recording, from_index)
    for label in sorted(chosen, key=place_of):
        name = label.file if label.start is None else f"{label.file} ({label.start} to {label.end} s, {label.label})"
        is_same = labels.setdefault(name, label) == label or label.start is not None
        require(is_same, f"{table or index.folder}: {label.file} is listed twice, with different values")
    found = index.analyses([clip_of(label) for label in labels.values()], nodes, jobs, progress, channel)
    analyses = {name: found[clip_of(label)] for name, label in labels.items()}
    usable = {name: label for name, label in labels.items() if len(analyses[name].spans)}
    require(usable, f"{index.folder}: none of its labelled files is usable")
    names = [each.label for each in usable.values()]
    groups = source_groups(list(usable.values()))
    within_recordings = len(set(zip(names, groups, strict=True))) == len(set(names))
    try:
        truth = GroundTruth(names, overlap_groups(list(usable.values())) if within_recordings else groups)
    except SoundalikeError as error:
        raise SoundalikeError(f"{table or index.folder}: {error}") from None
    return Corpus(
        {name: analyses[name] for name in usable},
        names,
        truth,
        {name: each.problem for name, each in analyses.items() if each.problem},
        len(find_audio(index.folder)) - len({label.file for label in labels.values()}),
        within_recordings,
    )
