from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("inputs", metavar="INPUT...", type=options.PATH, nargs=-1, required=True)
@click.option("--segment", type=float, metavar="SECONDS", help="Label stretches this long.  [default: 10, past 30 s]")
@click.option("--smooth/--no-smooth", default=True, help="Weigh each segment with its neighbours.  [default: smooth]")
@click.option("--timeline", is_flag=True, help="Print each run of segments with one label as one stretch.")
@options.export("the timeline")
@options.overwrite
@options.channel
@options.jobs
@options.scheduler
@options.as_json
def predict(
    model: Path,
    inputs: tuple[Path, ...],
    timeline: bool,
    destination: Path | None,
    format: str | None,
    overwrite: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Label files or folders with a model that `train` saved."""
    from soundalike.recognition.predict import predict
    from soundalike.recognition.predictions import check_export

    if destination:
        check_export(inputs, destination, format, overwrite=overwrite)
    with progress_bar("Predicting") as progress:
        found = predict(model, inputs, progress=progress, **choices)
    output.report_problems(found.problems)
    rows = found.timeline() if timeline else found.rows
    if as_json:
        output.print_json(rows)
    elif rows:
        output.print_fields(rows, probability=".3f", label="", start=".2f", end=".2f", file="")
    else:
        output.notice("Found no events.")
    if destination:
        output.report_written(found.export(destination, format, overwrite=overwrite), destination)
