from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output
from soundalike.errors import require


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
@click.option(
    "--export", "--output", "-o", "destination", type=options.PATH, help="Write all labels to this file or folder."
)
@options.export_format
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
    """List, import or export the labels that are stored in the index."""
    from soundalike.index import Index

    require(destination or not format, "--format needs --export")
    with Index(folder, index_path) as index:
        if remove:
            output.notice(f"Removed {output.counted(len(index.labels.remove(remove)), 'label')}.")
        if tables:
            output.notice(
                f"Imported {output.counted(len(index.labels.import_tables(tables, **reading)), 'new label')}."
            )
        if destination:
            output.report_written(index.labels.export(destination, format), destination)
        stored = index.labels.all()
    if as_json:
        output.print_json(stored)
    elif not stored:
        output.notice("The index holds no labels; --import adds some.")
    elif not (tables or remove or destination):
        spans = [[f"{at:.2f}" if at is not None else "" for at in (each.start, each.end)] for each in stored]
        rows = [[str(each.id), each.label, *span, each.file] for each, span in zip(stored, spans, strict=True)]
        output.print_table([["id", "label", "start", "end", "file"], *rows])
