"""Registered functions, calls of them, and the text that spells a call."""

from __future__ import annotations

import ast
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, update_wrapper
from typing import Any, Generic, TypeVar, get_type_hints

from soundalike.errors import SoundalikeError, require, unknown
from soundalike.graph.node import Node
from soundalike.graph.options import digest, normalise, with_paths

T = TypeVar("T")

TEXT_LIMIT = 100_000
NESTING_LIMIT = 50

INPUTS: dict[str, tuple[Callable[[], Node], str | None]] = {}
"""For an input parameter's name: what makes its default, and the kind of node that it needs."""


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
            raise SoundalikeError(f"{self.name}: {error}") from None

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


class Registry(Mapping[str, Definition[T]]):
    """Definitions by name, and the parser of text that calls them."""

    def __init__(self, noun: str, inputs: Registry[Node] | None = None) -> None:
        self.noun = noun
        self._inputs: Registry[Any] = self if inputs is None else inputs
        self._definitions: dict[str, Definition[T]] = {}

    def register(self, function: Callable[..., T], version: int = 1) -> Definition[T]:
        self._definitions[function.__name__] = Definition(function, version)
        return self._definitions[function.__name__]

    def parse(self, text: str) -> T:
        """Build what `text` spells. It may hold registered calls and literals, and is never run."""
        return self._call(self._tree(text.strip(), "eval").body, depth=0)

    def parse_lines(self, text: str) -> list[T]:
        """Build each of the calls in `text`, which start on lines of their own or follow a comma."""
        built = []
        for statement in self._tree("\n".join(line.strip() for line in text.splitlines()), "exec").body:
            tree = statement.value if isinstance(statement, ast.Expr) else ast.Constant(None)
            try:
                built += [self._call(each, 0) for each in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]
            except SoundalikeError as error:
                raise SoundalikeError(f"line {statement.lineno}: {error}") from None
        return built

    def _tree(self, text: str, mode: str) -> Any:
        require(len(text) <= TEXT_LIMIT, f"a {self.noun} may be at most {TEXT_LIMIT:,} characters long")
        try:
            return ast.parse(text, mode=mode)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = error.msg if isinstance(error, SyntaxError) else "it is malformed"
            line = getattr(error, "lineno", None)
            where = f"on line {line}" if mode == "exec" and line else repr(text[:80])
            raise SoundalikeError(f"cannot read the {self.noun} {where}: {cause}") from None

    def _call(self, tree: ast.expr, depth: int) -> T:
        require(depth < NESTING_LIMIT, f"a {self.noun} may nest at most {NESTING_LIMIT} calls")
        call = tree if isinstance(tree, ast.Call) else ast.Call(tree, [], [])
        if not isinstance(call.func, ast.Name):
            raise SoundalikeError(f"a {self.noun} is a name, or a call such as name(option=1)")
        name = call.func.id if call.func.id in self else call.func.id.lower()
        if name not in self:
            raise unknown(self.noun, call.func.id, self)
        inputs = {parameter.name for parameter in self[name].inputs}
        options = {each.arg or "**": self._value(each.value, depth, each.arg in inputs) for each in call.keywords}
        require(len(options) == len(call.keywords), f"{name}: an option is given twice")
        return self[name](*(self._value(argument, depth, bool(inputs)) for argument in call.args), **options)

    def _value(self, tree: ast.expr, depth: int, is_input: bool = False) -> object:
        if isinstance(tree, ast.Call) or (is_input and isinstance(tree, ast.Name)):
            return self._inputs._call(tree, depth + 1)
        if isinstance(tree, ast.Name):  # shells eat quotes, so a bare word is text
            return {"true": True, "false": False, "none": None}.get(tree.id.lower(), tree.id)
        if isinstance(tree, ast.List | ast.Tuple):
            return tuple(self._value(item, depth + 1) for item in tree.elts)
        try:
            return ast.literal_eval(tree)
        except (ValueError, TypeError, RecursionError, OverflowError):
            raise SoundalikeError(f"a {self.noun}'s options must be numbers, text or lists of them") from None

    def __getitem__(self, name: str) -> Definition[T]:
        return self._definitions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._definitions))

    def __len__(self) -> int:
        return len(self._definitions)
