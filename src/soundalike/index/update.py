"""Bring an index into line with its folder, analysing only audio that it has not seen."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from soundalike.analysis.parts import Outcome, Part, failed, plan, run_part
from soundalike.analysis.segments import Cutting
from soundalike.graph import Node
from soundalike.index.anchors import follow_recordings
from soundalike.index.estimate import LONG_RUN, Estimate, estimate
from soundalike.index.recordings import Recording
from soundalike.index.store.annotations import Annotations
from soundalike.index.store.writer import Writer
from soundalike.io.audio import Clip
from soundalike.io.stamps import Stamp, digest
from soundalike.parallel import Progress, StoppedError, check_stop, in_processes


@dataclass(frozen=True)
class Update:
    """What an update did, in files, and the state in which it left each one."""

    analysed: int
    removed: int
    files: list[Recording]
    stopped: bool = False

    @property
    def problems(self) -> list[Recording]:
        return [recording for recording in self.files if recording.problem]


@dataclass
class _Job:
    """A recording whose parts are with the workers."""

    file: str
    digest: str
    last: int
    """The number of its last part. A part that meets the end early lowers it."""
    due: set[int]
    share: float
    """The bytes that each part counts for."""


@dataclass
class Updater:
    """One run. Every finished part is committed at once, so a run that is cut short loses only those in flight."""

    store: Writer
    folder: str
    nodes: Sequence[Node]
    jobs: int | None
    scheduler: str | None
    progress: Progress
    stop: Event | None
    analysed: int = 0
    removed: int = 0
    _done: float = 0
    _total: float = 0
    _open: dict[object, _Job] = field(default_factory=dict)

    def __post_init__(self) -> None:
        settings = self.store.settings()
        self._cutting, self._channel = Cutting(settings.segment_seconds), settings.channel
        self._keys, self._finished = {node.key for node in self.nodes}, self.store.finished()

    def run(self, files: Sequence[str], announce: Callable[[Estimate], None] | None, *, prune: bool) -> bool:
        """Whether the run reached its end without being stopped."""
        known = self.store.files()
        self._stamps = stamps = {file: Stamp.of(self._path(file)) for file in files}
        digests = {file: each.digest for file, each in known.items() if stamps.get(file) == each.stamp}
        gone = [file for file, each in known.items() if each.is_present and file not in stamps]
        self.store.mark(gone, present=False)
        self.store.mark([file for file in digests if not known[file].is_present], present=True)
        self.removed = len(gone)
        due = [file for file in files if not self._keys <= self._finished.get(digests.get(file, ""), set())]
        self._total = sum(stamps[file].size for file in due)
        try:
            # A file that was only copied or moved will be read, but hardly analysed.
            seen = {each.stamp[:2] for each in known.values() if self._keys <= self._finished.get(each.digest, set())}
            sizes = {self._path(file): stamps[file].size for file in due if stamps[file][:2] not in seen}
            if announce and sum(sizes.values()) >= LONG_RUN:
                where = self.store.database.path
                announce(estimate(sizes, self.nodes, self._cutting, where, self.jobs, self.scheduler, self.stop))
            parts = (part for file in due for part in self._parts(file, digests.get(file)))
            outcomes = in_processes(
                run_part, parts, self.jobs, scheduler=self.scheduler, stop=self.stop, crashed=failed
            )
            with closing(outcomes):
                for part, outcome in outcomes:
                    self._save(part, outcome)
        except StoppedError:
            return False
        follow_recordings(Path(self.folder), self.store.files(), Annotations(self.store.database))
        self.store.tidy(self._keys, prune=prune)
        return True

    def _path(self, file: str) -> str:
        return os.path.join(self.folder, file)

    def _parts(self, file: str, known_digest: str | None) -> Iterator[Part]:
        check_stop(self.stop)
        path, stamp = self._path(file), self._stamps[file]
        try:
            identity = known_digest or digest(path, stamp.size, self.jobs, self.stop)
        except OSError as error:
            self.store.save_failure(file, stamp, f"cannot be read: {error.strerror}")
            self._advance(stamp.size)
            return
        self.store.save_file(file, stamp, identity)
        if self._keys <= self._finished[identity]:  # renamed, copied or merely touched
            self._advance(stamp.size)
            return
        self._finished[identity] |= self._keys
        clip = Clip(path, channel=self._channel, seek_table=self.store.seek_table(file, stamp))
        clip, total = plan(clip, stamp.size, self._cutting, self.stop)
        stored = self.store.parts(identity)
        keys = {number: keys for number, _, keys in stored}
        last = min([total - 1, *(number for number, is_last, _ in stored if is_last)])
        due = {number for number in range(last + 1) if not self._keys <= keys.get(number, set())}
        job = self._open[path] = _Job(file, identity, last, due, stamp.size / total)
        self._total -= job.share * (total - len(due))  # so that what an earlier run did does not flatter the speed
        if not due:
            self._finish(job)
        for number in sorted(due):
            if number in job.due:
                nodes = [node for node in self.nodes if node.key not in keys.get(number, ())]
                yield Part(clip, nodes, self._cutting, number, total)

    def _save(self, part: Part, outcome: Outcome) -> None:
        job = self._open.get(part.clip.path)
        if job is None or part.number not in job.due:
            return
        stamp, waiting = self._stamps[job.file], len(job.due)
        if not outcome.may_pass and not Stamp.of(part.clip.path).looks_like(stamp):
            outcome = failed(part, "changed while it was being read; index again")
        if outcome.may_pass:
            self.store.save_failure(job.file, stamp, outcome.analysis.problem)
            self._finished[job.digest].clear()
            job.due = set()
        else:
            self.store.save_part(job.digest, part, outcome)
            job.last = part.number if outcome.analysis.is_last else job.last
            job.due = {number for number in job.due if number != part.number and number <= job.last}
            if not job.due:
                self._finish(job)
        self._advance(job.share * (waiting - len(job.due)))

    def _finish(self, job: _Job) -> None:
        self.store.finish(job.digest, job.last)
        self.analysed += 1
        del self._open[self._path(job.file)]

    def _advance(self, size: float) -> None:
        self._done += size
        self.progress(min(self._done, self._total), self._total)
