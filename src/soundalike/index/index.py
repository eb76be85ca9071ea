"""The `Index` class: what a user does with a folder and its index."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

from soundalike.analysis.segments import Analysis, Cutting
from soundalike.errors import SoundalikeError, require, unknown
from soundalike.features.listening_band import Band
from soundalike.graph import Node
from soundalike.graph.batching import check_device, on_device
from soundalike.index import sketches
from soundalike.index.estimate import Estimate
from soundalike.index.exporting import export_hits
from soundalike.index.hits import Hit
from soundalike.index.items import Item, computed_items, stored_items
from soundalike.index.searching import SearchableFolder, in_band, methods_named
from soundalike.index.store.database import Database
from soundalike.index.store.writer import Writer
from soundalike.index.update import Update, Updater
from soundalike.io.audio import Clip
from soundalike.io.deployments import DEPLOYMENTS_FILE, read_deployments
from soundalike.io.folders import find_audio
from soundalike.parallel import Progress, no_progress
from soundalike.similarity import DEFAULT_METHODS, Method, as_method


class Index(SearchableFolder):
    """The searchable signatures, and the labels, of a folder of recordings. Threads may share it.

    They are kept in `folder/.soundalike/`, or at `path`: a folder, or a file ending in .sqlite or .db.
    """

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
        band: Band | None = None,
        segment: float | None = None,
        channel: int | None = None,
        deployments: str | os.PathLike[str] | None = None,
        prune: bool = False,
        jobs: int | None = None,
        scheduler: str | None = None,
        device: str | None = None,
        progress: Progress = no_progress,
        announce: Callable[[Estimate], None] | None = None,
        stop: Event | None = None,
    ) -> Update:
        """Analyse new and changed recordings, for `methods` and for those that the index already has.

        `band` is given to the methods named, or to the default ones.
        `segment`, `channel` and `deployments` are remembered. A long run first calls `announce`. Setting `stop`
        ends the run early, with its finished work kept. `prune` drops the analyses of files that have gone.
        `device` names a PyTorch device for the factorisations of `nmf`.
        """
        named = [as_method(each) for each in ([methods] if isinstance(methods, Method | str) else methods)]
        if band:
            named = [in_band(each, band) for each in named or map(as_method, DEFAULT_METHODS)]
        seconds = None if segment is None else Cutting(segment).seconds
        require((channel or 0) >= 0, "channels are counted from 1")
        check_device(device, scheduler)
        table = Path(deployments or self.folder / DEPLOYMENTS_FILE)
        rows = read_deployments(table, self.folder) if deployments or table.is_file() else None
        files = find_audio(self.folder)
        with self._writer() as store:
            dropped = store.methods(dropped=True) if store.methods() else []
            named = named or [each for each in map(as_method, DEFAULT_METHODS) if repr(each) not in dropped]
            nodes = on_device(dict.fromkeys(each.signature for each in [*self.methods, *named]), device, scheduler)
            store.configure(map(repr, named), seconds, channel, rows if deployments else None)
            run = Updater(store, str(self.folder.absolute()), nodes, jobs, scheduler, progress, stop)
            is_complete = run.run(files, announce, prune=prune)
            for method in self.methods if is_complete else ():
                sketches.refresh(store.database, method)
        return Update(run.analysed, run.removed, list(self.recordings().values()), stopped=not is_complete)

    def drop(self, method: Method | str) -> None:
        """Delete a method's signatures and stop computing them. A bare name drops it with any options."""
        indexed = self.store.methods()
        texts = methods_named(indexed, method) or [repr(as_method(method))]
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
