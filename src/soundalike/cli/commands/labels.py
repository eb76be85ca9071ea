from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.wording import counted


@click.command()
@options.folder
@click.option(
    "--import",
    "tables",
    type=options.PATH,
    multiple=True,
    help="Store the labels of a CSV, DCASE, Raven or Audacity file, or a folder of them. Repeatable.",
)
@options.columns
@options.recording
@click.option(
    "--remove", type=click.IntRange(1, 2**62), multiple=True, metavar="ID", help="Delete a label. Repeatable."
)
@options.export("all labels")
@options.index_path
@options.as_json
def labels(
    folder: Path,
    tables: tuple[Path, ...],
    remove: tuple[int, ...],
    destination: Path | None,
    format: str | None,
    index_path: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """List, import or export the labels in the index."""
    from soundalike.index import Index

    with Index(folder, index_path) as index:
        if remove:
            output.notice(f"Removed {counted(len(index.labels.remove(remove)), 'label')}.")
        if tables:
            output.notice(f"Imported {counted(len(index.labels.import_tables(tables, **reading)), 'new label')}.")
        if destination:
            output.report_written(index.labels.export(destination, format), destination)
        stored = index.labels.all()
    if as_json:
        output.print_json(stored)
    elif not stored:
        output.notice("The index holds no labels; --import adds some.")
    elif not (tables or remove or destination):
        output.print_fields(stored, id="", label="", start=".2f", end=".2f", file="")
