"""Search an index, and explain its hits."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from soundalike.analysis.segments import WHOLE, Analysis, Cutting, analyse
from soundalike.analysis.ultrasound import band_name
from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.features.listening_band import Band
from soundalike.index.annotated import Detections
from soundalike.index.filters import Filter
from soundalike.index.folder import IndexedFolder
from soundalike.index.hits import HITS, PER_FILE, Hit, Selection
from soundalike.index.items import computed_items
from soundalike.index.labels import Labels
from soundalike.index.spaces import Examples, Spaces, shortlisted_distances
from soundalike.io.audio import Clip
from soundalike.io.stamps import Stamp
from soundalike.parallel import no_progress, one_thread
from soundalike.similarity import DEFAULT_METHODS, Method, Space, as_method
from soundalike.similarity.collection import Collection
from soundalike.similarity.embedding import text_signature

if TYPE_CHECKING:
    from soundalike.similarity.explanation import Explanation

Query: TypeAlias = str | os.PathLike[str] | Clip | Hit

RESCORED = 200
"""Segments that a search reads again from the audio, for a band that is not indexed."""


class SearchableFolder(IndexedFolder):
    def __init__(self, folder: str | os.PathLike[str], path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(folder, path)
        self.labels = Labels(self)
        self.detections = Detections(self)
        self._spaces = Spaces(self)
        self._rescored: tuple[str, Space] | None = None

    def search(
        self,
        query: Query | None = None,
        *,
        method: Method | str | None = None,
        k: int | None = None,
        start: float | None = None,
        end: float | None = None,
        channel: int | None = None,
        text: str | None = None,
        like: Sequence[Query] = (),
        unlike: Sequence[Query] = (),
        band: Band | None = None,
        include_self: bool = False,
        per_file: int = PER_FILE,
        within: float | None = None,
        where: Filter | None = None,
    ) -> list[Hit]:
        """The `k` segments (10 by default) most like a file, or its span from `start` to `end`, best first.

        `like` and `unlike` are further examples. `band` listens only between two frequencies in Hz. `text`
        describes the sound in place of a query. With `within`, every segment up to that distance is a hit.
        """
        require((query is None) != (text is None), "give either a query or a text to search for")
        require(not (text and band), "a search by text cannot take a band")
        chosen, select = self.prepared(method or (text and "embedding")), Selection(k, per_file, within)
        wanted = [*([] if query is None else [self._clip(query, start, end, channel)]), *map(self._clip, _each(like))]
        unwanted = list(map(self._clip, _each(unlike)))
        examples = self._examples(chosen, wanted, unwanted)
        if text:
            examples = replace(examples, wanted=[text_signature(chosen, text), *examples.wanted])
        banded = in_band(chosen, band, examples.shift)
        if banded is not chosen and self._is_indexed(banded):
            chosen, examples = banded, self._examples(banded, wanted, unwanted)
        collection, space, sketch = self._spaces.view(chosen, examples.shift)
        own = None if include_self or query is None else self.name_of(wanted[0].path)
        allowed = self.allowed(collection, where, without=own) & (collection.shifts == examples.shift)
        if space is None or not allowed.any():
            return []
        if sketch:
            distances = shortlisted_distances(sketch, space, examples, allowed, select)
        else:
            distances = np.full(len(allowed), np.inf, np.float32)
            distances[collection.shifts == examples.shift] = examples.distances(space)
        distances[~allowed] = np.inf
        if banded is not chosen:
            distances = self._rescore(banded, self._examples(banded, wanted, unwanted), collection, distances, k)
        return self.hits(collection, distances, select(collection, distances, np.isfinite(distances)))

    def explain(
        self, query: Query, hit: Query, *, method: Method | str | None = None, band: Band | None = None
    ) -> "Explanation":
        """Why `hit` matches `query`: which aspects agree, and which parts of the two, each with its sound."""
        from soundalike.similarity.explanation import explain

        indexed, clips = self.prepared(method), (self._clip(query), self._clip(hit))
        theirs = self._analysed(clips[1], indexed)
        shift = theirs.main_shift
        chosen = in_band(indexed, band, shift)
        if self._is_indexed(chosen):
            space = self._spaces.view(chosen, shift)[1]
        elif self._rescored and self._rescored[0] == repr(chosen):
            space = self._rescored[1]
        else:
            collection = self._spaces.view(indexed, shift)[0]
            sample = np.random.default_rng(0).permutation(np.flatnonzero(collection.shifts == shift))[:RESCORED]
            space = self._read_again(chosen, collection, sample, shift)[1]
        if space is None:
            raise SoundalikeError(f"{self.folder}: holds no {band_name(shift)}")
        # Of a long clip, the segment that comes nearest stands for it.
        ours = self._analysed(clips[0], chosen)
        if chosen is not indexed:
            theirs = self._analysed(clips[1], chosen)
        candidates = space.over(theirs.signatures[chosen.signature.key], np.zeros(len(theirs.spans), int))
        distances = candidates.distances(ours.signatures[chosen.signature.key])
        nearest = np.unravel_index(distances.argmin(), distances.shape)
        (query_clip, query_rows), (hit_clip, hit_rows) = (
            (replace(clip, start=each.spans[at, 0], end=each.spans[at, 1]), each.signatures[chosen.signature.key][at])
            for clip, each, at in zip(clips, (ours, theirs), nearest, strict=True)
        )
        return explain(chosen, space, query_clip, hit_clip, (query_rows, hit_rows))

    def prepared(self, method: Method | str | None = None) -> Method:
        """The method to search with. A bare name also finds one that was indexed with other options."""
        # Only the method that is wanted is built, as another's model or extra may be missing.
        indexed = self.store.methods()
        namesakes = methods_named(indexed, method or DEFAULT_METHODS[0]) or (indexed[:1] if method is None else [])
        if len(namesakes) > 1:
            with suppress(SoundalikeError):
                if repr(usual := as_method(method or DEFAULT_METHODS[0])) in namesakes:
                    return usual
        wanted = as_method(namesakes[0] if namesakes else method or DEFAULT_METHODS[0])
        is_indexed = namesakes or self._is_indexed(wanted)
        require(
            is_indexed,
            f"{self.folder}: not indexed for {method or wanted.name}; run `soundalike index` with that --method",
        )
        return wanted

    def collection(self, method: Method) -> Collection:
        """All indexed segments with their signatures, kept until the index changes."""
        return self._spaces.collection(method)

    def sketch(self, method: Method | str | None = None) -> Collection:
        """All indexed segments, each with a short vector for a signature: near vectors mean alike sounds."""
        return self._spaces.sketch(self.prepared(method)).vectors

    def allowed(self, collection: Collection, where: Filter | None, without: str | None = None) -> Array:
        """Which segments pass a filter and lie outside the file `without`."""
        allowed = np.ones(len(collection.spans), bool)
        if where:
            allowed = where.allows(collection, self.recordings(), self.labels.known, self.folder)
        if without in collection.files:
            allowed &= collection.recordings != collection.files.index(without)
        return allowed

    def hits(self, collection: Collection, distances: Array, segments: Sequence[int]) -> list[Hit]:
        """Some of a collection's segments, each with its file, site and time."""
        files = [collection.files[collection.recordings[at]] for at in segments]
        recordings, hits = self.recordings(set(files)), []
        for at, file in zip(segments, files, strict=True):
            (start, end), known = collection.spans[at].tolist(), recordings.get(file)
            place = (known.site, known.time_at(start)) if known else (None, None)
            hits.append(Hit(file, start, end, float(distances[at]), *place, int(collection.shifts[at])))
        return hits

    def close(self) -> None:
        super().close()
        self._spaces, self._rescored = Spaces(self), None

    def _is_indexed(self, method: Method) -> bool:
        return repr(method) in self.store.methods() or self.store.has(method.signature)

    def _clip(
        self, query: Query, start: float | None = None, end: float | None = None, channel: int | None = None
    ) -> Clip:
        if isinstance(query, Hit):
            query = Clip(self.folder.absolute() / query.file, query.start, query.end)
        require(
            isinstance(query, str | os.PathLike | Clip), f"search with a path, Clip or Hit, not {type(query).__name__}"
        )
        given: dict[str, Any] = {"start": start, "end": end, "channel": channel}
        clip = query if isinstance(query, Clip) else Clip(query)
        return self.locate(replace(clip, **{name: value for name, value in given.items() if value is not None}))

    def _analysed(self, clip: Clip, method: Method) -> Analysis:
        """One segment, or several if the clip is long."""
        with one_thread():
            analysis = analyse(clip, [method.signature], Cutting(self.store.settings().segment_seconds, WHOLE))
        require(len(analysis.spans), f"{clip.path}: {analysis.problem}")
        return analysis

    def _examples(self, method: Method, wanted: list[Clip], unwanted: list[Clip]) -> Examples:
        analyses = [self._analysed(clip, method) for clip in [*wanted, *unwanted]]
        shift = analyses[0].main_shift if analyses else 1
        signatures = [each.signatures[method.signature.key][each.shifts == shift] for each in analyses]
        for clip, rows in zip([*wanted, *unwanted], signatures, strict=True):
            require(len(rows), f"{clip.path}: ultrasound and audible sound cannot be examples in one search")
        return Examples(signatures[: len(wanted)], signatures[len(wanted) :], shift)

    def _rescore(
        self, method: Method, examples: Examples, collection: Collection, distances: Array, k: int | None
    ) -> Array:
        nearest = np.argsort(distances, kind="stable")[: max(RESCORED, 2 * (k or HITS))]
        segments, space = self._read_again(method, collection, nearest[np.isfinite(distances[nearest])], examples.shift)
        rescored = np.full_like(distances, np.inf)
        if space:
            rescored[segments] = examples.distances(space)
        return rescored

    def _read_again(
        self, method: Method, collection: Collection, segments: Array, shift: int
    ) -> tuple[Array, Space | None]:
        """Those of the segments that can still be read, and a method's distance over them."""
        store, key = self.store, method.signature.key
        files = [collection.files[recording] for recording in collection.recordings[segments]]
        channel = store.settings().channel
        tables = {file: store.seek_table(file, Stamp.of(self.folder / file)) for file in set(files)}
        clips = [
            Clip(file, start, end, channel, tables[file])
            for file, (start, end) in zip(files, collection.spans[segments].tolist(), strict=True)
        ]
        analyses = computed_items(self.folder, clips, [method.signature], None, no_progress)
        is_read = np.array([analyses[clip].shifts[:1].tolist() == [shift] for clip in clips], bool)
        if not is_read.any():
            return segments[is_read], None
        signatures = np.array(
            [analyses[clip].signatures[key][0] for clip, kept in zip(clips, is_read, strict=True) if kept]
        )
        self._rescored = repr(method), method.space(signatures, collection.recordings[segments[is_read]])
        return segments[is_read], self._rescored[1]


def methods_named(texts: Sequence[str], name: Method | str) -> list[str]:
    """Those methods' texts that are `name`, or calls of it."""
    return [text for text in texts if name in (text, text.partition("(")[0])]


def in_band(method: Method, band: Band | None, shift: int = 1) -> Method:
    if band is None:
        return method
    require("band" in method.options, f"the method {method.name} takes no band")
    return method.with_options(band=tuple(hz / shift for hz in band))


def _each(examples: Query | Sequence[Query]) -> Sequence[Query]:
    return [examples] if isinstance(examples, str | os.PathLike | Clip | Hit) else examples
