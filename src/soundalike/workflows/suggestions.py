"""Train on the labels in an index, and suggest a label for each of its segments from the stored signatures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from soundalike.analysis.segments import Analysis
from soundalike.arrays import Array
from soundalike.errors import require, unknown
from soundalike.evaluation.classification import ClassificationScores
from soundalike.evaluation.splits import FOLDS
from soundalike.graph import Node
from soundalike.index import Index
from soundalike.index.filters import by_file
from soundalike.parallel import Progress, no_progress
from soundalike.recognition.examples import Learning
from soundalike.recognition.labelled import clip_of
from soundalike.recognition.model import Classifier
from soundalike.recognition.predictions import Prediction
from soundalike.recognition.training import Training, train_classifier
from soundalike.regions import Label
from soundalike.similarity import Method
from soundalike.similarity.collection import Collection

SAME_TIME = 0.01
"""A label whose ends are within this many seconds of a segment's is a label of that segment."""


@dataclass(frozen=True)
class Suggestions:
    """A label for each segment of `collection`."""

    collection: Collection
    classes: list[str]
    choices: Array
    """Positions in `classes`, or -1 where no example shares the segment's band shift."""
    probabilities: Array
    is_labelled: Array
    """Whether the segment has a label already."""

    def least_certain(self, k: int = 20) -> list[Prediction]:
        """The unlabelled segments from whose labels the classifier would learn most."""
        return self._first(self.probabilities, self.choices >= 0, k)

    def most_certain(self, k: int = 20, label: str | None = None) -> list[Prediction]:
        """The unlabelled segments that are likeliest to be right, of all labels or of one."""
        if label is not None and label not in self.classes:
            raise unknown("label", label, self.classes)
        wanted = self.choices >= 0 if label is None else self.choices == self.classes.index(label)
        return self._first(-self.probabilities, wanted, k)

    def predictions(self, segments: Iterable[int]) -> list[Prediction]:
        """The suggestions for those of some segments that have one."""
        found, whole = [], self.collection
        for at in segments:
            if self.choices[at] >= 0:
                file, (start, end) = whole.files[whole.recordings[at]], whole.spans[at].tolist()
                found.append(Prediction(file, start, end, self.classes[self.choices[at]], self.probabilities.item(at)))
        return found

    def _first(self, order: Array, wanted: Array, k: int) -> list[Prediction]:
        candidates = np.flatnonzero(wanted & ~self.is_labelled)
        return self.predictions(candidates[np.argsort(order[candidates], kind="stable")[: max(0, k)]])


def train_on_index(
    index: Index, *, method: Method | str | None = None, jobs: int | None = None, progress: Progress = no_progress
) -> Training[Classifier, ClassificationScores]:
    """A classifier of the index's labels, on the signatures of `method`. Unlabelled audio is simply unknown."""
    labels = [label for label in index.labels.all() if label.label]
    require(len({label.label for label in labels}) > 1, "label examples of at least two classes first")
    chosen = index.prepared(method)
    node = chosen.signature
    require(node.clock.rows == 1, f"a classifier needs one vector for each segment, which {chosen.name} does not give")
    found = _stored(index.collection(chosen), labels, node)
    lacking, channel = [label for label in labels if label not in found], index.store.settings().channel
    computed = index.analyses([clip_of(label) for label in lacking], [node], jobs, progress, channel or None)
    found |= {label: computed[clip_of(label)] for label in lacking}
    # New labels have no fold, and every label should teach.
    analysed = [(replace(label, fold=None, split=None), found[label]) for label in labels]
    return train_classifier(analysed, Learning([node]), FOLDS)


def suggest(index: Index, model: Classifier) -> Suggestions:
    """What a model from `train_on_index` makes of every indexed segment. It reads no audio."""
    methods = [each for each in index.methods if [each.signature] == model.nodes]
    require(methods, f"{index.folder}: its index lacks this model's features; use `predict`")
    collection = index.collection(methods[0])
    found = model.probabilities(collection.signatures, collection.shifts)
    choices = np.where(found.any(axis=1), found.argmax(axis=1), -1)
    is_labelled = np.zeros(len(choices), bool)
    for own, labels in by_file(collection, [label for label in index.labels.all() if label.label]):
        starts, ends = collection.spans[own].T
        for clip in map(clip_of, labels):
            end = np.inf if clip.end is None else clip.end
            shared = np.minimum(ends, end) - np.maximum(starts, clip.start)
            is_labelled[own] |= shared >= 0.5 * np.minimum(ends - starts, end - clip.start)
    return Suggestions(collection, model.classes, choices, found.max(axis=1), is_labelled)


def _stored(collection: Collection, labels: Sequence[Label], node: Node) -> dict[Label, Analysis]:
    """The stored signatures of those labels that are of one segment, or of a whole file."""
    found = {}
    for own, of_file in by_file(collection, labels):
        spans, signatures, shifts = collection.spans[own], collection.signatures[own], collection.shifts[own]
        for label in of_file:
            is_whole = label.start is None
            same = (
                np.full(len(spans), True) if is_whole else (abs(spans - (label.start, label.end)) <= SAME_TIME).all(1)
            )
            if same.any() and np.ptp(shifts[same]) == 0:
                found[label] = Analysis(spans[-1, 1], 0, None, spans[same], {node.key: signatures[same]}, shifts[same])
    return found
