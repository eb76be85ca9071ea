"""The index file, and all of its SQL."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from soundalike.errors import SoundalikeError, require
from soundalike.graph import Node
from soundalike.similarity.analysis import SEGMENT, Analysis

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"SNDA")

SCHEMA = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (segment_seconds REAL NOT NULL);
INSERT INTO settings VALUES ({SEGMENT});
CREATE TABLE methods (text TEXT PRIMARY KEY);
CREATE TABLE files (
    path BLOB PRIMARY KEY,  -- bytes, because a file's name need not be valid text
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    digest TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE recordings (
    digest TEXT PRIMARY KEY,
    seconds REAL NOT NULL,
    rate INTEGER NOT NULL,
    problem TEXT,
    spans BLOB NOT NULL  -- start and end of each segment, little-endian float64
);
CREATE TABLE signatures (
    recipe TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
    rows BLOB NOT NULL,  -- (segments, rows, columns), little-endian float32
    PRIMARY KEY (digest, recipe)
);
COMMIT;
"""


class Stamp(NamedTuple):
    """What shows, without reading a file, that it has not changed."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self:
        """The stamp of a file; one that matches nothing if it cannot be reached."""
        try:
            stat = path.stat()
        except OSError:
            return cls(0, -1)
        return cls(stat.st_size, stat.st_mtime_ns)


@dataclass(frozen=True)
class FileStatus:
    """One audio file, as the index knows it."""

    file: str
    seconds: float
    """Audio that was really decoded."""
    rate: int
    segments: int
    problem: str | None


class Store:
    """An open index file. Only one opened with `write` is created or changed."""

    def __init__(self, path: Path, *, write: bool = False) -> None:
        self.path = path
        with self._reporting_errors():
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
            uri = f"{path.absolute().as_uri()}?mode={'rwc' if write else 'rw'}"
            self._db = sqlite3.connect(uri, uri=True, timeout=60, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA foreign_keys = ON")
            if write and not self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._db.executescript(SCHEMA)
            application, version = self._db.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        require(application == APPLICATION_ID, f"{path}: is not a soundalike index")
        require(version <= FORMAT_VERSION, f"{path}: was made by a newer soundalike; upgrade to open it")

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SoundalikeError(f"{self.path}: {cause}; --index keeps the index elsewhere") from None

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._reporting_errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._db

    def close(self) -> None:
        self._db.close()

    def revision(self) -> tuple[int, int]:
        """Changes whenever anyone changes the index."""
        with self._transaction() as db:
            return db.execute("PRAGMA data_version").fetchone()[0], db.total_changes

    def segment_seconds(self) -> float:
        with self._transaction() as db:
            return float(db.execute("SELECT segment_seconds FROM settings").fetchone()[0])

    def methods(self) -> list[str]:
        with self._transaction() as db:
            return [text for (text,) in db.execute("SELECT text FROM methods ORDER BY rowid")]

    def configure(self, methods: Iterable[str], segment_seconds: float) -> None:
        """Add methods. A new segment length outdates every analysis."""
        with self._transaction(write=True) as db:
            db.executemany("INSERT OR IGNORE INTO methods VALUES (?)", [(text,) for text in methods])
            change = "UPDATE settings SET segment_seconds = :new WHERE segment_seconds != :new"
            if db.execute(change, {"new": segment_seconds}).rowcount:
                db.execute("DELETE FROM recordings")

    def files(self) -> dict[str, tuple[Stamp, str]]:
        """Each indexed file's stamp and digest."""
        with self._transaction() as db:
            rows = db.execute("SELECT path, size, modified_ns, digest FROM files")
            return {os.fsdecode(path): (Stamp(size, modified), digest) for path, size, modified, digest in rows}

    def recipes(self) -> dict[str, set[str]]:
        """The keys of the signatures that are stored for each digest."""
        with self._transaction() as db:
            rows = db.execute("SELECT digest, group_concat(recipe) FROM signatures GROUP BY digest")
            return {digest: set(keys.split(",")) for digest, keys in rows}

    def save(self, file: str, stamp: Stamp, digest: str, analysis: Analysis | None = None) -> None:
        """Record a file and, in the same transaction, any new analysis of its audio."""
        with self._transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?)", (os.fsencode(file), *stamp, digest))
            if analysis is not None:
                db.execute(
                    "INSERT OR IGNORE INTO recordings VALUES (?, ?, ?, ?, ?)",
                    (digest, analysis.seconds, analysis.rate, analysis.problem, analysis.spans.astype("<f8").tobytes()),
                )
                db.executemany(
                    "INSERT OR REPLACE INTO signatures VALUES (?, ?, ?)",
                    [(key, digest, rows.astype("<f4").tobytes()) for key, rows in analysis.signatures.items()],
                )

    def forget(self, files: Iterable[str]) -> None:
        """Drop files, and the analyses that no file has any more."""
        with self._transaction(write=True) as db:
            db.executemany("DELETE FROM files WHERE path = ?", [(os.fsencode(file),) for file in files])
            db.execute("DELETE FROM recordings WHERE digest NOT IN (SELECT digest FROM files)")

    def statuses(self) -> dict[str, FileStatus]:
        with self._transaction() as db:
            rows = db.execute(
                "SELECT path, seconds, rate, length(spans) / 16, problem FROM files JOIN recordings USING (digest)"
            )
            return {os.fsdecode(path): FileStatus(os.fsdecode(path), *rest) for path, *rest in rows}

    def analyses(self, nodes: Sequence[Node]) -> dict[str, Analysis]:
        """For each file, in order of path, whichever of these signatures are stored."""
        found: dict[str, Analysis] = {}
        with self._transaction() as db:
            for node in nodes:
                for path, seconds, rate, problem, spans, rows in db.execute(
                    "SELECT path, seconds, rate, problem, spans, rows FROM files JOIN recordings USING (digest) "
                    "JOIN signatures USING (digest) WHERE recipe = ?",
                    (node.key,),
                ):
                    empty = Analysis(seconds, rate, problem, np.frombuffer(spans, "<f8").reshape(-1, 2), {})
                    signatures = np.frombuffer(rows, "<f4").reshape(-1, node.clock.rows, len(node.columns))
                    found.setdefault(os.fsdecode(path), empty).signatures[node.key] = signatures
        return dict(sorted(found.items()))
