"""Which audio a detector's tests hold out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from soundalike.arrays import Array
from soundalike.evaluation.splits import WITHIN_RECORDINGS, given_splits, numbered
from soundalike.recognition.labelled import source_groups
from soundalike.regions import Label, Region

Stretches: TypeAlias = dict[str, Region]
"""One region in each of some files."""

WIDESPREAD = 0.8
"""Whole groups are held out if this share of the labels is of classes that several groups have."""


class Round(NamedTuple):
    left_out: Stretches
    tested: Stretches


class Validation(NamedTuple):
    description: str
    rounds: list[Round]
    never_learnt: Stretches
    """What even the model that is kept leaves out."""
    notices: list[str]


def plan_validation(labels: Sequence[Label], seconds: Mapping[str, float], folds: int) -> Validation:
    """The splits that the labels give; else folds of whole groups; else stretches of each recording."""

    def files_of(chosen: Array) -> Stretches:
        return {label.file: Region(label.file, None, None) for label in compress(labels, chosen)}

    groups = numbered(source_groups(labels))
    if given := given_splits(labels, groups):
        rounds = [Round(files_of(~train), files_of(test)) for train, test in given.pairs]
        return Validation(given.description, rounds, files_of(~given.final), given.notices)
    names = [label.label for label in labels]
    groups_with = Counter(name for name, _ in set(zip(names, groups, strict=True)))
    if sum(groups_with[name] > 1 for name in names) >= WIDESPREAD * len(names):
        rarest_first = sorted(range(len(names)), key=lambda at: (groups_with[names[at]], names[at]))
        order = list(dict.fromkeys(groups[rarest_first]))
        tests = [files_of(np.isin(groups, order[fold::folds])) for fold in range(min(folds, len(order)))]
        return Validation(f"{len(tests)} folds of whole groups", [Round(test, test) for test in tests], {}, [])
    rounds = []
    for fold in range(folds):
        test = {file: Region(file, fold * end / folds, (fold + 1) * end / folds) for file, end in seconds.items()}
        rounds.append(Round(test, test))
    return Validation(f"{folds} stretches of each recording", rounds, {}, [WITHIN_RECORDINGS])
