"""WAV files: their chunks, and plain PCM read straight from the disk.

Most of an archive is plain PCM. Reading it here is cheaper than through FFmpeg, and its length can then come from
the file's own size where the header is wrong.
"""

import os
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from soundalike.arrays import Array
from soundalike.io import triggered
from soundalike.io.source import BLOCK, UnreadableAudioError, between_gaps, cut_short

CHUNK_LIMIT = 1000
_PCM = 1
_FLOAT = 3
_EXTENSIBLE = 0xFFFE
_TYPES = {(_PCM, 1): "u1", (_PCM, 2): "i2", (_PCM, 3): "i4", (_PCM, 4): "i4", (_FLOAT, 4): "f4", (_FLOAT, 8): "f8"}
_TRAILERS = (b"LIST", b"guan", b"id3 ", b"ID3", b"TAG", b"APET", b"wamd", b"bext", b"iXML", b"cue ", b"JUNK")
_MAX_SIZE = 0x7FFF0000
"""Programs that cannot go back to the header write a size above this."""


class Chunk(NamedTuple):
    offset: int
    size: int


class Wav:
    """The chunks of a RIFF, RIFX or RF64 file. `chunks` is empty for any other."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = os.fstat(file.fileno()).st_size
        self.chunks: dict[bytes, list[Chunk]] = {}
        self.promised = 0
        """Bytes of audio, by the header."""
        head = self._read(0, 12)
        self.order = ">" if head[:4] == b"RIFX" else "<"
        if is_wav(head):
            self._walk(12)
            # A spoilt size in the metadata must not hide the audio behind it.
            for name in (b"fmt ", b"data"):
                if name not in self.chunks and (at := self._read(0, 2**17).find(name)) > 0:
                    self._walk(at)

    def contents(self, name: bytes, limit: int = 2**16) -> list[bytes]:
        """The beginning of each chunk of this name."""
        return [self._read(offset, min(size, limit)) for offset, size in self.chunks.get(name, [])]

    def _walk(self, at: int) -> None:
        for _ in range(CHUNK_LIMIT):
            header = self._read(at, 8)
            if len(header) < 8 or not _is_name(header[:4]):
                return
            name, size = struct.unpack(f"{self.order}4sI", header)
            if name == b"data" and name not in self.chunks:
                size = self._audio_bytes(at + 8, size)
            self.chunks.setdefault(name, []).append(Chunk(at + 8, size))
            at += 8 + size
            at += size % 2 and self._read(at, 1) == b"\0"  # not every writer pads

    def _audio_bytes(self, offset: int, size: int) -> int:
        if size == 0xFFFFFFFF and len(sizes := b"".join(self.contents(b"ds64", 16))) >= 16:
            size = self.promised = int.from_bytes(sizes[8:16], "little")
        elif size < _MAX_SIZE:
            self.promised = size
        for wrapped in range(size, self.size - offset + 1, 2**32):  # sizes start again from 0 at 4 GiB
            if self._ends_audio(offset + wrapped, has_size=size > 0):
                return wrapped
        return self.size - offset

    def _ends_audio(self, at: int, *, has_size: bool) -> bool:
        after = self._read(at, 4096)
        for header in (after[:8], after[1:9]):
            fits = len(header) == 8 and at + 8 + struct.unpack(f"{self.order}I", header[4:])[0] <= self.size
            if header.startswith(_TRAILERS) or (re.fullmatch(rb"[\w ]{4}", header[:4]) and fits):
                return True
        return has_size and (len(after) < 1024 or not any(after + self._read(max(at, self.size - 4096), 4096)))

    def _read(self, at: int, count: int) -> bytes:
        self.file.seek(at)
        return self.file.read(count)


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:12] == b"WAVE"


def _is_name(name: bytes) -> bool:
    return all(32 <= byte < 127 for byte in name)


class PcmSource:
    def __init__(self, wav: Wav, rate: int, channels: int, width: int, stored: str) -> None:
        self._wav = wav
        self._width = width
        self._type = np.dtype(wav.order + stored)
        self._data = wav.chunks[b"data"][0]
        self._stored_length = self._data.size // (channels * width)
        self._length = self._stored_length
        self.rate = rate
        self.channels = channels
        self.expected: int | None = self._length
        self.reached = 0
        self.problem: str | None = None
        self.gaps: Sequence[tuple[int, int]] = ()

    def blocks(self, first: int) -> Iterator[Array]:
        for at in range(first, self._length, BLOCK):
            block = self._read(at, min(BLOCK, self._length - at))
            if not block.size:
                return
            self.reached = at + block.shape[1]
            yield block
        self.reached = self._length
        promised = self._wav.promised // (self.channels * self._width)
        if promised > self._stored_length + 1:
            self.problem = cut_short(self._length, self._length + promised - self._stored_length, self.rate)

    def _read(self, first: int, count: int) -> Array:
        """(channels, up to `count`) samples."""
        frame = self.channels * self._width
        raw = np.empty(count * frame + 2, np.uint8)  # a spare byte at each end
        self._wav.file.seek(self._data.offset + first * frame)
        room = raw[1:-1] if self._width == 3 else raw[:-2]
        count = self._wav.file.readinto(room) // frame  # type: ignore[attr-defined]
        return self._samples(raw, count * self.channels).reshape(count, self.channels).T

    def _samples(self, raw: Array, count: int) -> Array:
        if self._width != 3:
            return raw[: count * self._width].view(self._type)
        # Overlapping 32-bit words, each with a 24-bit sample at its top.
        words: Array = np.ndarray((count,), self._type, raw, int(self._wav.order == ">"), (3,))
        return words & np.int32(-256)

    def close(self) -> None:
        pass


class TriggeredSource(PcmSource):
    """An AudioMoth's file with the silence that it left out put back, so that every sample has its true time."""

    def __init__(self, wav: Wav, rate: int) -> None:
        super().__init__(wav, rate, 1, 2, "i2")
        self.left_out = triggered.find_gaps(wav.file.name, *self._data)
        self.gaps = list(zip(self.left_out.starts.tolist(), self.left_out.ends.tolist(), strict=True))
        self.expected = self._length = round(self.left_out.true_sample(self._stored_length))
        if self._length > triggered.LONGEST * rate:
            raise UnreadableAudioError(Path(wav.file.name), "is damaged: the silences that it counts last over a week")

    def _read(self, first: int, count: int) -> Array:
        block = np.zeros((1, count), self._type)
        for start, end in between_gaps(self.gaps, first, first + count):
            recorded = super()._read(self.left_out.stored_sample(start), end - start)
            block[:, start - first : start - first + recorded.shape[1]] = recorded
        return block


