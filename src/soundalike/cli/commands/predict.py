from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("inputs", metavar="INPUT...", type=options.PATH, nargs=-1, required=True)
@click.option("--segment", type=float, metavar="SECONDS", help="Label stretches this long.  [default: 10, past 30 s]")
@click.option("--smooth/--no-smooth", default=True, help="Weigh each segment with its neighbours.  [default: smooth]")
@click.option("--timeline", is_flag=True, help="Print each run of segments with one label as one stretch.")
@click.option("--export", "destination", type=options.PATH, metavar="PATH", help="Also write the timeline here.")
@options.export_format
@options.channel
@options.jobs
@options.as_json
def predict(
    model: Path,
    inputs: tuple[Path, ...],
    timeline: bool,
    destination: Path | None,
    format: str | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Label files or folders with a model that `train` saved."""
    from soundalike.errors import require
    from soundalike.io.exports import export_format
    from soundalike.io.output import check_destination
    from soundalike.workflows.predict import predict

    require(destination or not format, "--format needs --export")
    if destination and export_format(destination, format) in ("csv", "raven"):
        check_destination(destination)
    with output.progress_bar("Predicting") as progress:
        found = predict(model, inputs, progress=progress, **choices)
    output.report_problems(found.problems)
    rows = found.timeline() if timeline else found.rows
    if as_json:
        output.print_json(map(vars, rows))
    elif rows:
        cells = [[f"{row.probability:.3f}", row.label, f"{row.start:.2f}", f"{row.end:.2f}", row.file] for row in rows]
        output.print_table([["probability", "label", "start", "end", "file"], *cells])
    else:
        output.notice("Found no events.")
    if destination:
        output.report_written(found.export(destination, format), destination)
