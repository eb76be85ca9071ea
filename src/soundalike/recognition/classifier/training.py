"""Test a classifier on held-out examples, and fit the one to keep."""

from collections.abc import Sequence

from soundalike.analysis.segments import Analysis
from soundalike.errors import SoundalikeError, with_first_problem
from soundalike.evaluation.classification import ClassificationScores
from soundalike.recognition.classifier.examples import Examples, Learning
from soundalike.recognition.classifier.model import Classifier
from soundalike.recognition.model import Training
from soundalike.regions import Label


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
