"""Labelled files or spans as examples, and the classifier that they train."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Self

import numpy as np

from soundalike.analysis.segments import Analysis
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.evaluation.classification import ClassificationScores, classification_scores
from soundalike.evaluation.splits import WITHIN_RECORDINGS, Splits, given_splits, grouped_folds, numbered
from soundalike.features.signatures import SCENE_LAYOUT
from soundalike.graph import Node
from soundalike.learn.solvers.kernel_ridge import FUSIONS, KernelMachine
from soundalike.recognition.classifier.model import Classifier, Head, items_of
from soundalike.recognition.labelled import overlap_groups, place_of, source_groups
from soundalike.regions import Label

CLASS_LIMIT = 1000

SCENE_RATE = 16000
"""The lowest sample rate that holds the whole band of `scene_vector`."""


@dataclass(frozen=True)
class Learning:
    """The features to learn from, and how to join them."""

    nodes: list[Node]
    fusion: str = FUSIONS[0]
    rate: int = 0
    """The sample rate that the default features, which start with `scene_vector`, need. 0 for any others."""

    def ways(self, expansion: int) -> list["Learning"]:
        """This way of learning, and then those that serve ever lower sample rates."""
        if not self.rate:
            return [self]
        narrow = replace(self, nodes=self.nodes[:1])
        if expansion != 1:
            return [replace(narrow, rate=0)]
        return [self, *(replace(narrow, rate=rate) for rate in (SCENE_RATE, 1) if rate < self.rate)]

    def columns(self) -> tuple[Array, Array, Array]:
        """The columns that a classifier may see, with the view and the block of each."""
        named = [(node, column) for node in self.nodes for column in node.columns]
        views = np.concatenate([_views(node) for node in self.nodes])
        # Any feature may be learned from, so a block is simply the columns whose names differ only in a number.
        blocks = np.array([re.sub(r"[\d.]+", "", column) for _, column in named])
        # The cutoff tells of the recorder, which would be a short cut to the label.
        is_kept = np.array([column != "cutoff" or node.name == "cutoff" for node, column in named])
        if 0 < self.rate < SCENE_RATE:
            is_kept[: SCENE_LAYOUT.width] = SCENE_LAYOUT.survives_cutoff
        kept = np.flatnonzero(is_kept)
        return kept, views[kept], blocks[kept]


def _views(node: Node) -> Array:
    """The view of each of a feature's columns. A scene's texture and its events are two."""
    name = node.call.brief if node.call else node.name
    if node.name != "scene_vector":
        return np.full(len(node.columns), name)
    is_of_events = np.append(SCENE_LAYOUT.is_of_events, False)
    return np.where(is_of_events, name.replace("scene", "event", 1), name.replace("scene", "texture", 1))


@dataclass(frozen=True)
class Examples:
    """Labels with the features of their segments: one, or several if the label is of a long stretch."""

    labels: list[Label]
    items: Array
    """(segments, frames, columns)."""
    owners: Array
    """Each segment's position among the labels."""
    expansions: Array

    @classmethod
    def of(cls, analysed: Sequence[tuple[Label, Analysis]], nodes: Sequence[Node]) -> Self:
        """Those that are usable, in order of place. A label is of the sound in its band, or else the main one."""
        usable = sorted((pair for pair in analysed if len(pair[1].spans)), key=lambda pair: place_of(pair[0]))
        require(usable, "none of the labelled audio is usable")
        names = sorted({label.label for label, _ in usable})
        require(len(names) > 1, f"every usable example is labelled {names[0]!r}; training needs two classes or more")
        require(len(names) <= CLASS_LIMIT, f"there are {len(names):,} classes, and the limit is {CLASS_LIMIT:,}")
        labels = [label for label, _ in usable]
        expansions = [each.expansion_in(label.band if label.has_band else None) for label, each in usable]
        items = [
            items_of(each, nodes)[each.expansions == expansion]
            for (_, each), expansion in zip(usable, expansions, strict=True)
        ]
        owners = np.repeat(np.arange(len(usable)), [len(each) for each in items])
        return cls(labels, np.concatenate(items), owners, np.array(expansions)[owners])

    def splits(self, folds: int) -> tuple[Splits, Array]:
        """How to test, and the groups that are kept whole in doing so."""
        names = [label.label for label in self.labels]
        groups = self._with_copies(source_groups(self.labels))
        if given := given_splits(self.labels, groups):
            return given, groups
        splits = grouped_folds(names, groups, folds)
        if splits.pairs:
            return splits, groups
        stretches = self._with_copies(overlap_groups(self.labels))
        within = grouped_folds(names, stretches, folds)
        if not within.pairs:
            return splits, groups
        return replace(within, notices=[WITHIN_RECORDINGS, *within.notices]), stretches

    def _with_copies(self, groups: Sequence[Hashable]) -> Array:
        """Group numbers, with groups joined wherever they hold the very same audio."""
        numbers = numbered(groups)
        seen: dict[bytes, int] = {}
        for owner, item in zip(self.owners, self.items, strict=True):
            twin = seen.setdefault(sha256(item.tobytes()).digest(), owner)
            if numbers[twin] != numbers[owner]:
                numbers[numbers == numbers[owner]] = numbers[twin]
        return numbers

    def fit(self, learning: Learning, chosen: Array, groups: Array, *, fallback: bool = True) -> Classifier:
        """A classifier of the `chosen` labels. With a `fallback`, it also serves recordings of a lower rate."""
        classes = sorted({label.label for label, is_chosen in zip(self.labels, chosen, strict=True) if is_chosen})
        position = {name: at for at, name in enumerate(classes)}
        truth = np.array([position.get(label.label, -1) for label in self.labels])[self.owners]
        heads = []
        for expansion in np.unique(self.expansions[chosen[self.owners]]).tolist():
            own = chosen[self.owners] & (self.expansions == expansion)
            for way in learning.ways(expansion)[: None if fallback else 1]:
                heads.append(_head(way, expansion, self.items[own], truth[own], groups[self.owners[own]], len(classes)))
        return Classifier(classes, learning.nodes, heads)

    def test(self, learning: Learning, splits: Splits, groups: Array) -> ClassificationScores | None:
        """Scores of the held-out labels, pooled over the rounds. A label's segments share one vote."""
        truth = []
        predicted = []
        confidence = []
        for train, test in splits.pairs:
            model = self.fit(learning, train, groups, fallback=False)
            tested = test[self.owners]
            found = model.probabilities(self.items[tested], self.expansions[tested], learning.rate)
            owners, firsts, counts = np.unique(self.owners[tested], return_index=True, return_counts=True)
            for owner, row in zip(owners, np.add.reduceat(found, firsts) / counts[:, None], strict=True):
                truth.append(self.labels[owner].label)
                predicted.append(model.classes[row.argmax()] if row.any() else None)
                confidence.append(row.max())
        return classification_scores(truth, predicted, confidence) if truth else None


def _head(learning: Learning, expansion: int, items: Array, truth: Array, groups: Array, class_count: int) -> Head:
    from soundalike.learn.kernel_classifier import KernelClassifier

    if len(set(truth)) == 1:
        return _only_choice(expansion, int(truth[0]), len(set(groups)), class_count)
    columns, views, blocks = learning.columns()
    classifier = KernelClassifier(views=views, blocks=blocks, fusion=learning.fusion)
    classifier.fit(items.take(columns, axis=2), truth, groups)
    return Head(expansion, learning.rate, classifier.classes_, columns, classifier.machine_)


def _only_choice(expansion: int, choice: int, seen: int, class_count: int) -> Head:
    """For a time expansion at which one class was seen: that class, as likely as the rule of succession makes it."""
    votes = np.zeros((1, 1, class_count))
    votes[..., choice] = np.log((seen + 1) * max(1, class_count - 1))
    one = np.ones((1, 1), np.float32)
    zero = np.zeros((1, 1), np.float32)
    # A column of endless spread is 0 for every row, so every row matches the one anchor exactly.
    constant = KernelMachine(zero[0], 1e30 * one[0], one, zero, one, votes)
    return Head(expansion, 0, np.arange(class_count), np.zeros(1, int), constant)
