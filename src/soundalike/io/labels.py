"""The labels of a folder's recordings, from label files or from the names of subfolders."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from soundalike.errors import SoundalikeError, require
from soundalike.io.folders import AUDIO_SUFFIXES, folded
from soundalike.io.label_tables import SPLITS, parse_labels
from soundalike.io.tables import at_line
from soundalike.regions import Label

Tables: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
"""A label file, a folder of them, or several of either."""

LABELS_FILE = "labels.csv"
TABLE_SUFFIXES = (".txt", ".csv", ".tsv", ".ann")

_SPELT_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
"""How exports and listings write a byte of a name that is not UTF-8."""


def folder_labels(
    folder: Path,
    files: Sequence[str],
    table: Tables | None = None,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
) -> list[Label]:
    """Named labels for a folder's `files`: from `table`, else its own labels.csv, else its subfolders' names."""
    if table is None and (folder / LABELS_FILE).is_file():
        table = folder / LABELS_FILE
    if table is not None:
        labels = [label for label in read_labels(folder, files, table, columns, recording) if label.label]
        require(labels, f"{table}: holds no labels")
        return labels
    labels = _subfolder_labels(files)
    require(labels, f"{folder}: no labels; give a file,label table with --labels, or a subfolder for each label")
    return labels


def _subfolder_labels(files: Sequence[str]) -> list[Label]:
    """Labels from the first level of folders that is not of splits, of folds, or one folder around the rest."""
    labels = {Label(file, ""): file.split("/")[:-1] for file in files}
    while labels := {label: folders for label, folders in labels.items() if folders}:
        names = {folders[0].casefold() for folders in labels.values()}
        if len(names) > 1 and names <= SPLITS:
            labels = {replace(label, split=folders[0].casefold()): folders[1:] for label, folders in labels.items()}
        elif all(re.fullmatch(r"fold[-_ ]?[0-9]+", name) for name in names):
            labels = {replace(label, fold=folders[0]): folders[1:] for label, folders in labels.items()}
        elif len(names) == 1 and all(folders[1:] for folders in labels.values()):
            labels = {label: folders[1:] for label, folders in labels.items()}
        else:
            break
    return [replace(label, label=folders[0]) for label, folders in labels.items()]


def read_labels(
    folder: Path,
    files: Sequence[str],
    table: Tables,
    columns: Mapping[str, str] | None = None,
    recording: str | None = None,
) -> list[Label]:
    """Every label in `table`, each matched to one of `files`.

    `columns` names columns by role, as in {"label": "Species"}. A table that names no files is of `recording`, or
    else of the one that it is named after.
    """
    finder, labels = FileFinder(folder, files), []
    for path in _paths(table):
        for line, label in parse_labels(path, columns).items():
            with at_line(path, line):
                name = label.file or recording
                labels.append(replace(label, file=finder.find(name, path) if name else finder.namesake(path)))
    return _spelt_alike(labels)


def _spelt_alike(labels: list[Label]) -> list[Label]:
    """Names that differ only in case or spacing get their commonest spelling, so that they are one class."""

    def key(name: str) -> str:
        name = " ".join(name.split())
        return folded(name) if len(name) > 2 else name  # in codes for syllables, "a" and "A" are two sounds

    usual: dict[str, str] = {}
    counts = Counter(label.label for label in labels)
    spelling = {name: usual.setdefault(key(name), name) for name, _ in counts.most_common()}
    return [
        each if spelling[each.label] == each.label else replace(each, label=spelling[each.label]) for each in labels
    ]


def listed_files(folder: Path, files: Sequence[str], table: Tables) -> list[str]:
    """The files that a list, such as a train or test list, names. It may have labels too."""
    finder, listed = FileFinder(folder, files), []
    for path in _paths(table):
        for line, label in parse_labels(path, names_only=True).items():
            with at_line(path, line):
                listed.append(finder.find(label.file, path) if label.file else finder.namesake(path))
    return list(dict.fromkeys(listed))


def _paths(table: Tables) -> list[Path]:
    if not isinstance(table, str | os.PathLike):
        return [path for each in table for path in _paths(each)]
    if not Path(table).is_dir():
        return [Path(table)]
    inside = (path for path in Path(table).rglob("[!.]*") if path.suffix.lower() in TABLE_SUFFIXES and path.is_file())
    paths = sorted(inside)
    require(paths, f"{table}: holds no label files")
    return paths


class FileFinder:
    """Finds the recording that a table means, though it may give more or less of the path, or another case."""

    def __init__(self, folder: Path, files: Sequence[str]) -> None:
        self._folder, self._files = folder, set(files)
        self._found: dict[tuple[str, Path], list[str]] = {}
        self._by_stem: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for file in files:
            parts = _parts(file)
            self._by_stem[parts[-1]].append((file, parts))

    def find(self, name: str, table: Path) -> str:
        name = _SPELT_BYTE.sub(lambda match: chr(int(match[1], 16)), name)
        found = self._matches(name, table)
        require(found, f"{name!r} is not a recording in {self._folder}")
        if len(found) > 1:
            raise SoundalikeError(f"{name!r} could be {found[0]} or {found[1]}; give more of its path")
        return found[0]

    def namesake(self, table: Path) -> str:
        """The recording `x.wav` of a table called `x.txt`, `x.Table.1.selections.txt` or `x_labels.txt`."""
        name = table.name
        while "." in name:
            name = name.rpartition(".")[0]
            for stem in (name, re.sub(r"[-_ ]+(labels?|annotations?|selections?)$", "", name, flags=re.IGNORECASE)):
                if self._matches(stem, table):
                    return self.find(stem, table)
        require(len(self._files) == 1, f"no recording in {self._folder} has this table's name; give --recording FILE")
        return next(iter(self._files))

    def _matches(self, name: str, table: Path) -> list[str]:
        if name in self._files:
            return [name]
        if (name, table) not in self._found:
            self._found[name, table] = self._search(name, table)
        return self._found[name, table]

    def _search(self, name: str, table: Path) -> list[str]:
        path = posixpath.normpath(name.replace("\\", "/"))
        for exact in (name.removeprefix("./"), path):
            if exact in self._files:
                return [exact]
        parts, beside = _parts(path), _parts(Path(os.path.abspath(table.parent / path)).as_posix())
        namesakes = self._by_stem.get(parts[-1], [])
        # One path must end with the other: siteB/1.wav is never siteA/1.wav.
        fitting = [(file, own) for file, own in namesakes if own[-len(parts) :] == parts[-len(own) :]]
        if not fitting and re.match("/|[A-Za-z]:/", path) and not Path(path).is_relative_to(self._folder.absolute()):
            return [file for file, _ in namesakes]  # a path on another machine
        suffix = posixpath.splitext(path)[1].lower()
        ranks = {
            file: (
                min(len(own), len(parts)),
                own == parts,
                own == beside[-len(own) :] and len(own) > len(parts),
                file.lower().endswith(suffix),
            )
            for file, own in fitting
        }
        best = max(ranks.values(), default=None)
        return [file for file, rank in ranks.items() if rank == best]


def _parts(path: str) -> list[str]:
    """A path's names, without case or an audio extension."""
    path = folded(path)
    stem, suffix = posixpath.splitext(path)
    return (stem if suffix in AUDIO_SUFFIXES else path).split("/")
