from pathlib import Path

import click

from soundalike.cli import options, output


@click.command()
@options.folder
@options.index_path
@options.as_json
def status(folder: Path, index_path: Path | None, as_json: bool) -> None:
    """Show what is indexed, and each file with a problem."""
    from soundalike.index import Index

    with Index(folder, index_path) as index:
        files, methods = index.status(), index.methods
    if as_json:
        output.print_json(files)
        return
    usable = [each for each in files if each.segments]
    click.echo(
        f"{len(usable):,} of {output.counted(len(files), 'file')} indexed: "
        f"{output.duration(sum(each.seconds for each in usable))} "
        f"in {output.counted(sum(each.segments for each in usable), 'segment')}"
    )
    for method in methods:
        click.echo(f"method: {method}")
    if not methods:
        output.notice("There is no index yet; `soundalike index` makes one.")
    elif problems := [[each.file, each.problem] for each in files if each.problem]:
        output.print_table([["file", "problem"], *problems])
