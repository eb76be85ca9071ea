import warnings
from pathlib import Path

import click

from soundalike.cli import options, output, spans


@click.command()
@click.argument("file", type=options.PATH)
@options.feature
@options.recipe
@click.option(
    "--output", "-o", "destination", type=options.PATH, required=True, metavar="FILE", help="A .png, .svg or .pdf file."
)
@spans.start
@spans.end
@options.channel
def plot(
    file: Path,
    texts: tuple[str, ...],
    recipes: tuple[Path, ...],
    destination: Path,
    start: float | None,
    end: float | None,
    channel: int | None,
) -> None:
    """Draw features of a recording: by default, its spectrogram."""
    from soundalike.io.audio import Clip
    from soundalike.workflows.feature_plot import plot

    with warnings.catch_warnings(record=True) as problems:
        plot(Clip(file, start or 0.0, end, channel), [*recipes, *texts] or "spectrum", destination)
    for problem in problems:
        output.notice(str(problem.message))
    output.notice(f"Wrote {destination}.")
