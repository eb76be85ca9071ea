"""Find the recording that a table means, though it may give more or less of the path, or another case."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from soundalike.errors import SoundalikeError, require
from soundalike.io.folders import AUDIO_SUFFIXES, folded

_SPELT_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
"""How exports and listings write a byte of a name that is not UTF-8."""


class FileFinder:
    def __init__(self, folder: Path, files: Sequence[str]) -> None:
        self._folder = folder
        self._prefix = Path(os.path.abspath(folder)).as_posix() + "/"
        self._files = set(files)
        self._found: dict[tuple[str, Path], list[str]] = {}
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_stem[_parts(file)[-1]].append(file)

    def find(self, name: str, table: Path) -> str:
        if name in self._files:
            return name
        name = _SPELT_BYTE.sub(lambda match: chr(int(match[1], 16)), name)
        found = self._matches(name, table)
        require(found, f"{name!r} is not a recording in {self._folder}")
        if len(found) > 1:
            raise SoundalikeError(f"{name!r} could be {found[0]} or {found[1]}; give more of its path")
        return found[0]

    def namesake(self, table: Path, root: Path) -> str | None:
        """The recording `x.wav` of a table called `x.txt`, `x.Table.1.selections.txt` or `x_labels.txt`.

        The table was found in the folder `root`, whose subfolders may mirror those of the recordings.
        """
        for stem in _stems(table.name):
            mirrored = (table.parent / stem).relative_to(root).as_posix()
            beside = os.path.abspath(table.parent / stem).removeprefix(self._prefix)
            for name in (beside, mirrored, stem):
                is_elsewhere = name == beside and os.path.isabs(name)
                if not is_elsewhere and self._matches(name, table):
                    return self.find(name, table)
        return None

    def only_file(self) -> str:
        require(len(self._files) == 1, f"no recording in {self._folder} has this table's name; give --recording FILE")
        return next(iter(self._files))

    def _matches(self, name: str, table: Path) -> list[str]:
        if (name, table) not in self._found:
            self._found[name, table] = self._search(name, table)
        return self._found[name, table]

    def _search(self, name: str, table: Path) -> list[str]:
        path = posixpath.normpath(name.replace("\\", "/"))
        for exact in (name.removeprefix("./"), path, name.removeprefix(self._prefix)):
            if exact in self._files:
                return [exact]
        is_ours = path.startswith(self._prefix)
        path = path.removeprefix(self._prefix)
        parts = _parts(path)
        namesakes = self._by_stem.get(parts[-1], [])
        # One path must end with the other: siteB/1.wav is never siteA/1.wav.
        fitting = [file for file in namesakes if _ends_with(_parts(file), parts) or _ends_with(parts, _parts(file))]
        if not fitting and re.match("/|[A-Za-z]:/", path) and not is_ours:
            return namesakes  # a path on another machine
        beside = _parts(Path(os.path.abspath(table.parent / path)).as_posix())
        ranks = {file: _closeness(file, path, beside) for file in fitting}
        best = max(ranks.values(), default=None)
        return [file for file, rank in ranks.items() if rank == best]


def _closeness(file: str, path: str, beside: list[str]) -> tuple[int, ...]:
    """How well a recording fits a table's `path`, which is `beside` if taken from the table's own folder."""
    own = _parts(file)
    given = _parts(path)
    shared = min(len(own), len(given))
    lies_beside = _ends_with(beside, own) and len(own) > len(given)
    has_suffix = file.lower().endswith(posixpath.splitext(path)[1].lower())
    has_case = path.endswith((file, posixpath.splitext(file)[0]))
    return shared, own == given, lies_beside, has_suffix, has_case


def _ends_with(parts: list[str], ending: list[str]) -> bool:
    return parts[-len(ending) :] == ending


def _stems(name: str) -> Iterator[str]:
    while "." in name:
        name = name.rpartition(".")[0]
        bare = re.sub(r"[-_ ]+(labels?|annotations?|selections?)$", "", name, flags=re.IGNORECASE)
        yield from filter(None, (name, bare))


def _parts(path: str) -> list[str]:
    """A path's names, without case or an audio extension."""
    path = folded(path)
    stem, suffix = posixpath.splitext(path)
    return (stem if suffix in AUDIO_SUFFIXES else path).split("/")
