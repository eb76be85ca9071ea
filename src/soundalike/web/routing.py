"""Turn a function into a route that answers in JSON, errors included."""

import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from soundalike.errors import SoundalikeError
from soundalike.web.values import Values

if TYPE_CHECKING:
    from soundalike.web.explorer import Explorer

LARGEST_JSON = 2**25
ROUTES: list[Route] = []


class NotFoundError(SoundalikeError):
    pass


class TooLargeError(SoundalikeError):
    pass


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
            status = {NotFoundError: 404, TooLargeError: 413}.get(type(error), 400)
            return refusal(explorer.with_short_names(str(error)), status)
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
