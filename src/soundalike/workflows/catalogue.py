"""What the registry says of each feature."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from soundalike.errors import unknown
from soundalike.features import FEATURES, Node
from soundalike.graph.options import describe
from soundalike.graph.recipe import Definition


@dataclass(frozen=True)
class Parameter:
    name: str
    takes: str
    default: str | None
    """As it is written in a recipe, or None if the parameter must be given."""


@dataclass(frozen=True)
class Description:
    name: str
    summary: str
    details: str
    parameters: list[Parameter]

    def __str__(self) -> str:
        lines = [f"  {each.name}: {each.takes}  [{each.default or 'needed'}]" for each in self.parameters]
        return "\n\n".join(filter(None, [f"{self.name}: {self.summary}", self.details, "\n".join(lines)]))


def describe_features(names: Iterable[str] = ()) -> list[Description]:
    """The features with these names, or else all of them, in alphabetical order."""
    chosen = {name.partition("(")[0].strip().lower() for name in names}
    for name in chosen - FEATURES.keys():
        raise unknown("feature", name, FEATURES)
    return [_description(FEATURES[name]) for name in sorted(chosen or FEATURES)]


def _description(definition: Definition[Node]) -> Description:
    defaults = definition.defaults
    parameters = []
    for name, parameter in definition.signature.parameters.items():
        if name in definition.options:
            takes = describe(definition.annotations.get(name, Any))
        else:
            takes = "one or more features" if parameter.kind is parameter.VAR_POSITIONAL else "a feature"
        default = defaults.get(name)
        text = default.call.brief if isinstance(default, Node) and default.call else repr(default)
        parameters.append(Parameter(name, takes, text if name in defaults else None))
    details = (inspect.getdoc(definition.function) or "").partition("\n\n")[2]
    return Description(definition.name, definition.summary, details, parameters)
