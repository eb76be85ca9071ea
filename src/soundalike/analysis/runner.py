"""Work through recordings part by part on all cores, and gather each one's outcomes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from soundalike.analysis.parts import Part, plan
from soundalike.analysis.segments import ITEMS, Cutting
from soundalike.graph import Node
from soundalike.io.audio import Clip
from soundalike.io.stamps import Stamp
from soundalike.parallel import Progress, in_processes, one_thread

Key = TypeVar("Key")
Done = TypeVar("Done")


class _Task(NamedTuple):
    key: Any
    part: Part
    work: Callable[[Part], Any]


def by_recording(
    work_for: Callable[[Key], Callable[[Part], Done]],
    clips: Mapping[Key, Clip],
    nodes: Sequence[Node],
    jobs: int | None,
    progress: Progress,
    *,
    cutting: Cutting = ITEMS,
    crashed: Callable[[Part], Done] | None = None,
    reduce: Callable[[Done], Done] = lambda done: done,
    wanted: Callable[[Key, Part], bool] = lambda key, part: True,
) -> Iterator[tuple[Key, list[Done]]]:
    """Each clip's key with the outcomes of its `wanted` parts in order, as soon as it has them all.

    `work_for(key)` is sent to the workers, and `reduce` runs here as each outcome arrives.
    """
    sizes = {key: Stamp.of(clip.path).size for key, clip in clips.items()}
    due: dict[Key, int] = {}

    def tasks() -> Iterator[_Task]:
        plan_once = lru_cache(1)(plan)  # for all the stretches of a file
        for key, clip in clips.items():
            whole, count = plan_once(replace(clip, start=0, end=None), sizes[key], cutting)
            planned, count = replace(clip, seek_table=whole.seek_table), 1 if clip.start or clip.end else count
            parts = (Part(planned, nodes, cutting, number, count) for number in range(count))
            own = [_Task(key, part, work_for(key)) for part in parts if wanted(key, part)]
            due[key] = len(own)
            yield from own

    held: defaultdict[Key, dict[int, Done]] = defaultdict(dict)
    done, total = 0.0, sum(sizes.values())
    outcomes = in_processes(_run, tasks(), jobs, crashed=(lambda task: crashed(task.part)) if crashed else None)
    with one_thread(), closing(outcomes):
        for (key, part, _), outcome in outcomes:
            held[key][part.number] = reduce(outcome)
            done += sizes[key] / due[key]
            progress(min(done, total), total)
            if len(held[key]) == due[key]:
                yield key, [each for _, each in sorted(held.pop(key).items())]


def _run(task: _Task) -> Any:
    return task.work(task.part)
