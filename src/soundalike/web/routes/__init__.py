"""The API. Each route turns a request into one library call, and its result into JSON."""

from soundalike.web.exchange import ROUTES
from soundalike.web.routes import audio, folder, labels, maps, search  # noqa: F401 - importing a route registers it

__all__ = ["ROUTES"]
