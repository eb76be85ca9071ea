"""Loops that numba compiles on first use and caches on disk."""

import logging
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class compiled(Generic[Arguments, Outcome]):
    """Decorator for a module-level loop. numba is imported when the loop is first called.

    Compiled loops may call one another. Division by zero gives infinity or NaN, as in NumPy. Each new
    dtype or memory layout of an argument compiles the loop again, so pass contiguous arrays of one dtype.
    """

    # Enough freedom to vectorise sums, and none that changes what infinity and NaN do.
    _arithmetic: tuple[str, ...] = ("contract", "reassoc", "nsz", "arcp")

    def __init__(self, function: Callable[Arguments, Outcome]) -> None:
        self.py_func = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Arguments.args, **options: Arguments.kwargs) -> Outcome:
        with nullcontext() if self._dispatcher.signatures else self._notice_of_compiling():
            outcome: Outcome = self._dispatcher(*arguments, **options)
        return outcome

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, fastmath={*self._arithmetic}, error_model="numpy")(self.py_func)
        with suppress(RuntimeError):  # a read-only install with no home has nowhere to keep compiled code
            dispatcher.enable_caching()
        return dispatcher

    def _notice_of_compiling(self) -> Any:
        """A context that explains the wait, unless the loop comes from the cache."""
        from numba.core import event

        dispatcher = self._dispatcher
        name = self.py_func.__name__.strip("_")

        class Notice(event.Listener):  # type: ignore[misc]
            def on_start(self, started: Any) -> None:
                if started.data["dispatcher"] is dispatcher:
                    logging.getLogger("soundalike").warning("compiling %s; later runs will not need to", name)

            def on_end(self, ended: Any) -> None:
                """numba requires it."""

        return event.install_listener("numba:compile", Notice())

    @property
    def _numba_type_(self) -> Any:
        """How numba sees this object when another loop calls it."""
        return self._dispatcher._numba_type_

    def __reduce__(self) -> str:
        return self.py_func.__name__


class compiled_in_order(compiled[Arguments, Outcome]):
    """The same, with sums kept in the order written: for a recursion whose newest term must come last."""

    _arithmetic = ("contract",)
