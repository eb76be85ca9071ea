"""What the commands that survey an index share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from soundalike.cli import output

if TYPE_CHECKING:
    from soundalike.workflows.survey import Segment, Survey

shift = click.option(
    "--shift", type=int, metavar="N", help="1 for audible sound, 16 or 32 for ultrasound.  [default: the commonest]"
)


def surveyed(
    folder: Path, index_path: Path | None, method: str | None, shift: int | None, clusters: int | None = None
) -> "Survey":
    from soundalike.index import Index
    from soundalike.workflows.survey import Survey

    with Index(folder, index_path) as index:
        survey = Survey(index, method, clusters=clusters, shift=shift)
    for other in survey.shifts:
        if other != survey.shift and not shift:
            output.notice(f"{'Audible sound' if other == 1 else 'Ultrasound'} is left out; --shift {other} shows it.")
    return survey


def print_segments(segments: Sequence["Segment"], as_json: bool, /, **formats: str) -> None:
    """Print the fields that `formats` names, and then where each segment is."""
    if as_json:
        output.print_json(segments)
    elif segments:
        output.print_fields(segments, **formats, start=".2f", end=".2f", file="")
