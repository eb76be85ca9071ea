"""Find the recordings in a folder."""

import os
import posixpath
import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from soundalike.errors import SoundalikeError, require

Inputs: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_EXTENSIONS = "wav wave bwf rf64 w64 flac ogg oga opus mp3 m4a mp4 aac aif aiff aifc webm mka caf au wma wv ape amr ac3"
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())

_LITTER = frozenset(("$recycle.bin", "recycler", "system volume information", "__macosx", "@eadir", "lost+found"))

# Closing a file drops every lock that the process has on it, so an index must not even be peeked at.
_INDEX_FILE = re.compile(r".*\.(sqlite|db)(-wal|-shm|-journal|\.lock)?", re.DOTALL)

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


def find_inputs(inputs: Inputs) -> dict[str, Path]:
    """Each recording among some files and folders, once, named relative to the folder if that is the only input."""
    given = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    require(given, "name at least one file or folder")
    found: dict[Path, str] = {}
    for each in given:
        require(isinstance(each, str | os.PathLike), f"give paths of files or folders, not {type(inputs).__name__}")
        path = Path(each)
        require(path.exists(), f"{path}: no such file or folder")
        for name in find_audio(path) if path.is_dir() else [""]:
            shown = name if name and len(given) == 1 else (path / name).as_posix()
            found.setdefault(Path(os.path.abspath(path / name)), shown)
    return {file: path for path, file in found.items()}


def subfolder_name(text: str, root: Path) -> str:
    """The path within `root` of a folder that was typed with or without the end, or all, of `root`'s own path."""
    path, top = Path(posixpath.normpath(text.replace("\\", "/"))), Path(os.path.abspath(root)).parts
    if path.is_absolute() or not os.path.exists(root / path):
        for count in range(len(top), 0, -1):
            if path.parts[:count] == top[-count:]:
                return Path(*path.parts[count:]).as_posix()
    return path.as_posix()


def folded(name: str) -> str:
    """A name without its case, and with accents stored one way. macOS stores them in another."""
    return unicodedata.normalize("NFC", name).casefold()


def _identity(folder: Path) -> object:
    stat = folder.stat()
    return (stat.st_dev, stat.st_ino) if stat.st_ino else folder.resolve()


def _is_audio(entry: os.DirEntry[str]) -> bool:
    is_file = os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
    if os.path.splitext(entry.name)[1].lower() in AUDIO_SUFFIXES:
        return is_file or not os.path.exists(entry)  # a broken link has a problem to report; a pipe would hang
    return is_file and not _INDEX_FILE.fullmatch(entry.name) and holds_audio(entry.path)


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
