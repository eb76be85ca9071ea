from typing import Any

import click

from soundalike.cli import options, output, surveying


@click.command()
@options.folder
@click.option("-k", type=int, default=10, show_default=True, metavar="N", help="Segments to list.")
@options.method
@surveying.shift
@options.index_path
@options.as_json
def unusual(k: int, as_json: bool, **choices: Any) -> None:
    """List the segments that sound least like any other."""
    found = surveying.surveyed(**choices).unusual(k)
    if not found:
        output.notice("No segment differs from the others.")
    surveying.print_segments(found, as_json, isolation=".3f")
