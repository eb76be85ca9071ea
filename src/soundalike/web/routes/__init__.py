"""The API. Each route turns a request into one library call, and its result into JSON."""

from soundalike.web.routes import audio, classifier, folder, labels, maps, search  # noqa: F401 - registers them
from soundalike.web.routing import ROUTES

__all__ = ["ROUTES"]
