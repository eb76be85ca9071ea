"""Read a request's values, and answer in JSON."""

import json
import math
from collections.abc import Awaitable, Callable
from datetime import date
from typing import TYPE_CHECKING, Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from soundalike.errors import SoundalikeError, require

if TYPE_CHECKING:
    from soundalike.web.explorer import Explorer

LARGEST_JSON = 2**25
ROUTES: list[Route] = []


class NotFoundError(SoundalikeError):
    pass


class TooLargeError(SoundalikeError):
    pass


class Values:
    """The named values of an address or a JSON object. An empty one counts as not given."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise SoundalikeError("expected a JSON object")
        self._values: dict[str, Any] = values

    def each(self, name: str) -> list[Any]:
        value = self._values.get(name)
        return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]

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
        try:
            return date.fromisoformat(text) if (text := self.text(name)) else None
        except ValueError:
            raise SoundalikeError(f"{name} must be a date such as 2019-05-22") from None

    def band(self) -> tuple[float, float] | None:
        low, high = self.number("low"), self.number("high")
        require(high is not None or low is None, "a band needs high as well as low")
        return None if high is None else (low or 0.0, high)


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    require(math.isfinite(number), f"{name} must be a number")
    return number


def as_json(content: object, status: int = 200) -> Response:
    # ASCII escapes carry even a file name that is not valid Unicode.
    text = json.dumps(content, allow_nan=False, separators=(",", ":"), default=lambda time: time.isoformat())
    return Response(text, status, media_type="application/json")


def refusal(message: str, status: int) -> Response:
    return as_json({"error": message}, status)


async def receive(request: Request, limit: int, keep: Callable[[bytes], object]) -> None:
    """Pass a body's pieces to `keep`, up to `limit` bytes, whatever length it declares."""
    declared, size = int(request.headers.get("content-length", 0)), 0
    too_large = TooLargeError(f"that is more than the {limit // 2**20:,} MB that can be sent")
    if declared > limit:
        raise too_large
    async for piece in request.stream():
        if (size := size + len(piece)) > limit:
            raise too_large
        keep(piece)


async def _values(request: Request) -> Values:
    values: Any = {name: request.query_params.getlist(name) for name in request.query_params}
    if request.method == "POST":
        body = bytearray()
        await receive(request, LARGEST_JSON, body.extend)
        try:
            values = json.loads(body or "{}")
        except (ValueError, RecursionError):
            raise SoundalikeError("the body is not JSON") from None
    return Values(values | request.path_params if isinstance(values, dict) else values)


def raw_route(method: str, path: str, answer: Callable[["Explorer", Request], Awaitable[object]]) -> None:
    async def endpoint(request: Request) -> Response:
        explorer: Explorer = request.app.state.explorer
        try:
            result = await answer(explorer, request)
        except SoundalikeError as error:
            return refusal(explorer.worded(str(error)), {NotFoundError: 404, TooLargeError: 413}.get(type(error), 400))
        except ClientDisconnect:
            return refusal("the request broke off", 400)
        except OSError as error:
            return refusal(f"{error.filename or 'the disk'}: {error.strerror}", 500)
        return result if isinstance(result, Response) else as_json(result)

    ROUTES.append(Route(path, endpoint, methods=[method]))


Handler = Callable[["Explorer", Values], object]


def route(method: str, path: str) -> Callable[[Handler], Handler]:
    """Register a function that gives a `Response`, or something to send as JSON. It runs in a thread."""

    def register(handler: Handler) -> Handler:
        async def answer(explorer: "Explorer", request: Request) -> object:
            return await run_in_threadpool(handler, explorer, await _values(request))

        raw_route(method, path, answer)
        return handler

    return register
