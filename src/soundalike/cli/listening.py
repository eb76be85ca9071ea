"""How the command line spells a frequency band and a span of a file."""

import os
import re
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from soundalike.io.audio import Clip

_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*"


def _band(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    found = re.fullmatch(rf"{_NUMBER}(k?)(?:hz)?\s*[-:,]{_NUMBER}(k?)(?:hz)?\s*", text.lower())
    if not found:
        raise click.BadParameter(f"{text!r} is not a band in Hz, such as 200-8000 or 2k-8k")
    low, high = (float(found[at]) * (1000 if found[at + 1] else 1) for at in (1, 3))
    if found[4] and not found[2] and low < float(found[3]):  # 2-8k, as people write it
        low *= 1000
    return low, high


band = click.option("--band", metavar="LOW-HIGH", callback=_band, help="Listen only to these Hz, as in 200-8000.")


def clip(text: str) -> "Clip":
    """FILE, or FILE@START-END in seconds."""
    from soundalike.io.audio import Clip

    found = re.fullmatch(rf"(.+)@{_NUMBER}-{_NUMBER}", text)
    return Clip(found[1], float(found[2]), float(found[3])) if found and not os.path.exists(text) else Clip(text)
