"""What the parts of an `Index` may ask of it, so that none of them imports it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from soundalike.index.recordings import Recording
from soundalike.index.store.reader import Store
from soundalike.io.audio import Clip

USUAL_PATH = Path(".soundalike", "index.sqlite")
"""Where a folder keeps its index, unless it is told another place."""


class IndexedFolder(Protocol):
    folder: Path
    path: Path

    @property
    def exists(self) -> bool: ...
    @property
    def store(self) -> Store: ...
    def created(self) -> Store: ...
    def recordings(self, files: Iterable[str] | None = None) -> dict[str, Recording]: ...
    def locate(self, clip: Clip) -> Clip: ...
    def name_of(self, path: str | os.PathLike[str]) -> str | None: ...
