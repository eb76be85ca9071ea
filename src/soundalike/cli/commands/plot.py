import warnings
from pathlib import Path

import click

from soundalike.cli import options, output, spans
from soundalike.errors import require


@click.command()
@click.argument("file", type=options.PATH)
@options.feature
@options.recipe
@click.option(
    "--output", "-o", "destination", type=options.PATH, required=True, metavar="FILE", help="A .png, .svg or .pdf file."
)
@options.overwrite
@spans.start
@spans.end
@options.channel
def plot(
    file: Path,
    texts: tuple[str, ...],
    recipes: tuple[Path, ...],
    destination: Path,
    overwrite: bool,
    start: float | None,
    end: float | None,
    channel: int | None,
) -> None:
    """Draw features of a recording: by default, its spectrogram."""
    from soundalike.io.audio import Clip
    from soundalike.io.output import check_destination, replacing
    from soundalike.workflows.feature_plot import FORMATS, plot

    check_destination(destination, overwrite=overwrite)
    require(destination.suffix.lower() in FORMATS, f"{destination}: the name must end in .png, .svg or .pdf")
    with warnings.catch_warnings(record=True) as problems, replacing(destination, overwrite=overwrite) as scratch:
        plot(Clip(file, start or 0.0, end, channel), [*recipes, *texts] or "spectrum", scratch)
    for problem in problems:
        output.notice(str(problem.message))
    output.notice(f"Wrote {destination}.")
