from pathlib import Path
from typing import Any

import click

from soundalike.cli import options, output


@click.command()
@options.folder
@click.argument("query", type=options.PATH)
@click.option("--start", type=float, metavar="S", help="Where the query starts in its file, in seconds.")
@click.option("--end", type=float, metavar="S", help="Where it ends.")
@click.option("-k", type=int, default=10, show_default=True, metavar="N", help="Hits to list.")
@options.method
@click.option("--include-self", is_flag=True, help="Also search the query's own recording.")
@click.option("--per-file", type=int, default=3, show_default=True, metavar="N", help="Hits from any one file.")
@options.index_path
@options.as_json
def search(folder: Path, query: Path, index_path: Path | None, as_json: bool, **choices: Any) -> None:
    """List the segments that sound most like QUERY."""
    from soundalike.index import Index

    with Index(folder, index_path) as index:
        hits = index.search(query, **choices)
    if not hits:
        output.notice("No hits. --include-self also searches the query's own recording.")
    if as_json:
        output.print_json(hits)
    elif hits:
        output.print_hits(hits)
