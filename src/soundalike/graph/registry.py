"""Definitions by name, and the parser of text that calls them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from soundalike.errors import SoundalikeError, require, unknown
from soundalike.graph.node import Node
from soundalike.graph.recipe import Definition, forget_plans
from soundalike.io.downloads import named_by

T = TypeVar("T")

TEXT_LIMIT = 100_000
NESTING_LIMIT = 50


class Registry(Mapping[str, Definition[T]]):
    """The features or the methods, as `noun` says. `inputs` holds those that calls within a call may name."""

    def __init__(self, noun: str, inputs: Registry[Node] | None = None) -> None:
        self.noun = noun
        self._inputs: Registry[Any] = self if inputs is None else inputs
        self._definitions: dict[str, Definition[T]] = {}

    def register(self, function: Callable[..., T], version: int = 1) -> Definition[T]:
        return self.add(Definition(function, version))

    def add(self, definition: Definition[T]) -> Definition[T]:
        if self._definitions.get(definition.name, definition) is not definition:
            forget_plans()
        self._definitions[definition.name] = definition
        return definition

    def parse(self, text: str) -> T:
        """Build what `text` spells. It may hold registered calls and literals, and is never run."""
        tree = self._tree(text.strip(), "eval")
        return self._call(tree.body, depth=0)

    def parse_lines(self, text: str) -> list[T]:
        """Build each of the calls in a file's `text`, which start on lines of their own or follow a comma."""
        unindented = "\n".join(line.strip() for line in text.splitlines())
        built = []
        for statement in self._tree(unindented, "exec").body:
            tree = statement.value if isinstance(statement, ast.Expr) else ast.Constant(None)
            calls = tree.elts if isinstance(tree, ast.Tuple) else [tree]
            try:
                with named_by("a recipe file"):
                    built += [self._call(each, depth=0) for each in calls]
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
        arguments = [self._value(argument, depth, bool(inputs)) for argument in call.args]
        return self[name](*arguments, **options)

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
