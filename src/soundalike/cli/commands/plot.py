import warnings
from pathlib import Path

import click

from soundalike.cli import options, output
from soundalike.cli.commands.features import feature, recipe


@click.command()
@click.argument("file", type=options.PATH)
@feature
@recipe
@click.option(
    "--output", "-o", "destination", type=options.PATH, required=True, metavar="FILE", help="A .png, .svg or .pdf file."
)
@click.option("--start", type=float, default=0.0, metavar="S", help="Begin this many seconds into the file.")
@click.option("--end", type=float, metavar="S", help="Stop this many seconds into the file.")
@options.channel
def plot(
    file: Path,
    texts: tuple[str, ...],
    recipes: tuple[Path, ...],
    destination: Path,
    start: float,
    end: float | None,
    channel: int | None,
) -> None:
    """Draw features of a recording: by default, its spectrogram."""
    from soundalike.io.audio import Clip
    from soundalike.workflows.feature_plot import plot

    with warnings.catch_warnings(record=True) as problems:
        plot(Clip(file, start, end, channel), [*recipes, *texts] or "spectrum", destination)
    for problem in problems:
        output.notice(str(problem.message))
    output.notice(f"Wrote {destination}.")
