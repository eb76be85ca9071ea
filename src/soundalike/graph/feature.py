"""The `@feature` decorator, and the registry that it fills."""

from collections.abc import Callable
from functools import cache, partial
from typing import overload

from soundalike.graph.node import Node
from soundalike.graph.recipe import INPUTS, Definition
from soundalike.graph.registry import Registry

FEATURES: Registry[Node] = Registry("feature")


@overload
def feature(function: Callable[..., Node], /) -> Definition[Node]: ...
@overload
def feature(*, version: int) -> Callable[[Callable[..., Node]], Definition[Node]]: ...
def feature(function: Callable[..., Node] | None = None, /, *, version: int = 1) -> object:
    """Register a function that plans a node.

    Raise `version` whenever its values change, or those of a feature that it calls inside,
    so that stored results are computed again.
    """
    return FEATURES.register(function, version) if function else partial(FEATURES.register, version=version)


def declare_input(name: str, default: Callable[[], Node], kind: str | None = None) -> None:
    """Give every input parameter called `name` a default, and a kind of node that it insists on."""
    INPUTS[name] = (cache(default), kind)
