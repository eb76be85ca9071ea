"""A labelled folder, analysed and ready to be scored."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from soundalike.errors import SoundalikeError, require
from soundalike.evaluation.retrieval import GroundTruth
from soundalike.graph import Node
from soundalike.index import Index
from soundalike.io.audio import Clip
from soundalike.io.folders import find_audio
from soundalike.io.labels import LABELS_FILE, Label, Tables, folder_labels
from soundalike.parallel import Progress
from soundalike.similarity.analysis import Analysis

SHORTEST_SPAN = 0.1
"""A shorter label, such as a point, is widened to this many seconds."""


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


def chosen_labels(
    index: Index,
    table: Tables | None = None,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
    from_index: bool = False,
) -> list[Label]:
    """The labels in `table`; else in the folder's labels.csv; else its subfolders' names; else those in the index."""
    require(table is None or not from_index, "give either --labels or --from-index")
    files = find_audio(index.folder)
    has_own = table is not None or (index.folder / LABELS_FILE).is_file() or any("/" in file for file in files)
    if from_index or not has_own:
        present = set(files)
        if stored := [label for label in index.labels.all() if label.label and label.file in present]:
            return stored
        require(not from_index, f"{index.folder}: its index holds no labels; `soundalike labels` imports some")
    return folder_labels(index.folder, files, table, columns, recording)


def clip_of(label: Label) -> Clip:
    """The audio that a label is of, with its path relative to the folder."""
    if label.start is None or label.end is None:
        return Clip(label.file)
    if label.end - label.start >= SHORTEST_SPAN:
        return Clip(label.file, label.start, label.end)
    start = max(0.0, (label.start + label.end - SHORTEST_SPAN) / 2)
    return Clip(label.file, start, start + SHORTEST_SPAN)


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
    for label in sorted(chosen_labels(index, table, columns, recording, from_index), key=place_of):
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


def place_of(label: Label) -> tuple[str, float]:
    return label.file, clip_of(label).start


def source_groups(labels: Sequence[Label]) -> list[Hashable]:
    return [each.group or (each.file,) for each in labels]


def overlap_groups(labels: Sequence[Label]) -> list[Hashable]:
    """Groups for labels in order of place, in which stretches are together only if they share audio."""
    groups: list[Hashable] = []
    file, reach = "", 0.0
    for at, label in enumerate(labels):
        clip = clip_of(label)
        overlaps = label.file == file and clip.start < reach
        groups.append(label.group or (groups[-1] if overlaps else at))
        file, reach = label.file, max(reach if overlaps else 0.0, clip.end or float("inf"))
    return groups
