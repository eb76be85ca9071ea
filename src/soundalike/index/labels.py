"""The labels that an index stores. They outlive re-indexing, and can be written during it."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from soundalike.errors import require
from soundalike.index.exporting import export_labels
from soundalike.index.folder import IndexedFolder
from soundalike.index.store.database import Database
from soundalike.io.folders import find_audio
from soundalike.io.labels import Tables, folder_labels, read_labels
from soundalike.io.stamps import Stamp
from soundalike.regions import Label

_VALUES = ("path", "label", "source_group", "fold", "start_seconds", "end_seconds", "low_hz", "high_hz", "split")
_COLUMNS = ", ".join(_VALUES)

# Of a file that has changed since the last update, the stored digest is that of other audio.
_DIGEST = "SELECT digest FROM files WHERE (path, size, modified_ns) = (?, ?, ?) AND problem IS NULL"


def _label(*row: Any) -> Label:
    path, label, group, fold, start, end, low, high, split, number = row
    return Label(
        os.fsdecode(path), label, group, fold, start=start, end=end, low=low, high=high, split=split, id=number
    )


class Labels:
    def __init__(self, index: IndexedFolder) -> None:
        self._index = index

    def all(self, file: str | None = None) -> list[Label]:
        """Every label, or those of one file, in order of file and time. The files of some may be missing."""
        if not self._index.exists:
            return []
        where, values = ("", []) if file is None else ("WHERE path = ?", [os.fsencode(file)])
        with self._index.store.database.reading() as db:
            rows = db.execute(f"SELECT {_COLUMNS}, id FROM labels {where} ORDER BY path, start_seconds, id", values)
            return [_label(*row) for row in rows]

    def known(self) -> list[Label]:
        """The stored labels or, if there are none, the folder's own: its labels.csv or its subfolders' names."""
        return self.all() or folder_labels(self._index.folder, find_audio(self._index.folder))

    def add(self, labels: Label | Iterable[Label]) -> list[Label]:
        """Store labels, all or none, and return those that were new, each with its `id`."""
        labels = [labels] if isinstance(labels, Label) else list(labels)
        files = {label.file for label in labels}
        for file in files:
            path = self._index.folder / file
            is_there = self._index.name_of(path) == file and os.path.isfile(path)
            require(is_there, f"{file!r} is not a recording in {self._index.folder}")
        known = f"SELECT 1 FROM labels WHERE {' AND '.join(f'{name} IS ?' for name in _VALUES)}"
        insert = f"INSERT INTO labels ({_COLUMNS}, digest) VALUES ({'?, ' * len(_VALUES)} ({_DIGEST}))"
        stamps = {file: Stamp.of(self._index.folder / file) for file in files}
        added = []
        with self._index.created().database.writing() as db:
            for each in labels:
                span = each.start, each.end, each.low, each.high
                row = (os.fsencode(each.file), each.label, each.group, each.fold, *span, each.split)
                if not db.execute(known, row).fetchone():
                    added.append(replace(each, id=db.execute(insert, (*row, row[0], *stamps[each.file][:2])).lastrowid))
        return added

    def remove(self, ids: Iterable[int]) -> list[Label]:
        """Delete labels and return them, so that `add` can undo it."""
        removed = []
        with self._index.store.database.writing() as db:
            for number in ids:
                for row in db.execute(f"SELECT {_COLUMNS}, id FROM labels WHERE id = ?", [number]).fetchall():
                    removed.append(_label(*row))
                    db.execute("DELETE FROM labels WHERE id = ?", [number])
        return removed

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


def follow_recordings(database: Database) -> None:
    """Move labels to where their audio now is. Those of a file that was edited stay with its name."""
    same_audio = "FROM files WHERE files.digest = labels.digest AND is_present"
    same_name = "FROM files WHERE files.path = labels.path AND is_present AND files.digest != ''"
    with database.writing() as db:
        db.execute(
            f"UPDATE labels SET path = (SELECT min(files.path) {same_audio}) WHERE EXISTS (SELECT 1 {same_audio}) "
            f"AND NOT EXISTS (SELECT 1 {same_audio} AND files.path = labels.path)"
        )
        db.execute(
            f"UPDATE labels SET digest = (SELECT files.digest {same_name}) "
            f"WHERE EXISTS (SELECT 1 {same_name} AND files.digest IS NOT labels.digest)"
        )
