"""Which labels to learn from or score against, the audio of each, and which of them share a source."""

from collections.abc import Hashable, Mapping, Sequence

from soundalike.errors import require
from soundalike.index import Index
from soundalike.io.audio import Clip
from soundalike.io.folders import find_audio
from soundalike.io.labels import LABELS_FILE, Tables, folder_labels
from soundalike.regions import Label

SHORTEST_SPAN = 0.1
"""A shorter label, such as a point, is widened to this many seconds."""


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
