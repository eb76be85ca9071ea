"""Compute features of many recordings on all cores, and save them as tables."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from soundalike.errors import SoundalikeError, require
from soundalike.features.extraction import Recipes, as_nodes
from soundalike.features.presets import stack
from soundalike.graph import Clock, Node
from soundalike.graph.run import run
from soundalike.io.audio import Clip, Decoder, UnreadableAudioError
from soundalike.io.feature_tables import Piece, Table, encode, read_recipe, recipe_path, table_format, write_table
from soundalike.io.folders import find_audio
from soundalike.io.output import check_destination
from soundalike.parallel import Progress, in_processes, no_progress

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Saved:
    """One table that was written."""

    path: Path
    features: list[str]
    rows: int
    columns: int


@dataclass(frozen=True)
class Export:
    tables: list[Saved]
    """One for each clock, in the order of the features."""
    files: list[str]
    """The recordings that gave rows, in the order of the tables."""
    problems: dict[str, str]
    """What was wrong with each faulty file. Those with no audio at all are not in `files`."""


@dataclass(frozen=True)
class _Task:
    file: str
    clip: Clip
    scratch: tuple[Path, ...]

    def __str__(self) -> str:
        return self.file


def export_features(
    inputs: Inputs,
    features: Recipes,
    destination: str | os.PathLike[str],
    *,
    channel: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Export:
    """Save `features` of the files and folders `inputs` as Parquet, CSV or NPZ, by `destination`'s ending.

    Features on the first one's clock share that table. Each further clock gets a table beside it, named after
    its first feature, as in `out.statistics.csv`. Nothing appears or changes unless every table is complete.
    """
    destination = check_destination(destination)
    suffix = table_format(destination)
    groups = _by_clock(as_nodes(features), destination)
    nodes = tuple(group[0] if len(group) == 1 else stack(*group) for group in groups.values())
    tables = [_table(node, group) for node, group in zip(nodes, groups.values(), strict=True)]
    recordings = _recordings(inputs)
    with _scratch_beside(destination) as folder:
        tasks = [
            _Task(file, Clip(path, channel=channel), tuple(folder / f"{i}-{j}" for j in range(len(nodes))))
            for i, (file, path) in enumerate(recordings.items())
        ]
        sizes = {file: 1 + (path.stat().st_size if os.path.exists(path) else 0) for file, path in recordings.items()}
        outcomes, done, total = {}, 0, sum(sizes.values())
        runs_here = len(tasks) == 1 and scheduler is None  # only then can it report from inside a recording
        compute = partial(_compute, nodes, suffix, progress if runs_here else no_progress)
        with closing(in_processes(compute, tasks, jobs, scheduler=scheduler)) as finished:
            for task, outcome in finished:
                outcomes[task.file] = outcome
                done += sizes[task.file]
                progress(done, total)
        problems = {file: problem for file in recordings if (problem := outcomes[file][1])}
        pieces = [outcomes[file][0] for file in recordings if outcomes[file][0]]
        if not pieces:
            file, problem = next(iter(problems.items()))
            raise SoundalikeError(f"{'no input is usable; ' if len(problems) > 1 else ''}{file}: {problem}")
        _save(dict(zip(groups, tables, strict=True)), pieces, suffix, folder)
    saved = [
        Saved(path, [node.name for node in group], sum(each[j].rows for each in pieces), len(tables[j].columns))
        for j, (path, group) in enumerate(groups.items())
    ]
    return Export(saved, [each[0].file for each in pieces], problems)


@contextmanager
def _scratch_beside(destination: Path) -> Iterator[Path]:
    """A folder on the same disk, from which a finished table can be moved in one step."""
    try:
        with tempfile.TemporaryDirectory(prefix=".soundalike-export-", dir=destination.absolute().parent) as folder:
            yield Path(folder)
    except OSError as error:
        raise SoundalikeError(f"{destination}: cannot be written: {error.strerror or error}") from None


def _by_clock(nodes: Sequence[Node], destination: Path) -> dict[Path, list[Node]]:
    """The features that go to each path."""
    clocks: dict[Clock, list[Node]] = {}
    for node in nodes:
        require(node.call, "only a node that a @feature function returned can be saved")
        clocks.setdefault(node.clock, []).append(node)
    first, *others = clocks.values()
    groups = {destination: first}
    for group in others:
        names = (group[0].name + (f"-{number}" if number > 1 else "") for number in range(1, len(clocks)))
        paths = (destination.with_name(f"{destination.stem}.{name}{destination.suffix}") for name in names)
        path = check_destination(next(path for path in paths if path not in groups))
        if path.exists():  # the user never named this path, so only an earlier export may be replaced
            try:
                read_recipe(path)
            except SoundalikeError:
                raise SoundalikeError(f"{path}: {group[0].name} would go there, but it is not an export") from None
        groups[path] = group
    for path in groups:
        check_destination(recipe_path(path))
    return groups


def _table(node: Node, group: Sequence[Node]) -> Table:
    require(not {"file", "time"} & set(node.columns), "a feature's columns may not be called file or time")
    require(len(set(node.columns)) == len(node.columns), f"{node.name} gives two columns the same name")
    units = [each.unit for each in group for _ in each.columns]
    centres = [[None] * len(each.columns) if each.centres is None else each.centres.tolist() for each in group]
    recipe = "".join(f"{each!r}\n" for each in group)
    return Table(node.columns, tuple(units), tuple(hz for each in centres for hz in each), recipe, node.clock.times)


def _recordings(inputs: Inputs) -> dict[str, Path]:
    """Each recording once, under its name in the table: relative to the folder if that is the only input."""
    paths = [Path(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    require(paths, "name at least one file or folder")
    found: dict[Path, str] = {}
    for path in paths:
        require(path.exists(), f"{path}: no such file or folder")
        for name in find_audio(path) if path.is_dir() else [""]:
            found.setdefault(
                Path(os.path.abspath(path / name)), name if name and len(paths) == 1 else (path / name).as_posix()
            )
    return {file: path for path, file in found.items()}


def _compute(nodes: Sequence[Node], suffix: str, progress: Progress, task: _Task) -> tuple[list[Piece], str | None]:
    """Stream one recording's rows to its scratch files, so that no process holds more than a block."""
    rows = [0] * len(nodes)
    try:
        with ExitStack() as resources:
            decoder = resources.enter_context(Decoder.of(task.clip))
            files = [resources.enter_context(path.open("wb")) for path in task.scratch]
            for blocks in run(nodes, decoder.blocks(), decoder.rate):
                for j, values in enumerate(blocks):
                    if len(values):
                        files[j].write(encode(suffix, task.file, nodes[j].clock.times(rows[j], len(values)), values))
                        rows[j] += len(values)
                if decoder.seconds < decoder.expected_seconds:
                    progress(decoder.seconds, decoder.expected_seconds)
    except UnreadableAudioError as error:
        return [], error.cause
    except SoundalikeError as error:
        raise SoundalikeError(f"{task.file}: {error}") from None
    if not any(rows):
        return [], "too short to give a row"
    return [Piece(task.file, count, path) for count, path in zip(rows, task.scratch, strict=True)], decoder.problem


def _save(tables: dict[Path, Table], pieces: Sequence[Sequence[Piece]], suffix: str, folder: Path) -> None:
    finished = {}
    for j, (path, table) in enumerate(tables.items()):
        finished[path] = folder / f"table-{j}"
        write_table(suffix, finished[path], table, [each[j] for each in pieces])
        if recipe_path(path) != path:
            finished[recipe_path(path)] = folder / f"recipe-{j}"
            finished[recipe_path(path)].write_text(table.recipe, encoding="utf-8")
    for path, scratch in finished.items():
        scratch.replace(path)
