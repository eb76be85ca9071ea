"""Functions that plan, calls of them, and the text that spells a call."""

from __future__ import annotations

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, update_wrapper
from typing import Any, Generic, TypeVar, get_type_hints

from soundalike.errors import SoundalikeError, require, unknown
from soundalike.graph.node import Node
from soundalike.graph.options import digest, normalise, with_paths

T = TypeVar("T")

INPUTS: dict[str, tuple[Callable[[], Node], str | None]] = {}
"""For an input parameter's name: what makes its default, and the kind of node that it needs."""


class _CallError(SoundalikeError):
    """Its message begins with the name of the call."""


class Definition(Generic[T]):
    """A function whose calls have a text: inputs are nodes, and the other parameters are options."""

    def __init__(self, function: Callable[..., T], version: int = 1) -> None:
        update_wrapper(self, function)
        self.function, self.version, self.name = function, version, function.__name__
        self.summary = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        self.annotations = get_type_hints(function)
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters.values()
        self.inputs = [p for p in parameters if self._is_input(p)]
        self.options = {p.name: p for p in parameters if not self._is_input(p)}

    def _is_input(self, parameter: inspect.Parameter) -> bool:
        if parameter.name in self.annotations:
            return self.annotations[parameter.name] is Node
        return parameter.kind is not parameter.KEYWORD_ONLY and parameter.default is parameter.empty

    @property
    def defaults(self) -> dict[str, Any]:
        """The default of each input and option that has one."""
        inputs = {p.name: INPUTS[p.name][0]() for p in self.inputs if p.name in INPUTS}
        return inputs | {p.name: p.default for p in self.signature.parameters.values() if p.default is not p.empty}

    def __call__(self, *inputs: Any, **options: Any) -> T:
        try:
            return self._bind(inputs, options).build()
        except SoundalikeError as error:
            # What a built-in definition calls inside means nothing to the user.
            hides = isinstance(error, _CallError) and self.function.__module__.startswith("soundalike.")
            raise _CallError(f"{self.name}: {str(error).split(': ', 1)[1] if hides else error}") from None

    def _bind(self, given: tuple[Any, ...], options: dict[str, Any]) -> Call[T]:
        inputs = []
        for position, parameter in enumerate(self.inputs):
            if parameter.kind is parameter.VAR_POSITIONAL:
                inputs += [_checked_input(parameter, node) for node in given[position:] or [None]]
                break
            node = given[position] if position < len(given) else options.pop(parameter.name, None)
            inputs.append(_checked_input(parameter, node))
        require(len(given) <= len(inputs), f"takes {len(inputs)} input(s); give each option by name")
        for name in options.keys() - self.options.keys():
            require(name not in self.signature.parameters, f"input {name} is given twice, or cannot be given by name")
            raise unknown("option", name, self.signature.parameters)
        values = []
        for name, parameter in self.options.items():
            value = options.get(name, parameter.default)
            require(value is not parameter.empty, f"option {name} is needed")
            values.append((name, normalise(name, value, self.annotations.get(name, Any))))
        return Call(self, tuple(inputs), tuple(values))

    def __reduce__(self) -> Any:
        module = self.function.__module__
        importable = module != "__main__" and getattr(sys.modules.get(module), self.name, None) is self
        return self.name if importable else (Definition, (self.function, self.version))

    def __repr__(self) -> str:
        return f"<{self.name}: {self.summary}>"


def _checked_input(parameter: inspect.Parameter, node: object) -> Node:
    default, kind = INPUTS.get(parameter.name, (None, None))
    if node is None and isinstance(parameter.default, Node):
        return parameter.default
    if node is None and default is not None:
        return default()
    require(node is not None, f"input {parameter.name} is needed")
    if not isinstance(node, Node):
        found = f"{node.name}, which lacks its ()" if isinstance(node, Definition) else type(node).__name__
        raise SoundalikeError(f"input {parameter.name} must be a feature, not {found}; give each option by name")
    require(node.call, f"input {parameter.name} must come straight from a @feature function")
    require(kind in (None, node.kind), f"input {parameter.name} must hold {kind}, but {node.name} gives {node.kind}")
    return node


@dataclass(frozen=True, eq=False)
class Call(Generic[T]):
    """A definition with its inputs and every option filled in."""

    definition: Definition[T]
    inputs: tuple[Node, ...]
    options: tuple[tuple[str, Any], ...]

    @cached_property
    def text(self) -> str:
        return self._spell(map(repr, self.inputs), self.options)

    @property
    def brief(self) -> str:
        """Text for the same call that leaves out what is as by default."""
        defaults = self.definition.defaults
        usual = self.inputs == tuple(defaults.get(parameter.name) for parameter in self.definition.inputs)
        inputs = [] if usual else [node.call.brief for node in self.inputs if node.call]
        return self._spell(inputs, [each for each in self.options if each not in defaults.items()])

    def _spell(self, inputs: Iterable[str], options: Iterable[tuple[str, Any]]) -> str:
        named = (f"{name}={with_paths(value, str)!r}" for name, value in options)
        return f"{self.definition.name}({', '.join([*inputs, *named])})"

    @cached_property
    def key(self) -> str:
        options = [(name, with_paths(value, digest)) for name, value in self.options]
        identity = (self.definition.name, self.definition.version, [node.key for node in self.inputs], options)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

    def build(self) -> T:
        built: T = _build(self)
        return built

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        # The definition itself counts, so that one edited in a notebook is not taken for the old one.
        return (self.definition, self.key, self.text, self.inputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Call) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self.key)


@lru_cache(maxsize=512)
def _build(call: Call[Any]) -> Any:
    built = call.definition.function(*call.inputs, **dict(call.options))
    if isinstance(built, Node):
        return replace(built, call=call, work=built.work if built.call else call)
    return replace(built, call=call)
