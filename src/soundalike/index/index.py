"""The `Index` class: one folder and its index file."""

import os
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.graph import Node
from soundalike.index.search import PER_FILE, Hit, best_hits
from soundalike.index.store import FileStatus, Stamp, Store
from soundalike.index.update import Update, update
from soundalike.io.audio import Clip
from soundalike.io.folders import find_audio
from soundalike.parallel import Progress, in_processes, no_progress, one_thread
from soundalike.similarity import DEFAULT_METHODS, Method, Space, as_method
from soundalike.similarity.analysis import ITEMS, WHOLE, Analysis, Cutting, analyse
from soundalike.similarity.collection import Collection

FILE_NAME = "index.sqlite"


class Index:
    """The searchable signatures of a folder of recordings. Only `update` writes.

    They are kept in `folder/.soundalike/`, or at `path`: a folder, or a file ending in .sqlite or .db.
    """

    def __init__(self, folder: str | os.PathLike[str], path: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder)
        require(self.folder.exists(), f"{self.folder}: no such folder")
        require(self.folder.is_dir(), f"{self.folder}: is a file, not a folder")
        place = self.folder / ".soundalike" if path is None else Path(path)
        self.path = place if place.is_file() or place.suffix in (".sqlite", ".db") else place / FILE_NAME
        self._reader: Store | None = None
        self._spaces: dict[str, tuple[object, Collection, Space]] = {}

    @property
    def exists(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0

    @property
    def methods(self) -> list[Method]:
        """The methods that the index is prepared for."""
        return [as_method(text) for text in self._store.methods()] if self.exists else []

    def update(
        self,
        methods: Method | str | Sequence[Method | str] = (),
        *,
        segment: float | None = None,
        jobs: int | None = None,
        progress: Progress = no_progress,
    ) -> Update:
        """Analyse new and changed recordings, for `methods` and for those that the index already has."""
        named = [methods] if isinstance(methods, Method | str) else methods
        wanted = [*self.methods, *map(as_method, named or DEFAULT_METHODS)]
        cutting = None if segment is None else Cutting(segment)
        files = find_audio(self.folder)
        with closing(Store(self.path, write=True)) as store:
            store.configure(map(repr, wanted), cutting.seconds if cutting else store.segment_seconds())
            nodes = list(dict.fromkeys(method.signature for method in wanted))
            return update(store, self.folder.absolute(), files, nodes, jobs, progress)

    def status(self) -> list[FileStatus]:
        """Every audio file in the folder, with what the index holds of it."""
        files = find_audio(self.folder)
        current = self._unchanged(files)
        statuses = self._store.statuses() if self.exists else {}
        return [
            statuses[file] if file in current and file in statuses else FileStatus(file, 0.0, 0, 0, "not indexed yet")
            for file in files
        ]

    def search(
        self,
        query: str | os.PathLike[str] | Clip,
        *,
        method: Method | str | None = None,
        k: int = 10,
        start: float | None = None,
        end: float | None = None,
        include_self: bool = False,
        per_file: int = PER_FILE,
    ) -> list[Hit]:
        """The `k` segments most like a file, or its span from `start` to `end`, best first."""
        require(k >= 1, f"k must be at least 1, not {k}")
        require(per_file >= 1, f"per_file must be at least 1, not {per_file}")
        chosen = self.prepared(method)
        clip = self.locate(query if isinstance(query, Clip) else Clip(query, start or 0.0, end))
        collection, space = self.space(chosen)
        distances = space.search(self.signatures(clip, chosen))
        allowed = np.ones(len(distances), bool)
        if not include_self and (own := self.name_of(clip.path)) in collection.files:
            allowed = collection.recordings != collection.files.index(own)
        return best_hits(collection, distances, allowed, k, per_file)

    def prepared(self, method: Method | str | None = None) -> Method:
        """The method to search with. A bare name also finds one that was indexed with other options."""
        wanted = as_method(method or DEFAULT_METHODS[0])
        indexed = [as_method(text) for text in self._store.methods()]
        if any(each.signature == wanted.signature for each in indexed):
            return wanted
        for each in indexed:
            if method in (None, each.name):
                return each
        raise SoundalikeError(f"{self.folder}: not indexed for {method}; run `soundalike index` with that --method")

    def space(self, method: Method) -> tuple[Collection, Space]:
        """The indexed segments and the method's distance over them, kept until the index changes."""
        revision = self._store.revision()
        if self._spaces.get(repr(method), (None,))[0] != revision:
            analyses = self._store.analyses([method.signature])
            require(any(len(each.spans) for each in analyses.values()), f"{self.folder}: no usable audio is indexed")
            collection = Collection.of(analyses, method.signature)
            self._spaces[repr(method)] = (
                revision,
                collection,
                method.space(collection.signatures, collection.recordings),
            )
        return self._spaces[repr(method)][1:]

    def locate(self, clip: Clip) -> Clip:
        """`clip` with a path that exists: as given, or else relative to the folder."""
        for path in (Path(clip.path), self.folder / clip.path):
            if path.exists():
                return Clip(path, clip.start, clip.end)
        raise SoundalikeError(f"{clip.path}: no such file")

    def name_of(self, path: str | os.PathLike[str]) -> str | None:
        """What the index calls a file; None if it lies outside the folder."""
        for spell in (os.path.abspath, os.path.realpath):
            file, folder = Path(spell(path)), spell(self.folder)
            if file.is_relative_to(folder):
                return file.relative_to(folder).as_posix()
        return None

    def signatures(self, clip: Clip, method: Method) -> Array:
        """A query's signatures: one, or one for each segment if it is long."""
        with one_thread():
            analysis = analyse(clip, [method.signature], Cutting(self._store.segment_seconds(), WHOLE))
        require(len(analysis.spans), f"{clip.path}: {analysis.problem}")
        return analysis.signatures[method.signature.key]

    def analyses(
        self, files: Sequence[str], nodes: Sequence[Node], jobs: int | None = None, progress: Progress = no_progress
    ) -> dict[str, Analysis]:
        """Each file as items to compare: from the index where it has them, else computed and not stored."""
        nodes = list(dict.fromkeys(nodes))
        found: dict[str, Analysis] = {}
        if self.exists:
            cutting, current = Cutting(self._store.segment_seconds()), self._unchanged(files)
            for file, stored in self._store.analyses(nodes).items():
                if (
                    file in current
                    and len(stored.signatures) == len(nodes)
                    and cutting.agrees_with(ITEMS, stored.seconds)
                ):
                    found[file] = stored
        due = {Clip(self.folder.absolute() / file): file for file in files if file not in found}
        sizes = {clip: Stamp.of(Path(clip.path)).size for clip in due}
        total, done = sum(sizes.values()), 0
        for clip, analysis in in_processes(partial(analyse, nodes=nodes), due, jobs):
            found[due[clip]] = analysis
            done += sizes[clip]
            progress(done, total)
        return {file: found[file] for file in files}

    def _unchanged(self, files: Sequence[str]) -> set[str]:
        known = self._store.files() if self.exists else {}
        return {file for file in files if file in known and known[file][0] == Stamp.of(self.folder / file)}

    @property
    def _store(self) -> Store:
        require(self.exists, f"{self.folder}: has no index yet; run `soundalike index` on it first")
        self._reader = self._reader or Store(self.path)
        return self._reader

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader = None
        self._spaces.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
