from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar
from soundalike.wording import counted


@click.command()
@options.folder
@options.labels
@options.label_choices
@options.methods
@click.option("--seeds", type=int, default=1, metavar="N", help="Average each random method over N seeds.")
@options.report
@options.overwrite
@options.channel
@options.jobs
@options.device
@options.index_path
@options.as_json
def evaluate(
    folder: Path, report: Path | None, overwrite: bool, index_path: Path | None, as_json: bool, **choices: Any
) -> None:
    """Score methods by how often they retrieve the same label."""
    from soundalike.io.output import check_destination, replacing
    from soundalike.workflows.evaluate import evaluate

    if report:
        check_destination(report, overwrite=overwrite)
    with progress_bar("Analysing") as progress:
        evaluation = evaluate(folder, index=index_path, progress=progress, **choices)
    output.report_problems(evaluation.corpus.problems)
    if evaluation.corpus.unlabelled:
        output.notice(f"Left out {counted(evaluation.corpus.unlabelled, 'file')} with no label.")
    if evaluation.corpus.within_recordings:
        output.notice("No two recordings share a label, so stretches of one retrieve each other, which scores high.")
    if as_json:
        output.print_json(evaluation.scores)
    else:
        output.print_table(evaluation.table())
        click.echo("\nPrecision at 5 / MAP by class:")
        output.print_table(evaluation.class_table())
    if report:
        with replacing(report, overwrite=overwrite) as scratch:
            evaluation.write_report(scratch)
        output.notice(f"Wrote {report}.")
