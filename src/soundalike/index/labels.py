"""The labels that an index stores. They outlive re-indexing, and can be written during it."""

import os
from collections.abc import Mapping
from pathlib import Path

from soundalike.errors import require
from soundalike.index.annotated import Annotated
from soundalike.index.exporting import export_labels
from soundalike.index.folder import IndexedFolder
from soundalike.index.store.annotations import LABELS
from soundalike.io.folders import find_audio
from soundalike.io.labels import Tables, folder_labels, read_labels
from soundalike.regions import Label


class Labels(Annotated[Label]):
    def __init__(self, index: IndexedFolder) -> None:
        super().__init__(index, LABELS)
        self._index = index

    def all(self, file: str | None = None) -> list[Label]:
        """The labels of sounds that are present, in one file or in all, in order of file and time.

        The files of some may be missing.
        """
        return [label for label in self._read(file) if label.present]

    def absent(self, file: str | None = None) -> list[Label]:
        """The labels that say that a sound is not there or, with no name, that nothing is."""
        return [label for label in self._read(file) if not label.present]

    def known(self) -> list[Label]:
        """The stored labels or, if there are none, the folder's own: its labels.csv or its subfolders' names."""
        return self.all() or folder_labels(self._index.folder, find_audio(self._index.folder))

    def import_tables(
        self, table: Tables, columns: Mapping[str, str] | None = None, recording: str | None = None
    ) -> list[Label]:
        """Add the labels of a CSV, DCASE, Raven or Audacity file, or of several. Return those that were new."""
        return self.add(read_labels(self._index.folder, find_audio(self._index.folder), table, columns, recording))

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
        """Write all labels as "csv", "raven", "audacity" or "clips", and return the files written."""
        labels = self.all()
        require(labels or not os.path.isfile(path), f"{path}: was left as it is, as the index has no labels to export")
        return export_labels(self._index, labels, path, format)
