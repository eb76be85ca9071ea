"""Recordings, or stretches of them, analysed as items to compare or classify. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from soundalike.analysis.parts import failed, run_part
from soundalike.analysis.runner import by_recording
from soundalike.analysis.segments import ITEMS, Analysis, Cutting
from soundalike.graph import Node
from soundalike.index.store.reader import Store
from soundalike.io.audio import Clip
from soundalike.io.stamps import Stamp
from soundalike.parallel import Progress

Item = TypeVar("Item", bound=str | Clip)
"""A file, or a `Clip` of one, by its path in the folder."""


def stored_items(store: Store, folder: Path, clips: Sequence[Clip], nodes: Sequence[Node]) -> dict[Clip, Analysis]:
    """Those whole, unchanged files that the index has analysed just as `computed_items` would."""
    settings, known = store.settings(), store.files()
    usable = {
        file: clip
        for clip in clips
        if (clip.start, clip.end, clip.channel or 0) == (0, None, settings.channel)
        and (file := str(clip.path)) in known
        and known[file].stamp.looks_like(Stamp.of(folder / file))
    }
    cutting = Cutting(settings.segment_seconds)
    stored = store.analyses(nodes, usable)
    return {usable[file]: each for file, each in stored.items() if cutting.agrees_with(ITEMS, each.seconds)}


def computed_items(
    folder: Path, clips: Sequence[Clip], nodes: Sequence[Node], jobs: int | None, progress: Progress
) -> dict[Clip, Analysis]:
    located = {clip: replace(clip, path=str(folder.absolute() / clip.path)) for clip in clips}
    found = by_recording(lambda _: run_part, located, nodes, jobs, progress, crashed=failed)
    return {clip: Analysis.joined([each.analysis for each in outcomes]) for clip, outcomes in found}
