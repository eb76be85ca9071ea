"""Find the recordings in a folder."""

import errno
import os
import posixpath
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from soundalike.errors import SoundalikeError, require
from soundalike.io.exported_audio import without_exports

Inputs: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_EXTENSIONS = "wav wave bwf rf64 w64 flac ogg oga opus mp3 m4a mp4 aac aif aiff aifc webm mka caf au wma wv ape amr ac3"
AUDIO_SUFFIXES = frozenset(f".{extension}" for extension in _EXTENSIONS.split())

_ZERO_CROSSINGS = "holds zero crossings, not audio; use full-spectrum WAV files, or open it in Anabat Insight"
_CLOSED_FORMATS = {
    ".wac": "is in Wildlife Acoustics' WAC format; convert it to WAV with Kaleidoscope",
    ".w4v": "is in Wildlife Acoustics' W4V format; convert it to WAV with Kaleidoscope",
    ".sud": "is in SoundTrap's SUD format; convert it to WAV with SoundTrap Host",
    ".dtg": "is in DTAG's format; convert it to WAV with the tag's own software",
    ".dsg": "is in Loggerhead's DSG format; convert it to WAV with the maker's software",
    ".raw": "has no header to give its sample rate; if it is audio, such as a batcorder's, convert it to WAV",
    **dict.fromkeys((".dss", ".ds2", ".dvf"), "is in a voice recorder's format; convert it with the maker's software"),
    **dict.fromkeys((".zc", ".zca"), _ZERO_CROSSINGS),
    # An Anabat's extension is the second at which the file began.
    **{f".{second:02d}#": _ZERO_CROSSINGS for second in range(60)},
}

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
    """Sorted paths of the recordings below `folder`, relative to it, with forward slashes.

    A file counts if it has an audio extension, or else if its content is audio. So that they are reported, files in a
    recorder's closed format count too, and so does a subfolder that cannot be read, whose path ends in a slash.
    Clips that were exported from the folder's own recordings do not count.
    """
    require(folder.exists(), f"{folder}: no such folder")
    require(folder.is_dir(), f"{folder}: is a file, not a folder")
    found = sorted(_walk(folder))
    require(found, f"{folder}: holds no audio files")
    return without_exports(folder, found)


def _walk(folder: Path) -> Iterator[str]:
    waiting = deque([""])
    seen = {_identity(each) for each in folder.resolve().parents}
    while waiting:
        prefix = waiting.popleft()
        try:
            entries = _unseen_entries(folder / prefix, seen)
        except OSError:
            if not prefix:
                raise
            yield prefix
            continue
        for entry in entries:
            if not _may_be_folder(entry):
                if _is_recording(entry):
                    yield prefix + entry.name
            elif entry.is_symlink():  # links come last, so that a folder is known by its real name where it has one
                waiting.append(f"{prefix}{entry.name}/")
            else:
                waiting.appendleft(f"{prefix}{entry.name}/")


def _unseen_entries(folder: Path, seen: set[object]) -> list[os.DirEntry[str]]:
    """What a folder holds, less litter; nothing if the folder is in `seen`, to which it is added."""
    identity = _identity(folder)
    if identity in seen:
        return []
    seen.add(identity)
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    return [entry for entry in entries if not entry.name.startswith(".") and entry.name.lower() not in _LITTER]


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return entry.is_dir()
    try:
        entry.stat()
    except OSError as error:  # it may lead to a drive that is not plugged in
        return error.errno != errno.ELOOP and not _suffix(entry.name)
    return entry.is_dir()


def obstacle(path: str | os.PathLike[str]) -> str | None:
    """Why a path that `find_audio` lists can give no audio, and what to do, if its name alone tells."""
    if os.fspath(path).endswith("/"):
        return "is a folder that cannot be read; check its permissions, and that its drive is connected"
    return _CLOSED_FORMATS.get(_suffix(path))


def _suffix(path: str | os.PathLike[str]) -> str:
    return os.path.splitext(path)[1].lower()


def find_inputs(inputs: Inputs) -> dict[str, Path]:
    """Each recording among some files and folders, once, named relative to the folder if that is the only input."""
    given = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    require(given, "name at least one file or folder")
    found: dict[Path, str] = {}
    for each in given:
        require(isinstance(each, str | os.PathLike), f"give paths of files or folders, not {type(inputs).__name__}")
        path = Path(each)
        require(path.exists(), f"{path}: no such file or folder")
        names = find_audio(path) if path.is_dir() else [""]
        for name in names:
            shown = name if name and len(given) == 1 else (path / name).as_posix()
            found.setdefault(Path(os.path.abspath(path / name)), shown)
    return {file: path for path, file in found.items()}


def subfolder_name(text: str, root: Path) -> str:
    """The path within `root` of a folder that was typed with or without the end, or all, of `root`'s own path."""
    path = Path(posixpath.normpath(text.replace("\\", "/")))
    top = Path(os.path.abspath(root)).parts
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


def _is_recording(entry: os.DirEntry[str]) -> bool:
    is_file = os.path.isfile(entry) if entry.is_symlink() else entry.is_file()
    if _suffix(entry.name) in AUDIO_SUFFIXES or obstacle(entry.name):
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
