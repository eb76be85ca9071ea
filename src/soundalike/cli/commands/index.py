from pathlib import Path

import click

from soundalike.cli import options, output
from soundalike.errors import require


@click.command()
@options.folder
@options.methods
@click.option("--segment", type=float, metavar="SECONDS", help="Length of a segment.  [default: 10, or as before]")
@options.jobs
@options.index_path
def index(
    folder: Path, methods: tuple[str, ...], segment: float | None, jobs: int | None, index_path: Path | None
) -> None:
    """Analyse a folder's new and changed recordings."""
    from soundalike.index import Index

    with Index(folder, index_path) as opened, output.progress_bar("Indexing") as progress:
        update = opened.update(methods, segment=segment, jobs=jobs, progress=progress)
    output.report_problems({each.file: each.problem for each in update.problems})
    usable = [each for each in update.files if each.segments]
    require(usable, f"{folder}: none of its audio files is usable")
    output.notice(
        f"{output.counted(len(usable), 'recording')} ({output.duration(sum(each.seconds for each in usable))}) "
        f"in the index: {update.analysed:,} analysed, "
        f"{update.removed:,} removed, {len(update.problems):,} with problems."
    )
