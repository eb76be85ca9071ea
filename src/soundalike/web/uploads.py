"""Files that were dropped on the page to search with. They last until the server stops."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from soundalike.errors import SoundalikeError
from soundalike.index import Recording
from soundalike.io.audio import Clip, UnreadableAudioError, measured
from soundalike.web.values import receive

LARGEST = 200 * 2**20
KEPT = 10
PREFIX = "dropped-"


class Upload(NamedTuple):
    path: Path
    recording: Recording


class Uploads:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="soundalike-", ignore_cleanup_errors=True)
        self.by_id: dict[str, Upload] = {}

    async def add(self, request: Request, name: str) -> str:
        """Keep a request's body if it is audio, and return its id. `name` is only ever shown."""
        key = PREFIX + secrets.token_hex(8)
        path = Path(self._folder.name) / key
        try:
            with path.open("wb") as file:
                await receive(request, LARGEST, file.write)
            seconds, rate = await run_in_threadpool(measured, Clip(path))
            self.by_id[key] = Upload(path, Recording(name, seconds, rate))
        except UnreadableAudioError as error:
            raise SoundalikeError(f"{name}: {error.cause}") from None
        finally:
            if key not in self.by_id:
                path.unlink(missing_ok=True)
        for oldest in list(self.by_id)[:-KEPT]:
            self.by_id.pop(oldest).path.unlink(missing_ok=True)
        return key

    def close(self) -> None:
        self._folder.cleanup()
