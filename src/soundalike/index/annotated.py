"""What an index's labels and its detections have in common, and the detections."""

import os
from collections.abc import Iterable
from typing import Generic

from soundalike.errors import require
from soundalike.index.anchors import anchors_for, is_displaced
from soundalike.index.folder import IndexedFolder
from soundalike.index.store.annotations import DETECTIONS, Annotation, Annotations, Table
from soundalike.regions import Detection


class Annotated(Generic[Annotation]):
    """Labels or detections. They outlive re-indexing, follow their audio, and can be written during an update."""

    def __init__(self, index: IndexedFolder, table: Table[Annotation]) -> None:
        self._home = index
        self._table: Table[Annotation] = table

    @property
    def _stored(self) -> Annotations:
        return Annotations(self._home.created().database)

    def _read(self, file: str | None = None, *, displaced: bool = False) -> list[Annotation]:
        if not self._home.exists:
            return []
        anchors = self._stored.anchors(None if file is None else [file])
        wanted = [anchor for anchor in anchors if is_displaced(anchor, self._home.folder) == displaced]
        return self._stored.read(self._table, wanted)

    def displaced(self) -> list[Annotation]:
        """Those whose file's name now belongs to another recording. They are kept until their own comes back."""
        return self._read(displaced=True)

    def reattach(self) -> list[Annotation]:
        """Give the `displaced` to the files that have their names, as is right after an edit beyond recognition."""
        displaced = self.displaced()
        added, _ = self.change(displaced, [each.id for each in displaced if each.id])
        return added

    def change(
        self, add: Iterable[Annotation] = (), remove: Iterable[int] = ()
    ) -> tuple[list[Annotation], list[Annotation]]:
        """Remove some by their ids and add others, all or nothing. Returns those added, with ids, and those removed."""
        additions = list(add)
        files = sorted({each.file for each in additions})
        for file in files:
            path = self._home.folder / file
            is_there = self._home.name_of(path) == file and os.path.isfile(path)
            require(is_there, f"{file!r} is not a recording in {self._home.folder}")
        if not additions and not self._home.exists:
            return [], []
        anchors = anchors_for(files, self._home.folder, self._stored)
        return self._stored.change(self._table, additions, list(remove), anchors)

    def add(self, new: Annotation | Iterable[Annotation]) -> list[Annotation]:
        """Store them, all or none, and return those that were new, each with its `id`."""
        added, _ = self.change(add=new if isinstance(new, Iterable) else [new])
        return added

    def remove(self, ids: Iterable[int]) -> list[Annotation]:
        """Delete some and return them, so that `add` can undo it."""
        _, removed = self.change(remove=ids)
        return removed


class Detections(Annotated[Detection]):
    """The guesses of programs, such as BirdNET. Nothing learns from them."""

    def __init__(self, index: IndexedFolder) -> None:
        super().__init__(index, DETECTIONS)

    def all(self, file: str | None = None) -> list[Detection]:
        """Every detection, or those of one file, in order of file and time."""
        return self._read(file)
