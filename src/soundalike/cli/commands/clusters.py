from typing import Any

import click

from soundalike.cli import options, surveying


@click.command()
@options.folder
@click.option("-k", "clusters", type=int, metavar="N", help="Clusters to form.  [default: as many as stand apart best]")
@options.method
@surveying.shift
@click.option("--segments", is_flag=True, help="List every segment, with its cluster and its place on the map.")
@options.index_path
@options.as_json
def clusters(segments: bool, as_json: bool, **choices: Any) -> None:
    """Group segments that sound alike, with an example of each."""
    survey = surveying.surveyed(**choices)
    if segments:
        surveying.print_segments(survey.points(), as_json, cluster="", x=".4f", y=".4f")
    else:
        surveying.print_segments(survey.clusters(), as_json, cluster="", segments=",", recordings=",")
