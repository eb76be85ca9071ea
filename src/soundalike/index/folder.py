"""A folder of recordings and its index file: where things are, and what is known of each file."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Self

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.index.recordings import NOT_INDEXED, Recording
from soundalike.index.store.database import Database, NoIndexError
from soundalike.index.store.reader import Store
from soundalike.io.audio import Clip
from soundalike.io.deployments import DEPLOYMENTS_FILE, Deployments, read_deployments
from soundalike.io.folders import find_audio
from soundalike.io.stamps import Stamp

HOME, FILE_NAME = ".soundalike", "index.sqlite"


class IndexedFolder:
    def __init__(self, folder: str | os.PathLike[str], path: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder)
        require(self.folder.exists(), f"{self.folder}: no such folder")
        require(self.folder.is_dir(), f"{self.folder}: is a file, not a folder")
        place = self.folder / HOME if path is None else Path(path)
        is_file = path is not None and (place.is_file() or place.suffix in (".sqlite", ".db"))
        self.path = place if is_file else place / FILE_NAME
        self._store: Store | None = None
        self._opening = RLock()
        self._described: tuple[tuple[int, Deployments], dict[str, Recording]] | None = None

    @property
    def exists(self) -> bool:
        try:
            return bool(self.store)
        except NoIndexError:
            return False

    @property
    def store(self) -> Store:
        with self._opening:
            if self._store is None:
                if not self.path.is_file():
                    raise NoIndexError(f"{self.folder}: has no index yet; {self._advice()}")
                self._store = Store(Database(self.path))
            return self._store

    def _advice(self) -> str:
        above = [each for each in Path(os.path.abspath(self.folder)).parents if os.path.isfile(each / HOME / FILE_NAME)]
        other = f", or name {above[0]}, which has one, and limit a search with --folder" if above else ""
        return f"run `soundalike index` on it first{other}"

    def created(self) -> Store:
        """The store, made empty if there is none."""
        if not self.exists:
            Database(self.path, create=True).close()
        return self.store

    @property
    def deployments(self) -> Deployments:
        """The folder's own deployments.csv, or the table that was last given to `update`."""
        given, own = self.store.deployments() if self.exists else [], self.folder / DEPLOYMENTS_FILE
        return Deployments(read_deployments(own, self.folder) if not given and own.is_file() else given)

    def recordings(self, files: Iterable[str] | None = None) -> dict[str, Recording]:
        """What the last update found of `files`, or of all, in order of path. It looks at no audio file."""
        if not self.exists:
            return {}
        if files is not None:
            return self.store.recordings(self.deployments, files)
        state, described = (self.store.settings().revision, self.deployments), self._described
        if described is None or described[0] != state:
            described = self._described = state, self.store.recordings(state[1])
        return dict(described[1])

    def status(self) -> list[Recording]:
        """Every audio file that is in the folder now, with what the index holds of it."""
        files, recordings = find_audio(self.folder), self.recordings()
        recordings |= {
            file: Recording(file, problem="changed or copied since it was indexed") for file in self.changed()
        }
        return [recordings.get(file) or Recording(file, problem=NOT_INDEXED) for file in files]

    def changed(self, files: Iterable[str] | None = None) -> list[str]:
        """Those of some indexed `files`, or of all, whose size or time has changed since, or that have gone."""
        stamps = self.store.stamps(files) if self.exists else {}
        return sorted(file for file, stamp in stamps.items() if not stamp.looks_like(Stamp.of(self.folder / file)))

    def missing(self) -> list[str]:
        """Files that the last update did not find. Their analyses are kept, in case they come back."""
        return sorted(file for file, each in self.store.files().items() if not each.is_present) if self.exists else []

    def segments(self, file: str) -> tuple[Array, Array]:
        """The start and end of each of a file's segments, (segments, 2), and the factor by which each was slowed."""
        return self.store.segments(file)

    def locate(self, clip: Clip) -> Clip:
        """`clip` with a path that exists: as given, or else relative to the folder.

        A clip of one of the folder's files also gets the index's channel, and the means to seek in it quickly.
        """
        for path in (Path(clip.path), self.folder / clip.path):
            if os.path.exists(path):
                file = self.name_of(path)
                if file is None or not self.exists:
                    return replace(clip, path=path)
                channel = self.store.settings().channel if clip.channel is None else clip.channel
                return Clip(path, clip.start, clip.end, channel, self.store.seek_table(file, Stamp.of(path)))
        raise SoundalikeError(f"{clip.path}: no such file")

    def name_of(self, path: str | os.PathLike[str]) -> str | None:
        """What the index calls a file; None if it lies outside the folder."""
        for spell in (os.path.abspath, os.path.realpath):
            file, folder = Path(spell(path)), spell(self.folder)
            if file.is_relative_to(folder):
                return file.relative_to(folder).as_posix()
        return None

    def close(self) -> None:
        with self._opening:
            if self._store:
                self._store.database.close()
            self._store = self._described = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
