from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from soundalike.cli import options, output
from soundalike.errors import require

if TYPE_CHECKING:
    from soundalike.index import Count


@click.command()
@options.folder
@click.argument("query", type=options.PATH)
@click.option("--start", type=float, metavar="S", help="Where the query starts in its file, in seconds.")
@click.option("--end", type=float, metavar="S", help="Where it ends.")
@options.channel
@click.option("-k", type=int, metavar="N", help="Hits to list.  [default: 10, or all with --within]")
@options.method
@click.option("--include-self", is_flag=True, help="Also search the query's own recording.")
@click.option("--per-file", type=int, default=3, show_default=True, metavar="N", help="Hits from any one file.")
@click.option("--within", type=float, metavar="DISTANCE", help="List every segment up to this distance.")
@click.option("--folder", "in_folder", multiple=True, metavar="PATH", help="Only in this subfolder. Filters repeat.")
@click.option("--site", multiple=True, metavar="NAME", help="Only at this site.")
@click.option("--date", multiple=True, metavar="DAY[..DAY]", help="Only on these days, as in 2019-05-22..2019-06-30.")
@click.option("--hours", multiple=True, metavar="FROM-TO", help="Only at this time of day, as in 04:30-07:00 or 22-4.")
@click.option("--label", multiple=True, metavar="NAME", help="Only where this label is.")
@click.option("--counts", is_flag=True, help="Print the number of hits for each site and hour of the day.")
@click.option("--output", "-o", "destination", type=options.PATH, help="Also export the hits to this file or folder.")
@options.export_format
@options.index_path
@options.as_json
def search(
    folder: Path,
    query: Path,
    counts: bool,
    destination: Path | None,
    format: str | None,
    index_path: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """List the segments that sound most like QUERY."""
    from soundalike.index import Filter, Index, count_hits

    require(destination or not format, "--format needs --output")
    where = Filter(*(choices.pop(name) for name in ("in_folder", "site", "date", "hours", "label")))
    with Index(folder, index_path) as index:
        hits = index.search(query, where=where, **choices)
        if destination:
            output.report_written(index.export(hits, destination, format), destination)
    if not hits:
        output.notice(
            "No hits. --include-self also searches the query's own recording; ultrasound matches only ultrasound."
        )
    if as_json:
        output.print_json(count_hits(hits) if counts else hits)
    elif hits and counts:
        _print_counts(count_hits(hits))
    elif hits:
        output.print_hits(hits)


def _print_counts(counts: list["Count"]) -> None:
    rows = [[each.site or "-", "-" if each.hour is None else f"{each.hour:02d}:00", str(each.hits)] for each in counts]
    output.print_table([["site", "hour", "hits"], *rows])
