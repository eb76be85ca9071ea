"""The labels that an index stores. They outlive re-indexing, and can be written during it."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from soundalike.errors import require
from soundalike.index.annotated import Annotated, Detections
from soundalike.index.exporting import export_labels
from soundalike.index.folder import IndexedFolder
from soundalike.index.store.annotations import LABELS
from soundalike.io.exports import check_export
from soundalike.io.folders import find_audio
from soundalike.io.label_tables import parse_entries
from soundalike.io.labels import Annotations, Tables, cut_to_recordings, folder_labels, read_annotations
from soundalike.regions import Label
from soundalike.wording import counted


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

    def read_tables(
        self, table: Tables, columns: Mapping[str, str] | None = None, recording: str | None = None
    ) -> Annotations:
        """All that a label file says of this folder's recordings, or several do. Nothing is stored."""
        return read_annotations(self._index.folder, find_audio(self._index.folder), table, columns, recording)

    def store(self, found: Annotations) -> Annotations:
        """Add the labels, present and absent, and the detections. Return those that were new."""
        stored = set(self._read())  # one that is stored uncut must not come back cut, as a second label
        new = [label for label in [*found.present, *found.absent] if label not in stored]
        labels = self.add(cut_to_recordings(self._index.folder, new))
        present = [label for label in labels if label.present]
        absent = [label for label in labels if not label.present]
        return Annotations(present, absent, Detections(self._index).add(found.detections), found.unsure)

    def import_tables(
        self, table: Tables, columns: Mapping[str, str] | None = None, recording: str | None = None
    ) -> list[Label]:
        """Store all that a label file says, or several do. Return the new labels of sounds that are present."""
        return self.store(self.read_tables(table, columns, recording)).present

    def export(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        overwrite: bool = False,
        only_absent: bool = False,
    ) -> list[Path]:
        """Write all labels as "csv", "raven", "audacity" or "clips", and return the files written.

        Clips are only of sounds that are present, unless `only_absent`.
        """
        labels = self._read()
        if only_absent:
            labels = self.absent()
        elif format == "clips":
            labels = self.all()
        require(labels or not os.path.isfile(path), f"{path}: was left as it is, as the index has no labels to export")
        if not overwrite:
            files = {label.file for label in labels}
            self._require_no_loss(check_export(path, format, files, labels_of=self._index.path))
        return export_labels(self._index, labels, path, format, overwrite=overwrite)

    def _require_no_loss(self, tables: list[Path]) -> None:
        """An earlier export may be the only copy of labels that the index no longer has."""
        kept = {replace(label, file="") for label in self._read()}
        for table in tables:
            entries = parse_entries(table) if table.exists() and table.stat().st_size else []
            lost = [entry for entry in entries if replace(entry.region, file="") not in kept]
            count = counted(len(lost), "label")
            require(
                not lost, f"{table}: holds {count} that the index does not; choose another name, or give --overwrite"
            )
