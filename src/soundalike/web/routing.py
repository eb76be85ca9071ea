"""Turn a function into a route that answers in JSON, errors included."""

import json
from collections.abc import Awaitable, Callable

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from soundalike.errors import SoundalikeError
from soundalike.web.explorer import Explorer
from soundalike.web.refusals import STATUSES
from soundalike.web.values import Values, values_of

ROUTES: list[Route] = []


def as_json(content: object, status: int = 200) -> Response:
    # ASCII escapes carry even a file name that is not valid Unicode.
    text = json.dumps(content, allow_nan=False, separators=(",", ":"), default=lambda time: time.isoformat())
    return Response(text, status, media_type="application/json")


def refusal(message: str, status: int) -> Response:
    return as_json({"error": message}, status)


def raw_route(method: str, path: str, answer: Callable[[Explorer, Request], Awaitable[object]]) -> None:
    async def endpoint(request: Request) -> Response:
        explorer: Explorer = request.app.state.explorer
        try:
            result = await answer(explorer, request)
        except SoundalikeError as error:
            status = STATUSES.get(type(error), 400)
            return refusal(explorer.with_short_names(str(error)), status)
        except ClientDisconnect:
            return refusal("the request broke off", 400)
        except OSError as error:
            return refusal(f"{error.filename or 'the disk'}: {error.strerror}", 500)
        return result if isinstance(result, Response) else as_json(result)

    ROUTES.append(Route(path, endpoint, methods=[method]))


Handler = Callable[[Explorer, Values], object]


def route(method: str, path: str) -> Callable[[Handler], Handler]:
    """Register a function that gives a `Response`, or something to send as JSON. It runs in a thread."""

    def register(handler: Handler) -> Handler:
        async def answer(explorer: Explorer, request: Request) -> object:
            values = await values_of(request)
            return await run_in_threadpool(handler, explorer, values)

        raw_route(method, path, answer)
        return handler

    return register
