"""The SQL that changes an index's files, recordings and signatures. Each method is one transaction."""

import os
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from soundalike.analysis.parts import Outcome, Part
from soundalike.analysis.segments import verdict
from soundalike.index.store.reader import Store
from soundalike.io.deployments import Deployment
from soundalike.io.stamps import Stamp


class Writer(Store):
    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        with self.database.writing() as db:
            before = db.total_changes
            yield db
            if db.total_changes > before:
                db.execute("UPDATE settings SET revision = revision + 1")

    def configure(
        self, methods: Iterable[str], segment: float | None, channel: int | None, deployments: list[Deployment] | None
    ) -> None:
        """Add methods, and change the settings given. A new segment length or channel outdates all analyses."""
        with self._changing() as db:
            add = "INSERT INTO methods VALUES (?, 0) ON CONFLICT (text) DO UPDATE SET is_dropped = 0 WHERE is_dropped"
            db.executemany(add, [(text,) for text in methods])
            for name, value in (("segment_seconds", segment), ("channel", channel)):
                if db.execute(f"UPDATE settings SET {name} = :new WHERE {name} != :new", {"new": value}).rowcount:
                    db.execute("DELETE FROM recordings")
                    db.execute("DELETE FROM sketchers")
            if deployments is not None:
                db.execute("DELETE FROM deployments")
                db.executemany("INSERT INTO deployments VALUES (?, ?, ?, ?, ?, ?, NULL)", deployments)

    def drop_methods(self, methods: Iterable[str]) -> None:
        with self._changing() as db:
            db.executemany("UPDATE methods SET is_dropped = 1 WHERE text = ?", [(text,) for text in methods])

    def mark(self, files: Iterable[str], *, present: bool) -> None:
        with self._changing() as db:
            db.executemany("UPDATE files SET is_present = ? WHERE path = ?", [(present, os.fsencode(f)) for f in files])

    def save_file(self, file: str, stamp: Stamp, digest: str) -> None:
        with self._changing() as db:
            row = (os.fsencode(file), *stamp, digest)
            db.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, NULL, 1)", row)

    def save_failure(self, file: str, stamp: Stamp, problem: str | None) -> None:
        """Note a problem that may pass. The file keeps its analyses, and gets a stamp that has it tried again."""
        with self._changing() as db:
            db.execute(
                "INSERT INTO files VALUES (:path, :size, :modified_ns, -2, '', :problem, 1) "
                "ON CONFLICT (path) DO UPDATE "
                "SET size = :size, modified_ns = :modified_ns, changed_ns = -2, problem = :problem, is_present = 1",
                {"path": os.fsencode(file), "problem": problem, **stamp._asdict()},
            )

    def save_part(self, digest: str, part: Part, outcome: Outcome) -> None:
        analysis, (time, *place), table = outcome.analysis, outcome.metadata, part.clip.seek_table
        with self._changing() as db:
            db.execute(
                "INSERT INTO recordings (digest, rate, channels, mix, time, device, latitude, longitude, seek_table) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (digest) DO UPDATE SET mix = excluded.mix WHERE length(excluded.mix) > length(mix)",
                (
                    digest,
                    analysis.rate,
                    outcome.channels,
                    outcome.mix,
                    time and time.isoformat(),
                    *place,
                    table and table.to_bytes(),
                ),
            )
            segments = analysis.spans.astype("<f8").tobytes(), analysis.shifts.tobytes()
            stored = db.execute("SELECT spans, shifts FROM parts WHERE digest = ? AND part = ?", (digest, part.number))
            if stored.fetchone() not in (None, segments):
                # Another release decoded this audio differently, so its other signatures no longer fit.
                db.execute("DELETE FROM parts WHERE digest = ? AND part = ?", (digest, part.number))
                db.execute("DELETE FROM finished WHERE digest = ?", [digest])
            row = (digest, part.number, analysis.seconds, analysis.is_last, analysis.problem, *segments)
            db.execute("INSERT OR IGNORE INTO parts VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for key, signatures in analysis.signatures.items():
                rows = signatures.astype("<f4").tobytes()
                save = "INSERT OR REPLACE INTO signatures VALUES (?, ?, ?, ?, ?)"
                db.execute(save, (digest, part.number, key, zlib.crc32(rows), rows))

    def finish(self, digest: str, last: int) -> None:
        """Make a recording searchable, once its parts up to number `last` are saved."""
        with self._changing() as db:
            db.execute("DELETE FROM parts WHERE digest = ? AND part > ?", (digest, last))
            parts = db.execute("SELECT seconds, problem, shifts FROM parts WHERE digest = ? ORDER BY part", [digest])
            ends, problems, each_shifts = zip(*parts, strict=True)
            seconds, shifts = max(ends), b"".join(each_shifts)
            db.execute(
                "UPDATE recordings SET seconds = ?, segments = ?, shifted = ?, problem = ? WHERE digest = ?",
                (seconds, len(shifts), len(shifts) - shifts.count(1), verdict(seconds, len(shifts), problems), digest),
            )
            db.execute(
                "INSERT OR IGNORE INTO finished SELECT digest, recipe FROM signatures WHERE digest = ? "
                "GROUP BY recipe HAVING count(*) = ?",
                (digest, last + 1),
            )

    def tidy(self, keys: Collection[str], *, prune: bool) -> None:
        """Drop what no file or method needs. Missing files keep their analyses, unless they were renamed or `prune`."""
        with self._changing() as db:
            is_renamed = "EXISTS (SELECT 1 FROM files AS other WHERE other.digest = files.digest AND other.is_present)"
            db.execute(f"DELETE FROM files WHERE NOT is_present AND (? OR digest = '' OR {is_renamed})", [prune])
            db.execute("DELETE FROM recordings WHERE digest NOT IN (SELECT digest FROM files)")
            unwanted = f"recipe NOT IN ({', '.join('?' * len(keys))})"
            for table in ("finished", "sketchers"):
                db.execute(f"DELETE FROM {table} WHERE {unwanted}", list(keys))
            db.execute(
                f"DELETE FROM signatures WHERE rowid IN (SELECT rowid FROM signatures WHERE {unwanted})", list(keys)
            )
