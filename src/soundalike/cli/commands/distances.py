from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar
from soundalike.wording import counted


@click.command()
@options.folder
@options.method
@click.option("--output", "-o", "destination", type=options.PATH, required=True, metavar="FILE.csv")
@options.overwrite
@options.channel
@options.jobs
@options.device
@options.index_path
def distances(folder: Path, destination: Path, overwrite: bool, index_path: Path | None, **choices: Any) -> None:
    """Write the distance between every two recordings."""
    from soundalike.io.output import check_destination
    from soundalike.workflows.distances import distances

    check_destination(destination, overwrite=overwrite)
    with progress_bar("Analysing") as progress:
        table = distances(folder, index=index_path, progress=progress, **choices)
    output.report_problems(table.problems)
    table.to_csv(destination, overwrite=overwrite)
    output.notice(f"Wrote the distances between {counted(len(table.files), 'recording')} to {destination}.")
