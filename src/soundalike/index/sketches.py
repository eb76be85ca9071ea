"""A large index's signatures as short codes: keeping them up to date, and shortlisting segments from them.

The scaling behind the codes is frozen, so a new recording changes no other's. It is fitted afresh once the
collection has doubled. The codes are a cache: any that are missing are computed when they are needed.
"""

import io
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from sqlite3 import Connection
from typing import NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.index.store.database import Database
from soundalike.parallel import batches, in_threads
from soundalike.similarity import Method, Space
from soundalike.similarity.collection import Collection
from soundalike.similarity.sketching import Quantiser, regressed

LARGE = 10_000
"""An index of more segments than this is searched through its codes."""

REFERENCE = 1000
"""Segments of each band shift to which the scaling is fitted."""

VERSION = 1
"""Raise it when a code's meaning changes; stored codes of another version are ignored."""


@dataclass(frozen=True)
class Sketcher:
    """A method's frozen scaling: a sample of signatures with their shifts, and the quantiser fitted to them."""

    method: Method
    reference: Array
    shifts: Array
    quantiser: Quantiser
    segments: int
    """The size of the collection when it was fitted."""

    @cached_property
    def space(self) -> Space:
        return self.method.space(self.reference, np.arange(len(self.reference)))

    @property
    def width(self) -> int:
        return len(self.quantiser.steps)

    def encode(self, signatures: Array) -> Array:
        return self.quantiser.encode(self.space.sketch(signatures))

    @classmethod
    def fit(cls, method: Method, reference: Array, shifts: Array, segments: int) -> Self:
        vectors = method.space(reference, np.arange(len(reference))).sketch(reference)
        return cls(method, reference, shifts, Quantiser.fit(vectors), segments)

    def to_bytes(self) -> bytes:
        np.savez(saved := io.BytesIO(), self.reference, self.shifts, *vars(self.quantiser).values())
        return saved.getvalue()

    @classmethod
    def from_bytes(cls, method: Method, saved: bytes, segments: int) -> Self:
        reference, shifts, *quantiser = np.load(io.BytesIO(saved)).values()
        return cls(method, reference, shifts, Quantiser(*quantiser), segments)


class PartKey(NamedTuple):
    digest: str
    number: int


