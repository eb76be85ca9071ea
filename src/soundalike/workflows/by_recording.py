"""Work through recordings part by part on all cores, and gather each one's outcomes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

from soundalike.graph import Node
from soundalike.index.files import Stamp
from soundalike.index.parts import Part, plan
from soundalike.io.audio import Clip
from soundalike.parallel import Progress, in_processes, one_thread
from soundalike.similarity.analysis import ITEMS, Cutting

Done = TypeVar("Done")


class _Task(NamedTuple):
    file: str
    part: Part
    work: Callable[[Part], Any]


def by_recording(
    work_for: Callable[[str], Callable[[Part], Done]],
    clips: Mapping[str, Clip],
    nodes: Sequence[Node],
    jobs: int | None,
    progress: Progress,
    *,
    cutting: Cutting = ITEMS,
    crashed: Callable[[Part], Done] | None = None,
    reduce: Callable[[Done], Done] = lambda done: done,
    wanted: Callable[[str, Part], bool] = lambda file, part: True,
) -> Iterator[tuple[str, list[Done]]]:
    """Each recording with the outcomes of its `wanted` parts in order, as soon as it has them all.

    `work_for(file)` is sent to the workers, and `reduce` runs here as each outcome arrives.
    """
    sizes = {file: Stamp.of(clip.path).size for file, clip in clips.items()}
    due: dict[str, int] = {}

    def tasks() -> Iterator[_Task]:
        for file, clip in clips.items():
            planned, count = plan(clip, sizes[file], cutting)
            parts = (Part(planned, nodes, cutting, number, count) for number in range(count))
            own = [_Task(file, part, work_for(file)) for part in parts if wanted(file, part)]
            due[file] = len(own)
            yield from own

    held: defaultdict[str, dict[int, Done]] = defaultdict(dict)
    done, total = 0.0, sum(sizes.values())
    outcomes = in_processes(_run, tasks(), jobs, crashed=(lambda task: crashed(task.part)) if crashed else None)
    with one_thread(), closing(outcomes):
        for (file, part, _), outcome in outcomes:
            held[file][part.number] = reduce(outcome)
            done += sizes[file] / due[file]
            progress(min(done, total), total)
            if len(held[file]) == due[file]:
                yield file, [each for _, each in sorted(held.pop(file).items())]


def _run(task: _Task) -> Any:
    return task.work(task.part)
