"""Nothing that a file names is downloaded unless the user says so."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from soundalike.errors import require

CONSENT = "SOUNDALIKE_DOWNLOAD"
"""The environment variable that answers the question beforehand."""

_file: ContextVar[str | None] = ContextVar("file", default=None)


@contextmanager
def named_by(file: str | os.PathLike[str]) -> Iterator[None]:
    """The recipes that are built in this block come from `file`, and were not typed by the user."""
    token = _file.set(os.fspath(file))
    try:
        yield
    finally:
        _file.reset(token)


def is_named_by_file() -> bool:
    return _file.get() is not None


def ask(model: str) -> None:
    """Return only if the user agrees to download `model`."""
    answer = os.environ.get(CONSENT, "")
    if not answer and _has_terminal():
        question = f"The model {model!r}, named in {_file.get()}, is not on this machine."
        print(f"{question} Download it from Hugging Face? [y/N]", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
    require(
        answer.strip().lower() in ("y", "yes"),
        f"the model {model!r} is not on this machine; to download it from Hugging Face, set {CONSENT}=yes",
    )


def _has_terminal() -> bool:
    """Whether someone would see a question. In the explorer, whose work runs on other threads, nobody would."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    # A progress bar stands in for sys.stderr, so the descriptor is asked.
    return is_main_thread and sys.stdin is not None and sys.stdin.isatty() and os.isatty(2)