class Sketch:
    """Every indexed segment of one method. The signatures of `collection` are codes, (segments, 1, width)."""

    def __init__(self, database: Database, method: Method, earlier: "Sketch | None" = None) -> None:
        self.database, self.method = database, method
        with database.reading() as db:
            stored = _stored_sketcher(db, method)
            rows = db.execute(_LISTING, {"recipe": method.signature.key, "usable": stored is not None}).fetchall()
            require(rows, f"no usable audio is indexed for {method.name} yet")
            paths, digests, numbers, spans, each_shifts, code_rows = zip(*rows, strict=True)
            self.parts = list(map(PartKey, digests, numbers))
            self.firsts = np.cumsum([0, *map(len, each_shifts)])
            shifts = np.frombuffer(b"".join(each_shifts), np.uint8)
            codes = _stored_codes(db, code_rows, self.firsts, stored.width) if stored else None
        self.is_unsaved: bool = stored is None
        if not (earlier and earlier.is_unsaved and self.is_unsaved and len(shifts) < 2 * earlier.sketcher.segments):
            earlier = None
        self.sketcher: Sketcher = stored or (earlier.sketcher if earlier else self._fit(shifts))
        self.unsaved: dict[PartKey, Array] = earlier.unsaved if earlier else {}
        lacking = [at for at, row in enumerate(code_rows) if row is None]
        self._encode([self.parts[at] for at in lacking])
        codes = np.empty((len(shifts), self.sketcher.width), np.int8) if codes is None else codes
        for at in lacking:
            codes[self.firsts[at] : self.firsts[at + 1]] = self.unsaved[self.parts[at]]
        parts_of = Counter(paths)
        counts = np.diff(self.firsts[np.cumsum([0, *parts_of.values()])])
        times = np.frombuffer(b"".join(spans), "<f8").reshape(-1, 2)
        self.collection = Collection(list(map(os.fsdecode, parts_of)), counts, times, codes[:, None], shifts)

    @cached_property
    def vectors(self) -> Collection:
        """The collection, with codes turned back into vectors."""
        return replace(self.collection, signatures=self.collection.signatures * self.sketcher.quantiser.steps)

    def sample(self, shift: int) -> Array:
        """Signatures that stand for one band: the frozen ones, or all of a band that has come since."""
        frozen = self.sketcher.reference[self.sketcher.shifts == shift]
        in_band = np.flatnonzero(self.collection.shifts == shift)
        if 2 * len(frozen) > min(len(in_band), REFERENCE):
            return np.asarray(frozen)
        return self.signatures(in_band[:: -(-len(in_band) // REFERENCE)])

    def shortlist(self, queries: Array, allowed: Array, count: int) -> Array:
        """The `count` allowed segments whose codes are nearest to any of the signatures `queries`, unranked."""
        codes, sketcher = self.collection.signatures[:, 0], self.sketcher
        if sketcher.space.is_linear:
            nearness = regressed(codes, sketcher.encode(sketcher.reference), sketcher.space.distances(queries).T)
        else:
            nearness = sketcher.quantiser.nearness(sketcher.space.sketch(queries), codes, self._lengths)
        nearness[~allowed] = np.inf
        count = min(count, int(np.count_nonzero(allowed)))
        return np.sort(np.argpartition(nearness, count - 1)[:count])

    def signatures(self, segments: Array) -> Array:
        """The full signatures of a few segments."""
        node = self.method.signature
        size, found = 4 * node.clock.rows * len(node.columns), bytearray()
        parts = np.searchsorted(self.firsts, segments, side="right") - 1
        places = zip(parts.tolist(), (segments - self.firsts[parts]).tolist(), strict=True)
        with self.database.reading() as db:
            for part, within in groupby(places, key=lambda place: place[0]):
                with db.blobopen("signatures", "rows", self._row(db, self.parts[part]), readonly=True) as rows:
                    for _, at in within:
                        rows.seek(at * size)
                        found += rows.read(size)
        return self._shaped(found)

    def save(self) -> None:
        """Store what had to be computed."""
        key = self.method.signature.key
        with self.database.writing() as db:
            if self.is_unsaved:
                db.execute("DELETE FROM sketches WHERE recipe = ?", [key])
                row = (key, VERSION, self.sketcher.segments, self.sketcher.to_bytes())
                db.execute("INSERT OR REPLACE INTO sketchers VALUES (?, ?, ?, ?)", row)
            rows = [(*part, key, codes.tobytes()) for part, codes in self.unsaved.items()]
            db.executemany("INSERT OR REPLACE INTO sketches VALUES (?, ?, ?, ?)", rows)

    @cached_property
    def _lengths(self) -> Array:
        return self.sketcher.quantiser.lengths(self.collection.signatures[:, 0])

    def _fit(self, shifts: Array) -> Sketcher:
        # Drawn in order of digest, so that the names of files have no say.
        by_digest = sorted(range(len(self.parts)), key=self.parts.__getitem__)
        order = np.concatenate([np.arange(self.firsts[part], self.firsts[part + 1]) for part in by_digest])
        order = np.random.default_rng(0).permutation(order)
        sample = np.concatenate([order[shifts[order] == shift][:REFERENCE] for shift in np.unique(shifts)])
        return Sketcher.fit(self.method, self.signatures(sample), shifts[sample], len(shifts))

    def _encode(self, parts: list[PartKey]) -> None:
        due = [part for part in dict.fromkeys(parts) if part not in self.unsaved]

        def encode(some: slice) -> None:
            with self.database.reading() as db:
                read = "SELECT rows FROM signatures WHERE rowid = ?"
                each = [self._shaped(db.execute(read, [self._row(db, part)]).fetchone()[0]) for part in due[some]]
            codes = np.split(self.sketcher.encode(np.concatenate(each)), np.cumsum([len(rows) for rows in each])[:-1])
            self.unsaved.update(zip(due[some], codes, strict=True))

        if due:
            in_threads(encode, batches(len(due), 500 * len(self.parts) // self.firsts[-1]))

    def _row(self, db: Connection, part: PartKey) -> int:
        query = "SELECT rowid FROM signatures WHERE digest = ? AND part = ? AND recipe = ?"
        row = db.execute(query, (*part, self.method.signature.key)).fetchone()
        require(row, f"{self.database.path}: changed during the search; search again")
        return int(row[0])

    def _shaped(self, rows: bytes | bytearray) -> Array:
        node = self.method.signature
        return np.frombuffer(rows, "<f4").reshape(-1, node.clock.rows, len(node.columns))


_LISTING = """
SELECT path, parts.digest, parts.part, spans, shifts, sketches.rowid FROM files
JOIN finished ON finished.digest = files.digest AND finished.recipe = :recipe
JOIN parts ON parts.digest = files.digest AND length(shifts)
LEFT JOIN sketches
    ON :usable AND (sketches.digest, sketches.part, sketches.recipe) = (parts.digest, parts.part, :recipe)
WHERE is_present AND files.problem IS NULL ORDER BY path, parts.part
"""


def _stored_codes(db: Connection, rows: Sequence[int | None], firsts: Array, width: int) -> Array:
    """(segments, width), filled in for the parts that have a row. Joining them would take twice the memory."""
    codes = np.empty(firsts[-1] * width, np.int8)
    room = codes.data.cast("B")
    for row, (start, end) in zip(rows, pairwise((firsts * width).tolist()), strict=True):
        if row is not None:
            (room[start:end],) = db.execute("SELECT codes FROM sketches WHERE rowid = ?", [row]).fetchone()
    return codes.reshape(-1, width)


def count_segments(database: Database) -> int:
    with database.reading() as db:
        return _segments(db)


def refresh(database: Database, method: Method) -> None:
    """Store the codes that a large index lacks."""
    lacking = "SELECT 1 FROM files JOIN parts USING (digest) WHERE is_present AND length(shifts) AND NOT EXISTS "
    lacking += "(SELECT 1 FROM sketches WHERE (digest, part, recipe) = (parts.digest, parts.part, ?))"
    with database.reading() as db:
        is_due = _segments(db) > LARGE and (
            not _stored_sketcher(db, method) or db.execute(lacking, [method.signature.key]).fetchone()
        )
    if is_due:
        Sketch(database, method).save()


def _segments(db: Connection) -> int:
    return int(
        db.execute("SELECT total(segments) FROM files JOIN recordings USING (digest) WHERE is_present").fetchone()[0]
    )


def _stored_sketcher(db: Connection, method: Method) -> Sketcher | None:
    query = "SELECT saved, segments FROM sketchers WHERE recipe = ? AND version = ? AND 2 * segments > ?"
    row = db.execute(query, [method.signature.key, VERSION, _segments(db)]).fetchone()
    return Sketcher.from_bytes(method, *row) if row else None
