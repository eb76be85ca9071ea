"""Keep other web sites away from the explorer."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from soundalike.web.routing import refusal

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        objection = _objection(Headers(scope=scope), scope["path"]) if scope["type"] == "http" else None
        responder = refusal(objection, 403) if objection else self.app
        await responder(scope, receive, send_with_headers)


def _objection(headers: Headers, path: str) -> str | None:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):  # a site can point its own name at 127.0.0.1
        return "the explorer answers only to 127.0.0.1 and localhost"
    is_from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and path != "/"
    if is_from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
        return "requests from other sites are refused"
    return None
