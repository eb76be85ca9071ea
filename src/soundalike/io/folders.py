"""Find the recordings in a folder."""

import os
import re
from collections import deque
from pathlib import Path

from soundalike.errors import SoundalikeError, require

_EXTENSIONS = "wav wave bwf rf64 w64 flac ogg oga opus mp3 m4a mp4 aac aif aiff aifc webm mka caf au wma wv ape amr ac3"
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())

_LITTER = frozenset(("$recycle.bin", "recycler", "system volume information", "__macosx", "@eadir", "lost+found"))

_SURELY_AUDIO = re.compile(rb"(RIFF|RIFX|RF64|BW64)....WAVE|FORM....AIF[FC]|fLaC", re.DOTALL)
_PERHAPS_AUDIO = re.compile(
    rb"OggS|ID3|\xff[\xfb\xfa\xf3\xf2\xe3\xe2\xf1\xf9]|\x1aE\xdf\xa3|....ftyp(M4|mp4|iso|3g|qt|dash)|RIFF....AVI"
    rb"|riff|caff|\.snd|wvpk|MAC |TTA1|#!AMR|NIST_1A|0&\xb2u",
    re.DOTALL,
)


def find_audio(folder: Path) -> list[str]:
    """Sorted paths of the audio files below `folder`, relative to it, with forward slashes.

    A file counts if it has an audio extension, or else if its content is audio.
    """
    require(folder.exists(), f"{folder}: no such folder")
    require(folder.is_dir(), f"{folder}: is a file, not a folder")
    found, root = [], folder.resolve()
    waiting, seen = deque([""]), {_identity(each) for each in root.parents}
    while waiting:
        prefix = waiting.popleft()
        try:
            if (identity := _identity(folder / prefix)) in seen:
                continue
            seen.add(identity)
            entries = sorted(os.scandir(folder / prefix), key=lambda entry: entry.name)
        except OSError:
            if not prefix:
                raise
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            is_link = entry.is_symlink()
            if not (os.path.isdir(entry) if is_link else entry.is_dir()):
                found += [prefix + entry.name] if _is_audio(entry) else []
            elif entry.name.lower() not in _LITTER:
                # Links come last, so that a folder is known by its real name where it has one here.
                (waiting.append if is_link else waiting.appendleft)(f"{prefix}{entry.name}/")
    require(found, f"{folder}: holds no audio files")
    return sorted(found)


def _identity(folder: Path) -> object:
    stat = folder.stat()
    return (stat.st_dev, stat.st_ino) if stat.st_ino else folder.resolve()


def _is_audio(entry: os.DirEntry[str]) -> bool:
    is_file = os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
    if os.path.splitext(entry.name)[1].lower() in AUDIO_SUFFIXES:
        return is_file or not os.path.exists(entry)  # a broken link has a problem to report; a pipe would hang
    return is_file and holds_audio(entry.path)


def holds_audio(path: str | os.PathLike[str]) -> bool:
    """Whether a file's content is audio, whatever it is called."""
    try:
        with open(path, "rb", buffering=0) as file:
            head = file.read(12)
        if not _PERHAPS_AUDIO.match(head):
            return bool(_SURELY_AUDIO.match(head))
        from soundalike.io.audio import Decoder

        with Decoder(path):
            return True
    except (OSError, SoundalikeError):
        return False
