from pathlib import Path

import click

from soundalike.cli import options, output
from soundalike.cli.progress import progress_bar
from soundalike.cli.signals import treat_sigterm_as_ctrl_c
from soundalike.errors import require
from soundalike.wording import counted


@click.command()
@click.argument("inputs", metavar="INPUT...", type=options.PATH, nargs=-1)
@options.feature
@options.recipe
@click.option("--output", "-o", "destination", type=options.PATH, metavar="FILE", help="A .parquet, .csv or .npz file.")
@options.overwrite
@click.option("--list", "listing", is_flag=True, help="Describe every feature, or those given with --feature in full.")
@options.channel
@options.jobs
@options.device
@options.scheduler
@options.as_json
def features(
    inputs: tuple[Path, ...],
    texts: tuple[str, ...],
    recipes: tuple[Path, ...],
    destination: Path | None,
    overwrite: bool,
    listing: bool,
    channel: int | None,
    jobs: int | None,
    device: str | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Save features of files and folders as a table.

    Features on different clocks get a table each: FILE for the first, and the others beside it.
    """
    if listing:
        require(not (inputs or recipes or destination), "--list takes no input, recipe or output; try --list -f mfcc")
        _list(texts, as_json)
        return
    require(inputs, "name the files or folders to analyse, or see the features with --list")
    require(texts or recipes, "name a feature, as in --feature mfcc; --list shows them all")
    if destination is None:
        raise click.UsageError("name a .parquet, .csv or .npz file to write, with -o")
    from soundalike.workflows.feature_export import export_features

    treat_sigterm_as_ctrl_c()
    with progress_bar("Extracting") as progress:
        export = export_features(
            inputs,
            [*recipes, *texts],
            destination,
            channel=channel,
            jobs=jobs,
            device=device,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
        )
    output.report_problems(export.problems)
    for table in export.tables:
        output.notice(
            f"Wrote {', '.join(table.features)} of {counted(len(export.files), 'recording')} to {table.path}: "
            f"{counted(table.rows, 'row')} of {counted(table.columns, 'value')}."
        )
    if as_json:
        output.print_json({**vars(table), "path": str(table.path)} for table in export.tables)


def _list(names: tuple[str, ...], as_json: bool) -> None:
    from soundalike.workflows.catalogue import describe_features

    described = describe_features(names)
    if as_json:
        output.print_json(described)
    elif names:
        click.echo("\n\n".join(map(str, described)))
    else:
        output.print_table([["name", "summary"], *([each.name, each.summary] for each in described)])
