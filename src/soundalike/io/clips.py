"""Stretches of recordings, exported as audio files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from soundalike.errors import require
from soundalike.io.audio import Clip, Decoder, write_float_wav
from soundalike.io.exported_audio import clip_name
from soundalike.io.output import check_destination, replacing
from soundalike.regions import Region


class Audio(NamedTuple):
    """A recording that labels refer to."""

    clip: Clip
    seconds: float
    rate: int


def write_clips(named: Sequence[tuple[Region, str]], recordings: Mapping[str, Audio], folder: Path) -> list[Path]:
    """Write each region as a numbered WAV file, with its name, which may be empty, in the file's."""
    folder.mkdir(parents=True, exist_ok=True)
    clips = {}
    for number, (region, label) in enumerate(named, 1):
        audio = recordings[region.file]
        start, end = region.span
        require(start < audio.seconds, f"{region.file}: ends at {audio.seconds:.2f} s, before its label at {start:g} s")
        path = check_destination(folder / clip_name(number, label, region.file, start), audio=True)
        clips[path] = audio.clip, start, min(end, audio.seconds)
    for path, (clip, start, end) in clips.items():
        with Decoder.of(clip) as decoder, replacing(path, audio=True) as scratch:
            write_float_wav(scratch, decoder.blocks(start, end), decoder.rate)
    return list(clips)
