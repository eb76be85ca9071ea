"""Decode audio files to mono float32, a block at a time."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require

# FFmpeg also follows playlists and the like, which would let one file open others.
CONTAINERS = "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,ac3,eac3,mov,matroska,asf,amr,ape,tta,wv,nistsphere"

BLOCK = 2**16


@dataclass(frozen=True)
class Clip:
    """A recording, or its stretch from `start` to `end` seconds."""

    path: str | os.PathLike[str]
    start: float = 0.0
    end: float | None = None

    def __post_init__(self) -> None:
        require(0 <= self.start < math.inf, f"{self.path}: start must be 0 s or later, not {self.start:g}")
        require(self.end is None or self.start < self.end < math.inf, f"{self.path}: end must come after start")


class UnreadableAudioError(SoundalikeError):
    """A file that gives no audio at all."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class Decoder:
    """One pass over a file's audio. Lengths count decoded samples, whatever the header says."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.samples = 0
        self.problem: str | None = None
        """What was wrong with the audio that has been decoded so far."""
        with ExitStack() as resources:
            try:
                file = resources.enter_context(self.path.open("rb"))
                if not file.peek(1):
                    raise UnreadableAudioError(self.path, "the file is empty")
                options = {"format_whitelist": CONTAINERS}
                container = av.open(file, "r", container_options=options, metadata_errors="replace")
                self._container = resources.enter_context(container)
            except av.FFmpegError:
                raise UnreadableAudioError(self.path, "not audio in any known format") from None
            except OSError as error:
                raise UnreadableAudioError(self.path, f"cannot be read: {error.strerror}") from None
            self._frames = self._decode()
            self._first = next(self._frames, None)
            if self._first is None:
                raise UnreadableAudioError(self.path, "holds no audio that can be decoded")
            self.rate: int = self._first.sample_rate
            self.channels: int = self._first.layout.nb_channels
            self._resources = resources.pop_all()

    @property
    def seconds(self) -> float:
        """Audio decoded so far."""
        return self.samples / self.rate

    def blocks(self, start: float = 0.0, end: float | None = None) -> Iterator[Array]:
        """Mono samples from `start` to `end` seconds."""
        first, stop = round(start * self.rate), None if end is None else round(end * self.rate)
        for frame in self._joined_frames():
            at = self.samples
            self.samples += frame.samples
            if self.samples > first:
                yield self._mono(frame)[max(0, first - at) : None if stop is None else stop - at]
            if stop is not None and self.samples >= stop:
                return
        require(self.samples > first, f"{self.path}: ends at {self.seconds:.2f} s, before the start at {start:g} s")

    def _decode(self) -> Iterator[av.AudioFrame]:
        if not self._container.streams.audio:
            return
        try:
            yield from self._container.decode(audio=0)
        except (av.FFmpegError, OSError):
            self.problem = "damaged part of the way through; the audio before the damage is used"

    def _joined_frames(self) -> Iterator[av.AudioFrame]:
        # Codecs give as few as 64 samples at a time; joining them inside FFmpeg saves a NumPy call for each.
        queue = av.AudioFifo()
        frame = self._first
        while frame is not None:
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:
                self.problem = "changes its rate or channels part of the way through; the audio before that is used"
                break
            if queue.samples >= BLOCK and (joined := queue.read()):
                yield joined
            frame = next(self._frames, None)
        if joined := queue.read():
            yield joined

    def _mono(self, frame: av.AudioFrame) -> Array:
        stored = frame.to_ndarray()
        samples = to_float(stored if frame.format.is_planar else stored.reshape(-1, self.channels).T)
        if stored.dtype.kind == "f" and not np.isfinite(samples).all():
            self.problem = self.problem or "holds samples that are not numbers; they are read as silence"
            samples = np.nan_to_num(samples, nan=0.0, posinf=0.0, neginf=0.0)
        return mix_down(samples)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()


def to_float(samples: Array) -> Array:
    """Samples as float32, with an integer type's full scale at 1."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    scaled = np.multiply(samples, np.float32(2.0 ** (1 - 8 * samples.itemsize)), dtype=np.float32)
    return scaled - np.float32(1) if samples.dtype.kind == "u" else scaled


def mix_down(channels: Array) -> Array:
    """One signal from float32 (channels, samples)."""
    mono: Array = channels[0] if len(channels) == 1 else np.full(len(channels), 1 / len(channels), "f4") @ channels
    return mono


def read(clip: Clip) -> tuple[Array, int]:
    """All of a clip's mono samples, and their rate."""
    with Decoder(clip.path) as decoder:
        return np.concatenate(list(decoder.blocks(clip.start, clip.end))), decoder.rate


def write_wav(path: str | os.PathLike[str], blocks: Iterable[Array], rate: int) -> None:
    """Save mono samples as 16-bit WAV."""
    import wave

    with wave.open(os.fspath(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for block in blocks:
            file.writeframes(np.clip(np.rint(block * 32768), -32768, 32767).astype(np.int16).tobytes())
