"""A labelled folder, analysed and ready to be scored."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from soundalike.errors import SoundalikeError, require
from soundalike.evaluation.retrieval import GroundTruth
from soundalike.graph import Node
from soundalike.index import Index
from soundalike.io.folders import find_audio
from soundalike.io.labels import Label, folder_labels
from soundalike.parallel import Progress
from soundalike.similarity.analysis import Analysis


@dataclass(frozen=True)
class Corpus:
    """The usable labelled recordings of a folder, in order of path."""

    analyses: dict[str, Analysis]
    labels: list[str]
    truth: GroundTruth
    problems: dict[str, str]
    unlabelled: int


def load_corpus(
    index: Index, table: str | os.PathLike[str] | None, nodes: Sequence[Node], jobs: int | None, progress: Progress
) -> Corpus:
    files = find_audio(index.folder)
    labels: dict[str, Label] = {}
    for label in folder_labels(index.folder, files, table):
        first = labels.setdefault(label.file, label)
        require(first == label, f"{table or index.folder}: {label.file} is listed twice, with different values")
    analyses = index.analyses(sorted(labels), nodes, jobs, progress)
    usable = [labels[file] for file, each in analyses.items() if len(each.spans)]
    require(usable, f"{index.folder}: none of its labelled files is usable")
    try:
        truth = GroundTruth([each.label for each in usable], [each.group or (each.file,) for each in usable])
    except SoundalikeError as error:
        raise SoundalikeError(f"{table or index.folder}: {error}") from None
    return Corpus(
        {each.file: analyses[each.file] for each in usable},
        [each.label for each in usable],
        truth,
        {file: each.problem for file, each in analyses.items() if each.problem},
        len(files) - len(labels),
    )
