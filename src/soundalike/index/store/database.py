"""The index file: its schema, and opening it safely."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import RLock

from soundalike.analysis.segments import SEGMENT
from soundalike.errors import SoundalikeError, require

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"SNDA")

CHECKED_SIZE = 2**27
"""An index up to this size is checked whole when it is opened; a larger one, as its pages are read."""

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (
    segment_seconds REAL NOT NULL,
    channel INTEGER NOT NULL,  -- 0 mixes all channels
    revision INTEGER NOT NULL  -- rises with every change except to labels
);
INSERT INTO settings VALUES ({SEGMENT}, 0, 0);
CREATE TABLE methods (text TEXT PRIMARY KEY, is_dropped INTEGER NOT NULL);
CREATE TABLE deployments (folder TEXT NOT NULL, site TEXT, zone TEXT, clock TEXT, latitude REAL, longitude REAL);
CREATE TABLE files (
    path BLOB PRIMARY KEY,  -- bytes, because a file's name need not be valid text
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- empty if the file has never been read
    problem TEXT,  -- one that may pass, so the file is tried again
    is_present INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX files_by_digest ON files (digest);
CREATE TABLE recordings (
    digest TEXT PRIMARY KEY,
    rate INTEGER NOT NULL,
    channels INTEGER NOT NULL,
    mix TEXT NOT NULL,
    time TEXT,  -- ISO 8601, as the file's own metadata gives it
    device TEXT,
    latitude REAL,
    longitude REAL,
    seconds REAL,  -- this and the next three are null until every part is analysed
    segments INTEGER,
    shifted INTEGER,
    problem TEXT,
    seek_table BLOB
);
CREATE TABLE parts (
    digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
    part INTEGER NOT NULL,
    seconds REAL NOT NULL,  -- where its audio ends
    is_last INTEGER NOT NULL,
    problem TEXT,
    spans BLOB NOT NULL,  -- start and end of each segment, little-endian float64
    shifts BLOB NOT NULL,  -- a byte for each segment
    PRIMARY KEY (digest, part)
);
CREATE TABLE signatures (
    digest TEXT NOT NULL,
    part INTEGER NOT NULL,
    recipe TEXT NOT NULL,
    checksum INTEGER NOT NULL,  -- CRC-32 of rows
    rows BLOB NOT NULL,  -- (segments, rows, columns), little-endian float32
    PRIMARY KEY (digest, part, recipe),
    FOREIGN KEY (digest, part) REFERENCES parts ON DELETE CASCADE
);
CREATE TABLE finished (
    digest TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
    recipe TEXT NOT NULL,
    PRIMARY KEY (digest, recipe)
) WITHOUT ROWID;
CREATE TABLE sketchers (  -- this and sketches are a cache, which may be emptied
    recipe TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    segments INTEGER NOT NULL,  -- in the index when the scaling was frozen
    saved BLOB NOT NULL  -- NumPy's NPZ
);
CREATE TABLE sketches (
    digest TEXT NOT NULL,
    part INTEGER NOT NULL,
    recipe TEXT NOT NULL,
    codes BLOB NOT NULL,  -- (segments, width), signed bytes
    PRIMARY KEY (digest, part, recipe),
    FOREIGN KEY (digest, part, recipe) REFERENCES signatures ON DELETE CASCADE
);
CREATE TABLE labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL,
    digest TEXT,  -- lets a label follow its recording to a new name
    label TEXT NOT NULL,
    source_group TEXT,
    fold TEXT,
    start_seconds REAL,
    end_seconds REAL,
    low_hz REAL,
    high_hz REAL,
    split TEXT,
    created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX labels_by_path ON labels (path, start_seconds)
"""


class NoIndexError(SoundalikeError):
    """The file holds nothing yet."""


class Database:
    """A connection that threads may share. Only one opened with `create` makes the file."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path, self._turn = path, RLock()
        with self.reporting_errors():
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            # On read-only media SQLite cannot make the files through which it shares an index with a writer.
            is_frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
            mode = "mode=rwc" if create else "mode=ro&immutable=1" if is_frozen else "mode=rw"
            uri = f"{path.absolute().as_uri()}?{mode}"
            self._db = sqlite3.connect(uri, uri=True, timeout=60, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def _prepare(self, create: bool) -> None:
        if self._is_blank():
            if not create:
                raise NoIndexError(f"{self.path}: holds no index yet; run `soundalike index` first")
            with self.writing() as db:
                for statement in SCHEMA.split(";\n") if self._is_blank() else ():
                    db.execute(statement)
        application, version = self._db.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
        require(application == APPLICATION_ID, f"{self.path}: is not a soundalike index")
        require(version <= FORMAT_VERSION, f"{self.path}: was made by a newer soundalike; upgrade to open it")
        if self.path.stat().st_size <= CHECKED_SIZE and self._db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise self.damaged()
        self._db.execute("PRAGMA foreign_keys = ON")
        if create:
            self._db.execute("PRAGMA journal_mode = WAL")  # readers and the writer never wait for each other

    def _is_blank(self) -> bool:
        marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        return not any(self._db.execute(f"{marks} FROM pragma_application_id, pragma_user_version").fetchone())

    def relax(self) -> None:
        """Do not wait for the disk at each commit. A power cut may then lose the last few, and never more."""
        self._db.execute("PRAGMA synchronous = NORMAL")

    def damaged(self) -> SoundalikeError:
        return SoundalikeError(
            f"{self.path}: is damaged, or is not an index, and was left as it is; "
            "restore a copy, or move it away and index again"
        )

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
            if isinstance(error, OSError):
                cause = f"cannot be written: {error.strerror}"
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self.damaged() from error
            elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                cause = f"the disk is full or failing ({error}); finished work is kept, and the next run carries on"
            else:
                cause = str(error)
            raise SoundalikeError(f"{self.path}: {cause}; --index keeps the index elsewhere") from None

    @contextmanager
    def reading(self, begin: str = "BEGIN") -> Iterator[sqlite3.Connection]:
        with self._turn, self.reporting_errors(), self._db:
            self._db.execute(begin)
            yield self._db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self.reading("BEGIN IMMEDIATE") as db:
            yield db

    @contextmanager
    def sole_updater(self) -> Iterator[None]:
        """Hold a lock that the system releases however this process ends."""
        with self.reporting_errors():
            lock = sqlite3.connect(f"{self.path.resolve()}.lock", timeout=0.2, isolation_level=None)
        with closing(lock):
            with self.reporting_errors():
                try:
                    lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                except sqlite3.OperationalError as error:
                    busy = "another run is already indexing into it; wait for that, or stop it. Searches work meanwhile"
                    require(error.sqlite_errorcode != sqlite3.SQLITE_BUSY, f"{self.path}: {busy}")
                    raise
            yield

    def close(self) -> None:
        with self._turn:
            self._db.close()
