"""Which examples to train on and which to test on, so that no group is on both sides."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.io.label_tables import SPLITS, TEST_SPLITS, VALIDATION_SPLITS
from soundalike.regions import Label
from soundalike.wording import counted

FOLDS = 5

WITHIN_RECORDINGS = (
    "Too few recordings share a label, so stretches of one were tested on each other, which scores high."
)


@dataclass(frozen=True)
class Splits:
    description: str
    """Such as "5 given folds"."""
    pairs: list[tuple[Array, Array]]
    """For each round, which examples train and which are tested."""
    final: Array
    """Which examples the model that is kept learns from."""
    notices: list[str] = field(default_factory=list)


def numbered(values: Iterable[Hashable]) -> Array:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], int)


def given_splits(labels: Sequence[Label], groups: Array) -> Splits | None:
    """The train and test sets that the labels name, or else their folds."""
    named = {label.split for label in labels}
    tested = TEST_SPLITS if named & TEST_SPLITS else VALIDATION_SPLITS
    if named & tested:
        other = min(filter(None, named - SPLITS), default=None)
        require(not other, f"the split {other!r} is none of train, validation and test")
        test = np.array([label.split in tested for label in labels])
        (pair,), notices = _kept_apart([test], groups)
        return Splits("the given test set", [pair], pair[0], notices)
    folds = {label.fold for label in labels}
    if len(folds - {None}) < 2:
        return None
    for label in labels:
        require(label.fold is not None, f"{label.file} has no fold, though others have")
    tests = [np.array([label.fold == fold for label in labels]) for fold in sorted(folds, key=str)]
    pairs, notices = _kept_apart(tests, groups)
    return Splits(f"{len(folds)} given folds", pairs, np.ones(len(labels), bool), notices)


def _kept_apart(tests: list[Array], groups: Array) -> tuple[list[tuple[Array, Array]], list[str]]:
    pairs = [(~np.isin(groups, groups[test]), test) for test in tests]
    require(all(train.any() for train, _ in pairs), "every group is in the test set, so nothing is left to train on")
    count = len({group for train, test in pairs for group in groups[~train & ~test]})
    notice = f"The given split cuts through {counted(count, 'group')}. None was trained on while a part was tested."
    return pairs, [notice] if count else []


def grouped_folds(names: Sequence[str], groups: Array, folds: int = FOLDS) -> Splits:
    """Up to `folds` folds of whole groups, with the classes spread evenly. A class with one group is not tested."""
    from sklearn.model_selection import StratifiedGroupKFold

    truth, everything = numbered(names), np.ones(len(names), bool)
    spread = np.bincount(np.unique([truth, groups], axis=1)[0])
    testable = np.flatnonzero(spread[truth] > 1)
    if (spread > 1).sum() < 2:
        return Splits("", [], everything, ["Not tested: that needs two classes with examples in two groups each."])
    lone = sorted({name for name, count in zip(names, spread[truth], strict=True) if count == 1})
    notices = [f"Learnt but not tested, as each has one example or one group: {', '.join(lone)}."] if lone else []
    splitter, pairs = StratifiedGroupKFold(min(folds, spread.max()), shuffle=True, random_state=0), []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        for _, chosen in splitter.split(testable, truth[testable], groups[testable]):
            test = np.isin(np.arange(len(names)), testable[chosen])
            pairs += [(~np.isin(groups, groups[test]), test)] if test.any() else []
    return Splits(f"{len(pairs)} folds of whole groups", pairs, everything, notices)
