"""What training gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from soundalike.analysis.segments import Analysis
from soundalike.errors import SoundalikeError
from soundalike.evaluation.classification import ClassificationScores
from soundalike.recognition.examples import Examples, Learning
from soundalike.recognition.model import Classifier, Model
from soundalike.regions import Label

Trained = TypeVar("Trained", bound=Model, covariant=True)
Scored = TypeVar("Scored", covariant=True)


@dataclass(frozen=True)
class Training(Generic[Trained, Scored]):
    model: Trained
    scores: Scored | None
    """On held-out audio. None if there are too few examples to hold any out."""
    validation: str
    """What was held out, such as "5 given folds"."""
    problems: Mapping[str, str]
    notices: list[str]


def with_first_problem(message: str, problems: Mapping[str, str]) -> str:
    return "; ".join([message, *(f"{file}: {problem}" for file, problem in islice(problems.items(), 1))])


def train_classifier(
    analysed: Sequence[tuple[Label, Analysis]], learning: Learning, folds: int
) -> Training[Classifier, ClassificationScores]:
    """Test a classifier of analysed labels on held-out groups, and then fit the one to keep."""
    problems = {label.file: each.problem for label, each in analysed if each.problem}
    try:
        examples = Examples.of(analysed, learning.nodes)
    except SoundalikeError as error:
        raise SoundalikeError(with_first_problem(str(error), problems)) from None
    splits, groups = examples.splits(folds)
    model = examples.fit(learning, splits.final, groups)
    if len(model.classes) < 2:
        raise SoundalikeError(f"the training set holds only {model.classes[0]!r}; it needs two classes or more")
    unseen = sorted({label.label for label in examples.labels} - set(model.classes))
    notices = [f"In the test set but not the training set: {', '.join(unseen)}."] if unseen else []
    scores = examples.test(learning, splits, groups)
    return Training(model, scores, splits.description, problems, [*splits.notices, *notices])
