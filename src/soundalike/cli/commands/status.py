from collections import Counter
from pathlib import Path

import click

from soundalike.cli import options, output
from soundalike.wording import counted


@click.command()
@options.folder
@options.index_path
@options.as_json
def status(folder: Path, index_path: Path | None, as_json: bool) -> None:
    """Show what is indexed, and each file with a problem."""
    from soundalike.index import Index

    with Index(folder, index_path) as index:
        files, missing = index.status(), index.missing()
        unused = index.deployments.unused(each.file for each in files)
        methods = index.store.methods() if index.exists else []
    if unused:
        output.notice(f"The deployment table names folders that hold no recordings: {', '.join(unused)}.")
    if as_json:
        output.print_json(files)
        return
    usable = [each for each in files if each.segments]
    seconds = sum(each.seconds for each in usable)
    click.echo(
        f"{len(usable):,} of {counted(len(files), 'file')} indexed: {seconds / 3600:,.2f} hours"
        f"{f' ({output.duration(seconds)})' if seconds < 7200 else ''} "
        f"in {counted(sum(each.segments for each in usable), 'segment')}"
    )
    days = sorted(each.time.date().isoformat() for each in usable if each.time)
    lines = [
        *(("method", method) for method in methods),
        ("sample rates", _tally(Counter(f"{each.rate} Hz" for each in sorted(usable, key=lambda each: each.rate)))),
        ("channels", _tally(Counter(each.mix for each in usable))),
        ("ultrasound", _tally(Counter("slowed down" for each in usable if each.shifted))),
        ("sites", any(each.site for each in usable) and _tally(Counter(each.site or "none" for each in usable))),
        ("recorded", days and f"{days[0]} to {days[-1]}"),
        ("missing", missing and f"{counted(len(missing), 'file')}; `index --prune` forgets their analyses"),
    ]
    for name, text in lines:
        if text:
            click.echo(output.printable(f"{name}: {text}"))
    if not methods:
        output.notice("There is no index yet; `soundalike index` makes one.")
    elif problems := [[each.file, each.problem] for each in files if each.problem]:
        output.print_table([["file", "problem"], *problems])


def _tally(files: Counter[str]) -> str:
    return ", ".join(f"{name} ({counted(count, 'file')})" for name, count in files.items())
