"""The names of the audio that soundalike itself writes, and how to tell it from recordings."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from soundalike.io.wav import float_header

_CLIP = re.compile(r"[0-9]{4,}_([^/]+)_[0-9]+\.[0-9]{2}s\.\w+")
_COMPONENT = re.compile(r"(.+)-[A-H]-(?:query|hit)\.wav")
_USUAL_EXPLANATION = re.compile(r"hit-[0-9]+|why")


def clip_name(number: int, label: str, source: str, start: float) -> str:
    """The name of a clip that begins `start` seconds into the recording `source`. The label may be empty."""
    words = [f"{number:04d}", _shortened(label), _shortened_stem(source), f"{start:.2f}s.wav"]
    return "_".join(filter(None, words))


def is_clip_name(name: str) -> bool:
    return bool(_CLIP.fullmatch(name))


def without_exports(folder: Path, files: Sequence[str]) -> list[str]:
    """`files`, less the clips of any of them and the sounds of explanations, unless there is nothing else."""
    suspects = [file for file in files if file.endswith(("s.wav", "-query.wav", "-hit.wav"))]
    if not suspects:
        return list(files)
    stems = set(map(_shortened_stem, files))
    exports = {file for file in suspects if _is_clip(folder, file, stems) or _is_component(folder, file)}
    return [file for file in files if file not in exports] or list(files)


def _shortened(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).encode()[:80].decode(errors="ignore")


def _shortened_stem(file: str) -> str:
    return _shortened(os.path.splitext(os.path.basename(file))[0])


def _is_clip(folder: Path, file: str, stems: set[str]) -> bool:
    match = _CLIP.fullmatch(os.path.basename(file))
    if not match:
        return False
    # The label and the source's name may both hold underscores, so the source may begin after any of them.
    words = match[1].split("_")
    has_source = any("_".join(words[first:]) in stems for first in range(len(words)))
    return has_source and _has_clip_header(folder / file)


def _has_clip_header(path: Path) -> bool:
    """A user's own file may be named like a clip, but is hardly written like one too."""
    try:
        with path.open("rb", buffering=0) as file:
            header = file.read(len(float_header(0, 0)))
    except OSError:
        return False
    rate = int.from_bytes(header[24:27], "little")
    size = int.from_bytes(header[-4:], "little")
    return header == float_header(rate, size)


def _is_component(folder: Path, file: str) -> bool:
    path = PurePosixPath(file)
    match = _COMPONENT.fullmatch(path.name)
    if not match:
        return False
    picture = folder / path.with_name(f"{match[1]}.png")
    return bool(_USUAL_EXPLANATION.fullmatch(match[1])) or os.path.exists(picture)
