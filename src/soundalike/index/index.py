"""The `Index` class: what a user does with a folder and its index."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, RLock

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require, unknown
from soundalike.graph import Node
from soundalike.index.database import Database
from soundalike.index.estimate import Estimate
from soundalike.index.exporting import export_hits
from soundalike.index.filters import Filter
from soundalike.index.folder import IndexedFolder
from soundalike.index.items import Item, computed_items, stored_items
from soundalike.index.labels import Labels
from soundalike.index.search import PER_FILE, Hit, Selection
from soundalike.index.update import Update, Updater
from soundalike.index.writer import Writer
from soundalike.io.audio import Clip
from soundalike.io.deployments import DEPLOYMENTS_FILE, read_deployments
from soundalike.io.folders import find_audio
from soundalike.parallel import Progress, no_progress, one_thread
from soundalike.similarity import DEFAULT_METHODS, Method, Space, as_method
from soundalike.similarity.analysis import WHOLE, Analysis, Cutting, analyse
from soundalike.similarity.collection import Collection


class Index(IndexedFolder):
    """The searchable signatures, and the labels, of a folder of recordings. Threads may share it.

    They are kept in `folder/.soundalike/`, or at `path`: a folder, or a file ending in .sqlite or .db.
    """

    def __init__(self, folder: str | os.PathLike[str], path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(folder, path)
        self.labels = Labels(self)
        self._fitting, self._revision = RLock(), -1
        self._collections: dict[str, Collection] = {}
        self._spaces: dict[tuple[str, int], tuple[Collection, Space]] = {}

    @property
    def methods(self) -> list[Method]:
        """The methods that the index is prepared for."""
        texts = self.store.methods() if self.exists else []
        try:
            return [as_method(text) for text in texts]
        except SoundalikeError as error:
            raise SoundalikeError(f"{error} (a method of the index; `index --drop NAME` removes it)") from None

    def update(
        self,
        methods: Method | str | Sequence[Method | str] = (),
        *,
        segment: float | None = None,
        channel: int | None = None,
        deployments: str | os.PathLike[str] | None = None,
        prune: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = no_progress,
        announce: Callable[[Estimate], None] | None = None,
        stop: Event | None = None,
    ) -> Update:
        """Analyse new and changed recordings, for `methods` and for those that the index already has.

        `segment`, `channel` and `deployments` are remembered. A long run first calls `announce`. Setting `stop`
        ends the run early, with its finished work kept. `prune` drops the analyses of files that have gone.
        """
        named = [as_method(each) for each in ([methods] if isinstance(methods, Method | str) else methods)]
        seconds = None if segment is None else Cutting(segment).seconds
        require((channel or 0) >= 0, "channels are counted from 1")
        table = Path(deployments or self.folder / DEPLOYMENTS_FILE)
        rows = read_deployments(table, self.folder) if deployments or table.is_file() else None
        files = find_audio(self.folder)
        with self._writer() as store:
            dropped = store.methods(dropped=True) if store.methods() else []
            named = named or [each for each in map(as_method, DEFAULT_METHODS) if repr(each) not in dropped]
            nodes = list(dict.fromkeys(each.signature for each in [*self.methods, *named]))
            store.configure(map(repr, named), seconds, channel, rows if deployments else None)
            run = Updater(store, str(self.folder.absolute()), nodes, jobs, scheduler, progress, stop)
            is_complete = run.run(files, announce, prune=prune)
        return Update(run.analysed, run.removed, list(self.recordings().values()), stopped=not is_complete)

    def drop(self, method: Method | str) -> None:
        """Delete a method's signatures and stop computing them. A bare name drops it with any options."""
        indexed = self.store.methods()
        texts = _named(indexed, method) or [repr(as_method(method))]
        if texts[0] not in indexed:
            raise unknown("indexed method", str(method), indexed)
        with self._writer() as store:
            store.drop_methods(texts)
            store.tidy({each.signature.key for each in self.methods}, prune=False)

    @contextmanager
    def _writer(self) -> Iterator[Writer]:
        with closing(Database(self.path, create=True)) as database, database.sole_updater():
            database.relax()
            yield Writer(database)

    def search(
        self,
        query: str | os.PathLike[str] | Clip,
        *,
        method: Method | str | None = None,
        k: int | None = None,
        start: float | None = None,
        end: float | None = None,
        channel: int | None = None,
        include_self: bool = False,
        per_file: int = PER_FILE,
        within: float | None = None,
        where: Filter | None = None,
    ) -> list[Hit]:
        """The `k` segments (10 by default) most like a file, or its span from `start` to `end`, best first.

        With `within`, every segment up to that distance is a hit, neighbours included.
        """
        chosen, select = self.prepared(method), Selection(k, per_file, within)
        clip = self.locate(query if isinstance(query, Clip) else Clip(query, start or 0.0, end, channel))
        signatures, shift = self.signatures(clip, chosen)
        if shift not in self.collection(chosen).shifts:
            return []
        collection, space = self.space(chosen, shift)
        distances = space.search(signatures)
        allowed = self.allowed(collection, where, without=None if include_self else self.name_of(clip.path))
        return self.hits(collection, distances, select(collection, distances, allowed))

    def prepared(self, method: Method | str | None = None) -> Method:
        """The method to search with. A bare name also finds one that was indexed with other options."""
        # Only the method that is wanted is built, as another's model or extra may be missing.
        indexed = self.store.methods()
        namesakes = _named(indexed, method or DEFAULT_METHODS[0]) or (indexed[:1] if method is None else [])
        if len(namesakes) > 1:
            with suppress(SoundalikeError):
                if repr(usual := as_method(method or DEFAULT_METHODS[0])) in namesakes:
                    return usual
        wanted = as_method(namesakes[0] if namesakes else method or DEFAULT_METHODS[0])
        is_indexed = namesakes or repr(wanted) in indexed or self.store.has(wanted.signature)
        require(
            is_indexed,
            f"{self.folder}: not indexed for {method or wanted.name}; run `soundalike index` with that --method",
        )
        return wanted

    def signatures(self, clip: Clip, method: Method) -> tuple[Array, int]:
        """A query's signatures, one or one for each segment if it is long, and the band shift that they share."""
        with one_thread():
            analysis = analyse(clip, [method.signature], Cutting(self.store.settings().segment_seconds, WHOLE))
        require(len(analysis.spans), f"{clip.path}: {analysis.problem}")
        shift = analysis.main_shift
        return analysis.signatures[method.signature.key][analysis.shifts == shift], shift

    def collection(self, method: Method) -> Collection:
        """All indexed segments, kept until the index changes."""
        with self._fitting:
            if (revision := self.store.settings().revision) != self._revision:
                self._revision, self._collections, self._spaces = revision, {}, {}
            if (key := method.signature.key) not in self._collections:
                analyses = self.store.analyses([method.signature])
                is_usable = any(len(each.spans) for each in analyses.values())
                require(is_usable, f"{self.folder}: no usable audio is indexed for {method.name} yet")
                self._collections[key] = Collection.of(analyses, method.signature)
            return self._collections[key]

    def space(self, method: Method, shift: int = 1) -> tuple[Collection, Space]:
        """The indexed segments of one band shift and the method's distance over them, kept until the index changes."""
        with self._fitting:
            whole = self.collection(method)
            if (key := (repr(method), shift)) not in self._spaces:
                band = whole.band(shift)
                require(len(band.spans), f"{self.folder}: holds no {'audible sound' if shift == 1 else 'ultrasound'}")
                self._spaces[key] = band, method.space(band.signatures, band.recordings)
            return self._spaces[key]

    def allowed(self, collection: Collection, where: Filter | None, without: str | None = None) -> Array:
        """Which segments pass a filter and lie outside the file `without`."""
        allowed = np.ones(len(collection.spans), bool)
        if where:
            allowed = where.allows(collection, self.recordings(), self.labels.known)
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

    def export(self, hits: Sequence[Hit], path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
        """Write hits as "csv", "raven", "audacity" or "clips", and return the files written."""
        return export_hits(self, hits, path, format)

    def analyses(
        self,
        items: Sequence[Item],
        nodes: Sequence[Node],
        jobs: int | None = None,
        progress: Progress = no_progress,
        channel: int | None = None,
    ) -> dict[Item, Analysis]:
        """Each file or `Clip` as an item to compare: from the index where it has them, else computed and not stored."""
        nodes = list(dict.fromkeys(nodes))
        clips = {item: item if isinstance(item, Clip) else Clip(str(item)) for item in items}
        clips = {item: replace(clip, channel=clip.channel or channel) for item, clip in clips.items()}
        found = stored_items(self.store, self.folder, list(clips.values()), nodes) if self.exists else {}
        found |= computed_items(
            self.folder, [clip for clip in clips.values() if clip not in found], nodes, jobs, progress
        )
        return {item: found[clip] for item, clip in clips.items()}

    def close(self) -> None:
        super().close()
        self._revision, self._collections, self._spaces = -1, {}, {}


def _named(texts: Sequence[str], name: Method | str) -> list[str]:
    """Those methods' texts that are `name`, or calls of it."""
    return [text for text in texts if name in (text, text.partition("(")[0])]