def pcm_source(file: BinaryIO) -> PcmSource | None:
    """A reader for `file`, if it is a WAV file of plain PCM."""
    wav = Wav(file)
    layout = wav.contents(b"fmt ", 26)[0] if b"fmt " in wav.chunks else b""
    if len(layout) < 16 or b"data" not in wav.chunks:
        return None
    code, channels, rate, _, frame, bits = struct.unpack(f"{wav.order}HHIIHH", layout[:16])
    if code == _EXTENSIBLE and len(layout) == 26:
        (code,) = struct.unpack(f"{wav.order}H", layout[24:])
    width = (bits + 7) // 8
    if not ((code, width) in _TYPES and 1 <= channels <= 256 and frame == channels * width and rate > 0):
        return None
    if (code, width, channels) == (_PCM, 2, 1) and _may_be_triggered(wav):
        return TriggeredSource(wav, rate)
    return PcmSource(wav, rate, channels, width, _TYPES[code, width])


def _may_be_triggered(wav: Wav) -> bool:
    """By its name or its comment. Only then is it worth a pass through the file."""
    is_named_so = re.search(r"[0-9]T\.wav$", str(wav.file.name), re.IGNORECASE)
    comments = b"".join(wav.contents(b"LIST")).lower()
    return bool(is_named_so) or b"amplitude threshold" in comments or b"frequency trigger" in comments


def true_times(path: Path) -> Callable[[float], float] | None:
    """For a triggered file: what turns seconds of its stored samples into seconds since it began."""
    with path.open("rb") as file:
        source = pcm_source(file)
    if not isinstance(source, TriggeredSource):
        return None
    return lambda seconds: source.left_out.true_sample(seconds * source.rate) / source.rate


def float_header(rate: int, size: int) -> bytes:
    """The header of a mono float32 WAV file with `size` bytes of audio."""
    layout = struct.pack("<4sIHHIIHHH", b"fmt ", 18, _FLOAT, 1, rate, 4 * rate, 4, 32, 0)
    total, size = (min(each, 0xFFFFFFFF) for each in (size + 50, size))
    audio = struct.pack("<4sII4sI", b"fact", 4, size // 4, b"data", size)
    return struct.pack("<4sI4s", b"RIFF", total, b"WAVE") + layout + audio
