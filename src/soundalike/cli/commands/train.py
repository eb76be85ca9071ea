from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar
from soundalike.wording import counted

if TYPE_CHECKING:
    from soundalike.evaluation.classification import ClassificationScores
    from soundalike.evaluation.detection import DetectionScores

MATRIX_LIMIT = 30
"""With more classes, the confusion matrix is too wide to print."""


@click.command()
@options.folder
@click.option("--output", "-o", "destination", type=options.PATH, required=True, metavar="MODEL", help="Save it here.")
@options.labels
@options.label_choices
@click.option("--train-list", type=options.PATH, help="Train on the files that this names.")
@click.option("--test-list", type=options.PATH, help="Test on the files that this names, and never train on them.")
@click.option("--folds", type=int, default=5, metavar="N", help="Folds, if the labels give none.  [default: 5]")
@click.option(
    "--task",
    type=click.Choice(["classify", "detect"]),
    help="Give each clip one label, or find events.  [default: detect for spans that mark events]",
)
@click.option("--feature", "-f", "features", metavar="TEXT", multiple=True, help="Use this feature. Repeatable.")
@click.option(
    "--fusion",
    type=click.Choice(["late", "early"]),
    default="late",
    help="Join the scores of a classifier for each feature, or join the features.  [default: late]",
)
@click.option("--vote", is_flag=True, help="Classify frames and let them vote, in place of summarising them.")
@options.channel
@options.jobs
@options.scheduler
@options.index_path
@options.as_json
def train(folder: Path, destination: Path, index_path: Path | None, as_json: bool, **choices: Any) -> None:
    """Learn a folder's labels, then test and save the model."""
    from soundalike.io.model_file import check_model_destination
    from soundalike.recognition.train import train

    check_model_destination(destination)
    with progress_bar("Analysing") as progress:
        training = train(folder, index=index_path, progress=progress, **choices)
    training.model.save(destination)
    output.report_problems(training.problems)
    for notice in training.notices:
        output.notice(notice)
    model = training.model
    scores = training.scores
    if as_json:
        summary = {"model": str(destination), "task": model.task, "labels": model.classes}
        output.print_json([summary | {"validation": training.validation or None} | (asdict(scores) if scores else {})])
    elif scores:
        (_print_detection if model.task == "detect" else _print_classification)(scores, training.validation)
    output.notice(f"Wrote {destination}.")


def _print_classification(scores: "ClassificationScores", validation: str) -> None:
    click.echo(
        f"Accuracy {scores.accuracy:.1%} and macro F1 {scores.macro_f1:.3f} on "
        f"{counted(scores.examples, 'example')}, in {validation}. Chance is {scores.chance:.1%}.\n"
        f"Probabilities are off by {scores.calibration_error:.3f} on average.\n"
    )
    rows = [
        [label, *(f"{value:.2f}" for value in (each.precision, each.recall, each.f1)), str(each.support)]
        for label, each in scores.classes.items()
    ]
    output.print_table([["class", "precision", "recall", "F1", "examples"], *rows])
    if len(scores.labels) > MATRIX_LIMIT:
        output.notice("The confusion matrix is too wide to print; --json gives it.")
        return
    click.echo("\nTrue class by predicted class:")
    rows = [
        [str(number), label, *(str(count or ".") for count in counts)]
        for number, (label, counts) in enumerate(zip(scores.labels, scores.confusion, strict=True), 1)
    ]
    output.print_table([["", "class", *(row[0] for row in rows)], *rows])


def _print_detection(scores: "DetectionScores", validation: str) -> None:
    measures = (scores.segment, scores.event, scores.onset)
    click.echo(f"F1 in {validation}. Segments last 1 s, and an onset may be 0.2 s out.\n")
    rows = [
        [label, *(f"{measure.classes[label].f1:.3f}" for measure in measures), str(each.support)]
        for label, each in scores.event.classes.items()
    ]
    events = sum(each.support for each in scores.event.classes.values())
    overall = ["(all)", *(f"{measure.f1:.3f}" for measure in measures), str(events)]
    output.print_table([["class", "segment", "event", "onset only", "events"], *rows, overall])
