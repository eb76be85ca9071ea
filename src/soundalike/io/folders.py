"""Find the recordings in a folder."""

import os
from pathlib import Path

from soundalike.errors import require

_EXTENSIONS = "wav wave bwf rf64 w64 flac ogg oga opus mp3 m4a mp4 aac aif aiff aifc webm mka caf au wma wv ape amr ac3"
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())


def find_audio(folder: Path) -> list[str]:
    """Sorted paths of the audio files below `folder`, relative to it, with forward slashes."""
    require(folder.exists(), f"{folder}: no such folder")
    require(folder.is_dir(), f"{folder}: is a file, not a folder")
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        relative = Path(parent).relative_to(folder)
        found += [
            (relative / name).as_posix()
            for name in names
            if not name.startswith(".") and os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES
        ]
    require(found, f"{folder}: holds no audio files")
    return sorted(found)
