"""Recordings, or stretches of them, analysed as items to compare or classify. Nothing is stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from soundalike.graph import Node
from soundalike.index.files import Stamp
from soundalike.index.parts import Part, failed, plan, run_part
from soundalike.index.store import Store
from soundalike.io.audio import Clip
from soundalike.parallel import Progress, in_processes
from soundalike.similarity.analysis import ITEMS, Analysis, Cutting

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
    located = {replace(clip, path=str(folder.absolute() / clip.path)): clip for clip in clips}
    sizes = {clip: Stamp.of(clip.path).size for clip in located}
    total, done = sum(sizes.values()), 0.0

    def parts() -> Iterator[Part]:
        plan_once = lru_cache(1)(plan)  # for all the spans of a file
        for clip, size in sizes.items():
            whole, count = plan_once(Clip(clip.path), size, ITEMS)
            planned, count = replace(clip, seek_table=whole.seek_table), 1 if clip.start or clip.end else count
            yield from (Part(planned, nodes, ITEMS, number, count) for number in range(count))

    found: defaultdict[Clip, dict[int, Analysis]] = defaultdict(dict)
    with closing(in_processes(run_part, parts(), jobs, crashed=failed)) as outcomes:
        for part, outcome in outcomes:
            found[part.clip][part.number] = outcome.analysis
            done += sizes[part.clip] / part.total
            progress(min(done, total), total)
    return {located[clip]: Analysis.joined([each[at] for at in sorted(each)]) for clip, each in found.items()}
