"""Read a request's body and values."""

import json
import math
from collections.abc import Callable
from datetime import date
from typing import Any

from starlette.requests import Request

from soundalike.errors import SoundalikeError, require
from soundalike.web.refusals import TooLargeError

LARGEST_JSON = 2**25


class Values:
    """The named values of an address or a JSON object. An empty one counts as not given."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise SoundalikeError("expected a JSON object")
        self._values: dict[str, Any] = values

    def each(self, name: str) -> list[Any]:
        value = self._values.get(name)
        given = value if isinstance(value, list) else [value]
        return [each for each in given if each not in (None, "")]

    def text(self, name: str) -> str | None:
        value = next(iter(self.each(name)), None)
        require(value is None or isinstance(value, str), f"{name} must be text")
        return value

    def number(self, name: str) -> float | None:
        return next((_number(name, each) for each in self.each(name)), None)

    def whole(self, name: str, default: int, most: int = 2**53) -> int:
        return next(iter(self.wholes(name, most)), default)

    def wholes(self, name: str, most: int = 2**53) -> list[int]:
        numbers = [_number(name, each) for each in self.each(name)]
        is_right = all(each.is_integer() and 0 <= each <= most for each in numbers)
        require(is_right, f"{name} must be a whole number from 0 to {most:,}")
        return list(map(int, numbers))

    def flag(self, name: str) -> bool:
        return bool(self.whole(name, 0, 1))

    def day(self, name: str) -> date | None:
        text = self.text(name)
        try:
            return date.fromisoformat(text) if text else None
        except ValueError:
            raise SoundalikeError(f"{name} must be a date such as 2019-05-22") from None

    def band(self) -> tuple[float, float] | None:
        low = self.number("low")
        high = self.number("high")
        require(high is not None or low is None, "a band needs high as well as low")
        return None if high is None else (low or 0.0, high)


async def values_of(request: Request) -> Values:
    """Those of its path, and of its query string or, for a POST, its JSON body."""
    values: Any = {name: request.query_params.getlist(name) for name in request.query_params}
    if request.method == "POST":
        body = bytearray()
        await receive(request, LARGEST_JSON, body.extend)
        try:
            values = json.loads(body or "{}")
        except (ValueError, RecursionError):
            raise SoundalikeError("the body is not JSON") from None
    return Values(values | request.path_params if isinstance(values, dict) else values)


async def receive(request: Request, limit: int, keep: Callable[[bytes], object]) -> None:
    """Pass a body's pieces to `keep`, up to `limit` bytes, whatever length it declares."""
    too_large = TooLargeError(f"that is more than the {limit // 2**20:,} MB that can be sent")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    async for piece in request.stream():
        size += len(piece)
        if size > limit:
            raise too_large
        keep(piece)


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    require(math.isfinite(number), f"{name} must be a number")
    return number
