"""Sort a survey's segments into named groups: by cluster, label, folder, site or hour of the day."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, unknown
from soundalike.index import Index
from soundalike.index.filters import labelled
from soundalike.regions import Label
from soundalike.workflows.activity import local_hours
from soundalike.workflows.survey import Survey

GROUPINGS = ("cluster", "label", "folder", "site", "hour")


@dataclass(frozen=True)
class Groups:
    names: list[str]
    values: Array
    """Each segment's position in `names`, or -1 if it is in no group."""


def known_labels(index: Index) -> list[Label]:
    """The index's labels, or else the folder's own, or else none."""
    try:
        return index.labels.known()
    except SoundalikeError:
        return []


def group(index: Index, survey: Survey, by: str) -> Groups:
    """The groups of one of `GROUPINGS`. A segment with several labels counts for the rarest."""
    collection = survey.collection
    if by == "cluster":
        return Groups([f"Cluster {number}" for number in survey.membership[survey.typical]], survey.membership - 1)
    if by == "hour":
        hours = local_hours(index, collection)
        return Groups([f"{hour:02d}:00" for hour in range(24)], np.where(hours < 0, -1, hours % 24))
    if by == "folder":
        shared = posixpath.commonpath([posixpath.dirname(file) for file in collection.files])
        below = [posixpath.dirname(file)[len(shared) :].lstrip("/") for file in collection.files]
        return _of_files([each.partition("/")[0] or shared for each in below], collection.recordings)
    if by == "site":
        known = index.recordings()
        sites = [known[file].site if file in known else None for file in collection.files]
        return _of_files(sites, collection.recordings)
    if by != "label":
        raise unknown("grouping", by, GROUPINGS)
    by_name = defaultdict(list)
    for label in known_labels(index):
        by_name[label.label].append(label)
    names, values = sorted(filter(None, by_name)), np.full(len(collection.spans), -1)
    for position, name in sorted(enumerate(names), key=lambda pair: -len(by_name[pair[1]])):
        values[labelled(collection, by_name[name])] = position
    return Groups(names, values)


def _of_files(each_file: Sequence[str | None], recordings: Array) -> Groups:
    names = sorted(set(filter(None, each_file)))
    positions: dict[str | None, int] = {name: position for position, name in enumerate(names)}
    return Groups(names, np.array([positions.get(name, -1) for name in each_file])[recordings])
