"""The folder's recordings, by name and by id."""

from contextlib import suppress
from functools import cached_property
from threading import Lock
from time import monotonic

from soundalike.errors import SoundalikeError
from soundalike.index import Index, Recording
from soundalike.index.recordings import NOT_INDEXED, PARTLY_INDEXED
from soundalike.io.folders import find_audio
from soundalike.io.labels import folder_labels
from soundalike.regions import Label
from soundalike.web.indexing import Indexing
from soundalike.workflows.listening import playing_expansion


def is_waiting(recording: Recording) -> bool:
    return recording.problem in (NOT_INDEXED, PARTLY_INDEXED)


def has_problem(recording: Recording) -> bool:
    return bool(recording.problem) and not is_waiting(recording)


def as_listed(recording: Recording) -> dict[str, object]:
    return {**vars(recording), "shift": playing_expansion(recording), "is_waiting": is_waiting(recording)}


class Catalogue:
    def __init__(self, index: Index, indexing: Indexing) -> None:
        self._index = index
        self._indexing = indexing
        self._turn = Lock()
        self._listed: list[str] = []
        self._runs = -1
        self._next_reading = 0.0
        self.revision = -1
        self.by_name: dict[str, Recording] = {}
        self.by_id: dict[str, Recording] = {}

    def current(self) -> "Catalogue":
        """Itself, read again if the index has changed. During indexing it may lag, so as not to slow that."""
        with self._turn:
            revision = self._index.store.settings().revision if self._index.exists else 0
            is_due = monotonic() >= self._next_reading or not self._indexing.is_running
            if self._runs != self._indexing.runs:
                self._list_folder()
                self._read_index(revision)
            elif revision != self.revision and is_due:
                self._read_index(revision)
            return self

    def _list_folder(self) -> None:
        self._runs = self._indexing.runs
        self._listed = []
        vars(self).pop("folder_labels", None)
        with suppress(SoundalikeError):
            self._listed = find_audio(self._index.folder)

    def _read_index(self, revision: int) -> None:
        began = monotonic()
        known = self._index.recordings()
        waiting = {file: Recording(file, problem=NOT_INDEXED) for file in self._listed if file not in known}
        self.by_name = dict(sorted((known | waiting).items())) if waiting else known
        self.by_id = {each.id: each for each in self.by_name.values()}
        self.revision = revision
        self._next_reading = began + 10 * (monotonic() - began)  # a tenth of the time at most

    @cached_property
    def folder_labels(self) -> list[Label]:
        """Those of its labels.csv or its subfolders."""
        try:
            return folder_labels(self._index.folder, self._listed)
        except SoundalikeError:
            return []

    def named(self, file: str) -> Recording:
        return self.by_name.get(file) or Recording(file)
