"""Work through recordings part by part, on all cores or on a cluster."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Event
from typing import Any, Generic, NamedTuple, TypeVar

from soundalike.analysis.parts import PART, Outcome, Part, Value, Work, failure, measure, parts_of, run_part
from soundalike.io.audio import Clip
from soundalike.io.stamps import Stamp
from soundalike.parallel import Progress, in_processes, no_progress, one_thread

Key = TypeVar("Key")


@dataclass(frozen=True)
class Workers:
    """Where work runs, and who watches it."""

    jobs: int | None = None
    progress: Progress = no_progress
    scheduler: str | None = None
    stop: Event | None = None


@dataclass(eq=False)
class Workload(Generic[Key, Value]):
    """One recording's parts that are still to do, and the work for each."""

    key: Key
    due: dict[Part, Work[Value]]
    size: float
    """The bytes that they count for in the progress."""


class _Task(NamedTuple):
    workload: int
    part: Part
    work: Work[Any]


def run_workloads(
    workloads: Iterable[Workload[Key, Value]], total_size: float, workers: Workers
) -> Generator[tuple[Workload[Key, Value], Part, Outcome[Value]], None, None]:
    """Each part's outcome as it arrives. A workload is complete when nothing is left in its `due`.

    Parts after the end of a recording, or after a failure that may pass, are dropped. Some may have arrived already.
    """
    under_way: dict[int, Workload[Key, Value]] = {}
    done = 0.0

    def tasks() -> Iterator[_Task]:
        nonlocal done
        for number, workload in enumerate(workloads):
            if workload.due:
                under_way[number] = workload
            else:
                done += workload.size
                workers.progress(min(done, total_size), total_size)
            for part in list(workload.due):
                if part in workload.due:
                    yield _Task(number, part, workload.due[part])

    outcomes = in_processes(
        _run, tasks(), workers.jobs, scheduler=workers.scheduler, stop=workers.stop, crashed=_crashed
    )
    with closing(outcomes):
        for task, outcome in outcomes:
            workload = under_way.get(task.workload)
            if workload is None or task.part not in workload.due:
                continue
            done += _settle(workload, task.part, outcome)
            if not workload.due:
                del under_way[task.workload]
            yield workload, task.part, outcome
            workers.progress(min(done, total_size), total_size)


def _settle(workload: Workload[Key, Value], part: Part, outcome: Outcome[Value]) -> float:
    """Take out of a workload what an outcome has made needless, and return its size."""
    size_of_each = workload.size / len(workload.due)
    if outcome.may_pass:
        settled = list(workload.due)
    elif outcome.is_last:
        settled = [each for each in workload.due if each.number >= part.number]
    else:
        settled = [part]
    for each in settled:
        del workload.due[each]
    workload.size -= size_of_each * len(settled)
    return size_of_each * len(settled)


def _run(task: _Task) -> Outcome[Any]:
    return run_part(task.work, task.part)


def _crashed(_: _Task) -> Outcome[Any]:
    return failure("its worker kept dying, perhaps for lack of memory")


def by_recording(
    clips: Mapping[Key, Clip],
    work_for: Callable[[Key, Part], Work[Value] | None],
    workers: Workers,
    part_seconds: Callable[[float], float] = lambda _: PART,
    reduce: Callable[[Value], Value] = lambda value: value,
) -> Iterator[tuple[Key, Outcome[Value]]]:
    """Each clip's key and the joined outcomes of its parts, as soon as it has them all.

    A part for which `work_for` gives None is passed over. `part_seconds` is given the length of the recording.
    `reduce` runs in this process, on each value as it arrives.
    """
    sizes = {key: Stamp.of(clip.path).size for key, clip in clips.items()}
    measure_once = lru_cache(1)(measure)  # for all the stretches of a file

    def workload(key: Key) -> Workload[Key, Value]:
        clip = clips[key]
        whole, seconds = measure_once(replace(clip, start=0, end=None), sizes[key])
        is_stretch = clip.start or clip.end
        parts = parts_of(
            replace(clip, seek_table=whole.seek_table), 0 if is_stretch else seconds, part_seconds(seconds)
        )
        due = {part: work for part in parts if (work := work_for(key, part))}
        return Workload(key, due, sizes[key])

    arrived: defaultdict[Key, dict[int, Outcome[Value]]] = defaultdict(dict)
    with one_thread(), closing(run_workloads(map(workload, clips), sum(sizes.values()), workers)) as outcomes:
        for each, part, outcome in outcomes:
            arrived[each.key][part.number] = replace(outcome, values=list(map(reduce, outcome.values)))
            if not each.due:
                yield each.key, _up_to_the_end(arrived.pop(each.key))


def _up_to_the_end(parts: dict[int, Outcome[Value]]) -> Outcome[Value]:
    ends = [number for number, outcome in parts.items() if outcome.is_last]
    last = min(ends, default=max(parts))
    return Outcome.joined([parts[number] for number in sorted(parts) if number <= last])
