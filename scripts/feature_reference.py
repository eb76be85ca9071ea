"""Write docs/feature-reference.md from the registry. Run it after changing a feature's docstring or options."""

import re
from pathlib import Path

from soundalike.features import FEATURES
from soundalike.workflows.catalogue import describe_features

PAGE = Path(__file__).parents[1] / "docs" / "feature-reference.md"
SOURCE = "../src/{}.py"

HEADER = """\
# Feature reference

<!-- Written by scripts/feature_reference.py from the features' docstrings. Edit those, then run it. -->

Every built-in feature. [Features](features.md) shows how to combine and export them, and the [gallery](gallery.md)
shows what they look like. Inputs come first in a call, and options are given by name. Rows, columns and units are
those of the defaults.
"""

# Planning these needs more than their defaults: a downloaded model.
UNPLANNED = {"embedding"}


def markdown(text):
    """A docstring's text, with whatever Markdown would take for markup escaped outside of code."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"([*<|\\]|\](?=\()|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", part) for part in parts[::2]]
    return re.sub(r"(?m)^([-+>#])", r"\\\1", "".join(parts))


def output(feature):
    if feature.name in UNPLANNED or any(each.default is None for each in feature.parameters):
        return []
    node = FEATURES[feature.name]()
    names = [f"`{name}`" for name in node.columns]
    shown = ", ".join(names if len(names) <= 5 else [names[0], names[1], "...", names[-1]])
    count = f"{len(names):,} column{'s' * (len(names) > 1)}"
    span = "" if node.centres is None else f", from {node.centres.min():.0f} to {node.centres.max():.0f} Hz"
    return [f"Gives {node.kind}: {node.clock}, in {count} ({shown}){span}. Unit: {node.unit or 'none'}."]


def section(feature):
    module = FEATURES[feature.name].function.__module__
    rows = [
        f"| `{each.name}` | {each.takes} | {f'`{each.default}`' if each.default else 'needed'} |"
        for each in feature.parameters
    ]
    table = ["\n".join(["| parameter | takes | default |", "|---|---|---|", *rows])] if rows else []
    text = [markdown(each) for each in (feature.summary, feature.details) if each]
    source = f"Code: [{module}]({SOURCE.format(module.replace('.', '/'))})"
    return "\n\n".join([f"## {feature.name}", *text, *output(feature), *table, source])


def page():
    built_in = [
        each for each in describe_features() if FEATURES[each.name].function.__module__.startswith("soundalike.")
    ]
    contents = "\n".join(f"[{each.name}](#{each.name})," for each in built_in).rstrip(",")
    return "\n\n".join([HEADER.rstrip(), contents, *map(section, built_in)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
