"""Distances from examples to indexed segments: to all of a small index, and to a shortlist of a large one."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import RLock

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.index import sketches
from soundalike.index.folder import IndexedFolder
from soundalike.index.hits import HITS, Selection
from soundalike.index.sketches import Sketch
from soundalike.similarity import Method, Space
from soundalike.similarity.collection import Collection
from soundalike.similarity.feedback import steer

MATCH_LIMIT = 50_000
"""Hits that one search of a large index gives at most."""


@dataclass(frozen=True)
class Examples:
    """The signatures of a query and of further examples, which all have one band `shift`."""

    wanted: Sequence[Array]
    unwanted: Sequence[Array]
    shift: int

    def distances(self, space: Space) -> Array:
        return steer([space.search(each) for each in self.wanted], [space.search(each) for each in self.unwanted])


class Spaces:
    """What is loaded and fitted for searching, kept until the index changes."""

    def __init__(self, folder: IndexedFolder) -> None:
        self.folder, self._turn = folder, RLock()
        self._sketches: dict[str, tuple[int, Sketch]] = {}
        self._forget()

    def _forget(self) -> None:
        self._revision, self._is_large = -1, False
        self._collections: dict[str, Collection] = {}
        self._spaces: dict[tuple[str, int], Space] = {}

    def _check(self) -> None:
        if (revision := self.folder.store.settings().revision) != self._revision:
            self._forget()
            self._revision = revision
            self._is_large = sketches.count_segments(self.folder.store.database) > sketches.LARGE

    def collection(self, method: Method) -> Collection:
        """All indexed segments, with their whole signatures."""
        with self._turn:
            self._check()
            if (key := method.signature.key) not in self._collections:
                analyses = self.folder.store.analyses([method.signature])
                is_usable = any(len(each.spans) for each in analyses.values())
                require(is_usable, f"{self.folder.folder}: no usable audio is indexed for {method.name} yet")
                self._collections[key] = Collection.of(analyses, method.signature)
            return self._collections[key]

    def sketch(self, method: Method) -> Sketch:
        with self._turn:
            self._check()
            revision, sketch = self._sketches.get(method.signature.key, (-1, None))
            if sketch is None or revision != self._revision:
                sketch = Sketch(self.folder.store.database, method, sketch)
                self._sketches[method.signature.key] = self._revision, sketch
            return sketch

    def view(self, method: Method, shift: int) -> tuple[Collection, Space | None, Sketch | None]:
        """The segments; the method's distance in one band, unless the band is empty; and a large index's sketch.

        The distance lies over all segments of the band, or over a sample of them if there is a sketch.
        """
        with self._turn:
            self._check()
            sketch = self.sketch(method) if self._is_large else None
            collection = sketch.collection if sketch else self.collection(method)
            if (key := (repr(method), shift)) not in self._spaces and shift in collection.shifts:
                if sketch:
                    sample = sketch.sample(shift)
                    self._spaces[key] = method.space(sample, np.arange(len(sample)))
                else:
                    band = collection.band(shift)
                    self._spaces[key] = method.space(band.signatures, band.recordings)
            return collection, self._spaces.get(key), sketch


def shortlisted_distances(sketch: Sketch, space: Space, examples: Examples, allowed: Array, select: Selection) -> Array:
    """Exact distances to the allowed segments whose codes are nearest, and infinity to the rest."""
    too_many = f"a search gives at most {MATCH_LIMIT:,} hits; ask for fewer, or filter"
    require((select.k or HITS) <= MATCH_LIMIT, too_many)
    count = max(space.shortlist, 4 * (select.k or HITS))
    while True:
        shortlist = sketch.shortlist(np.concatenate(examples.wanted), allowed, count)
        exact = examples.distances(space.over(sketch.signatures(shortlist), sketch.collection.recordings[shortlist]))
        matches = 0 if select.within is None or select.k else np.count_nonzero(exact <= select.within)
        require(matches <= MATCH_LIMIT, too_many)
        if 4 * matches <= count or len(shortlist) < count:
            distances = np.full(len(allowed), np.inf, np.float32)
            distances[shortlist] = exact
            return distances
        count = min(4 * count, 4 * MATCH_LIMIT)
