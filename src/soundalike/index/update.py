"""Bring an index into line with its folder, analysing only audio that it has not seen."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from soundalike.graph import Node
from soundalike.index.store import FileStatus, Stamp, Store
from soundalike.io.audio import Clip
from soundalike.parallel import Progress, in_processes
from soundalike.similarity.analysis import Analysis, Cutting, analyse


@dataclass(frozen=True)
class Update:
    """What an update did, in files, and the state in which it left each one."""

    analysed: int
    removed: int
    files: list[FileStatus]

    @property
    def problems(self) -> list[FileStatus]:
        return [status for status in self.files if status.problem]


class _Task(NamedTuple):
    file: str
    stamp: Stamp
    digest: str
    nodes: list[Node]


def update(
    store: Store, folder: Path, files: Sequence[str], nodes: Sequence[Node], jobs: int | None, progress: Progress
) -> Update:
    known, recipes = store.files(), store.recipes()
    keys = {node.key for node in nodes}
    stamps = {file: Stamp.of(folder / file) for file in files}
    digests = {file: digest for file, (stamp, digest) in known.items() if stamps.get(file) == stamp and digest}
    due = [file for file in files if not keys <= recipes.get(digests.get(file, ""), set())]
    total, done = sum(stamps[file].size for file in due), 0

    def finish(task: _Task, analysis: Analysis | None) -> None:
        nonlocal done
        store.save(task.file, task.stamp, task.digest, analysis)
        done += task.stamp.size
        progress(done, total)

    def tasks() -> Iterator[_Task]:
        for file in due:
            digest = digests.get(file) or _digest(folder / file)
            stored = recipes.setdefault(digest, set())
            task = _Task(file, stamps[file], digest, [node for node in nodes if node.key not in stored])
            stored |= keys
            if task.nodes:
                yield task
            else:  # renamed, copied or merely touched
                finish(task, None)

    analysed = 0
    for task, analysis in in_processes(partial(_analyse, folder, Cutting(store.segment_seconds())), tasks(), jobs):
        finish(task, analysis)
        analysed += 1
    gone = known.keys() - stamps.keys()
    store.forget(gone)
    return Update(analysed, len(gone), [status for _, status in sorted(store.statuses().items())])


def _analyse(folder: Path, cutting: Cutting, task: _Task) -> Analysis:
    return analyse(Clip(folder / task.file), task.nodes, cutting)


def _digest(path: Path) -> str:
    """A digest of the file's bytes; empty, so that it is tried again next time, if they cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ""
