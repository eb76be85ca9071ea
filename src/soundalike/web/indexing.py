"""Update the index in the background."""

import logging
from threading import Event, Lock, Thread
from time import monotonic
from typing import Any

from soundalike.errors import SoundalikeError
from soundalike.index import Index


class Indexing:
    def __init__(self, index: Index, jobs: int | None) -> None:
        self._index = index
        self._jobs = jobs
        self._turn = Lock()
        self._stop = Event()
        self._thread: Thread | None = None
        self._began = 0.0
        self._share = 0.0
        self._error: str | None = None
        self.runs = 0

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self) -> None:
        with self._turn:
            if not self.is_running:
                self._stop.clear()
                self._began = monotonic()
                self._share = 0.0
                self._error = None
                self.runs += 1
                self._thread = Thread(target=self._run, daemon=True)
                self._thread.start()

    def stop(self) -> None:
        """End the run, keeping its finished work."""
        self._stop.set()
        self.wait()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def state(self) -> dict[str, Any]:
        share = self._share
        spent = monotonic() - self._began
        left = spent * (1 - share) / share if self.is_running and share and spent > 3 else None
        return {"running": self.is_running, "share": share, "seconds_left": left, "error": self._error}

    def _run(self) -> None:
        try:
            self._index.update(jobs=self._jobs, progress=self._note, stop=self._stop)
        except (SoundalikeError, OSError) as error:
            self._error = str(error)
            logging.getLogger("soundalike").warning("Indexing stopped: %r", self._error)
        except Exception:
            self._error = "It failed unexpectedly; the terminal says why."
            raise

    def _note(self, done: float, total: float) -> None:
        self._share = done / total if total else 1.0
