"""Where the frames of an MP3 or a bare AAC file lie, and how many damage has destroyed.

These streams have no timestamps: a frame's time is its number. FFmpeg counts only the frames that are left.
The headers are those of ISO/IEC 11172-3 and 13818-3 (MP3), and of 13818-7 (ADTS).
"""

from array import array
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from soundalike.arrays import Array
from soundalike.io.source import cut_short

_HEADER_BYTES = 7
_MPEG_1 = 3
_RATE_DIVISORS = {_MPEG_1: 1, 2: 2, 0: 4}
_MP3_RATES = (44100, 48000, 32000)
_ADTS_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
_LOW_RATE_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_KILOBITS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
"""Bit rates of MPEG-1, by layer."""

_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
_ID3V1_BYTES = 128
_BATCH = 4096
_PROOF = 3
"""Frames in a row that show the stream to have resumed. Junk may look like one header by chance."""

MOST_JUNK = 2**14
"""Bytes after the last frame that are not yet taken for lost audio."""


class Header(NamedTuple):
    size: int
    samples: int
    rate: int
    layout: int
    """The bits, besides the rate's, that no frame of a stream may change."""


class Run(NamedTuple):
    """Frames that follow each other without a break."""

    offsets: "array[int]"
    end: int


class Losses(NamedTuple):
    """The frames that were lost after each run but the last."""

    counts: list[int]
    doubt: str | None = None


def parse_header(content: bytes) -> Header | None:
    """The header at the start of some bytes, if there is one."""
    return _parsed(content[:_HEADER_BYTES])


@lru_cache(maxsize=4096)
def _parsed(head: bytes) -> Header | None:
    if len(head) < _HEADER_BYTES or head[0] != 0xFF or head[1] < 0xE0:
        return None
    return _adts_header(head) if head[1] & 0xF6 == 0xF0 else _mp3_header(head)


def _mp3_header(head: bytes) -> Header | None:
    version = head[1] >> 3 & 3
    layer = 4 - (head[1] >> 1 & 3)
    bit_rate_index = head[2] >> 4
    rate_index = head[2] >> 2 & 3
    if version not in _RATE_DIVISORS or layer not in _KILOBITS or bit_rate_index in (0, 15) or rate_index == 3:
        return None
    rate = _MP3_RATES[rate_index] // _RATE_DIVISORS[version]
    kilobits = (_KILOBITS[layer] if version == _MPEG_1 else _LOW_RATE_KILOBITS)[bit_rate_index - 1]
    samples = 1152 if version == _MPEG_1 or layer == 2 else 576
    padding = head[2] >> 1 & 1
    is_mono = head[3] >> 6 == 3
    return Header(samples // 8 * kilobits * 1000 // rate + padding, samples, rate, layout=2 * layer + is_mono)


def _adts_header(head: bytes) -> Header | None:
    rate_index = head[2] >> 2 & 15
    size = int.from_bytes(head[3:6]) >> 5 & 0x1FFF
    if rate_index >= len(_ADTS_RATES) or size < _HEADER_BYTES:
        return None
    blocks = (head[6] & 3) + 1
    profile_and_channels = int.from_bytes(head[2:4]) & 0xC1C0
    return Header(size, 1024 * blocks, _ADTS_RATES[rate_index], layout=profile_and_channels)


class FrameMap:
    """The frames from the byte `start` on that are like the `first`. A file is read only as far as is asked."""

    def __init__(self, path: Path, start: int, first: Header) -> None:
        self._path = path
        self._start = start
        self._first = first
        self.frame_seconds = Fraction(first.samples, first.rate)
        self._opening = Run(array("q"), start)
        """What has been read of the first run."""
        self._has_met_break = False

    def is_unbroken(self, number: float) -> bool:
        """Whether the stream has no break before the frame of this number. Its end is no break."""
        while len(self._opening.offsets) <= number and not self._has_met_break:
            with self._path.open("rb") as file:
                batch = self._run(file, self._opening.end, _BATCH)
            self._opening.offsets.extend(batch.offsets)
            self._opening = self._opening._replace(end=batch.end)
            self._has_met_break = len(batch.offsets) < _BATCH
        return number < len(self._opening.offsets) or len(self._runs) == 1

    def is_trailer(self, at: int, content: bytes) -> bool:
        """Whether what FFmpeg found at this byte is only of a tag, or of a little junk, after the last frame."""
        return not self._is_alike(parse_header(content)) and at >= self._runs[-1].end and self._has_trailer

    def found_before(self, number: int) -> int:
        """The number of the last frame, up to this one, that is not lost."""
        numbers, _ = self._numbered
        return int(numbers[np.searchsorted(numbers, number, "right") - 1])

    def frames(self, first: int) -> Iterator[tuple[int, bytes]]:
        """The true number and the bytes of each frame that is left, from the number `first` on."""
        numbers, offsets = self._numbered
        skipped = np.searchsorted(numbers, first)
        with self._path.open("rb") as file:
            for number, offset in zip(numbers[skipped:], offsets[skipped:], strict=True):
                if header := self._header_at(file, offset):
                    file.seek(offset)
                    yield int(number), file.read(header.size)

    @property
    def count(self) -> int:
        """Of all frames, the lost ones included."""
        return sum(len(run.offsets) for run in self._runs) + sum(self._losses.counts)

    @property
    def problem(self) -> str | None:
        is_short = self.promised > self.count + 1  # encoders differ on whether the header's own frame counts
        if any(self._is_damaged):
            runs_before = self._runs[: self._is_damaged.index(True) + 1]
            seconds = sum(len(run.offsets) for run in runs_before) * self.frame_seconds
            doubt = self._losses.doubt or ("later times may be early" if is_short and self._ends_whole else None)
            damage = f"damaged at {float(seconds):.2f} s; the audio before and after it is used"
            return f"{damage}, but {doubt}" if doubt else damage
        if not is_short:
            return None
        shortfall = cut_short(self.count * self._first.samples, self.promised * self._first.samples, self._first.rate)
        doubt = "; if the loss is not at the end, later times may be early"
        return shortfall + doubt if self._ends_whole else shortfall

    def _header_at(self, file: BinaryIO, offset: int) -> Header | None:
        file.seek(offset)
        header = _parsed(file.read(_HEADER_BYTES))
        return header if self._is_alike(header) else None

    def _is_alike(self, header: Header | None) -> bool:
        return header is not None and header[1:] == self._first[1:]

    def _run(self, file: BinaryIO, at: int, most: float) -> Run:
        offsets = array("q")
        while len(offsets) < most:
            header = self._header_at(file, at)
            if not header:
                break
            offsets.append(at)
            at += header.size
        return Run(offsets, at)

    @cached_property
    def _runs(self) -> list[Run]:
        with self._path.open("rb") as file:
            rest = self._run(file, self._opening.end, np.inf)
            runs = [Run(self._opening.offsets + rest.offsets, rest.end)]
            while resumption := self._resumption(file, runs[-1].end):
                runs.append(self._run(file, resumption, np.inf))
        return runs

    def _resumption(self, file: BinaryIO, at: int) -> int | None:
        """Where the next run begins, after a break at this byte."""
        file.seek(self._start)
        sync = file.read(2)
        at = _after_id3(file, at)
        while True:
            file.seek(at)
            window = file.read(2**14)
            found = window.find(sync)
            if found >= 0 and len(self._run(file, at + found, _PROOF).offsets) == _PROOF:
                return at + found
            if len(window) <= len(sync):
                return None
            at += found + 1 if found >= 0 else len(window) - 1

    def _is_tag(self, at: int) -> bool:
        with self._path.open("rb") as file:
            file.seek(at)
            return file.read(16).startswith(_TAGS)

    @cached_property
    def _has_trailer(self) -> bool:
        """Whether what follows the last frame is a tag or a little junk, and not a stream of another kind."""
        end = self._runs[-1].end
        with self._path.open("rb") as file:
            for at in (end, end + _ID3V1_BYTES):
                file.seek(_after_id3(file, at))
                if _begins_stream(file.read(MOST_JUNK)):
                    return False
        return self._is_tag(end) or self._path.stat().st_size - end <= MOST_JUNK

    @cached_property
    def _is_damaged(self) -> list[bool]:
        """For each break. One that begins with a tag is where two files were joined."""
        return [not self._is_tag(run.end) for run in self._runs[:-1]]

    @property
    def _ends_whole(self) -> bool:
        end = self._runs[-1].end
        return end == self._path.stat().st_size or self._is_tag(end)

    @cached_property
    def _summary(self) -> tuple[int, int]:
        """The count of frames that a Xing, Info or VBRI header promises, or 0, and where that header ends."""
        with self._path.open("rb") as file:
            at = _after_id3(file, 0)
            file.seek(at)
            frame = file.read(64)
        header = parse_header(frame)
        if header is None or at >= self._start:
            return 0, 0
        xing = max(frame.find(b"Xing"), frame.find(b"Info"))
        if xing > 0 and int.from_bytes(frame[xing + 4 : xing + 8]) & 1:
            return int.from_bytes(frame[xing + 8 : xing + 12]), at + header.size
        return int.from_bytes(frame[50:54]) if frame[36:40] == b"VBRI" else 0, at + header.size

    @property
    def promised(self) -> int:
        """The count of frames by the file's header, or 0."""
        return self._summary[0]

    @cached_property
    def _losses(self) -> Losses:
        # From the start of the frame before each break, as the damage may have begun inside that frame.
        starts = np.array([run.offsets[0] for run in self._runs[1:]])
        spans = starts - np.array([run.offsets[-1] for run in self._runs[:-1]])
        spans = spans * np.array(self._is_damaged)
        if not spans.any():
            return Losses([0] * len(spans))
        by_bytes = self._lost_at_constant_bit_rate(spans)
        missing = self._missing()
        if by_bytes is not None and (missing is None or sum(by_bytes) <= missing + 1):
            return Losses(by_bytes)
        if missing is None:
            return Losses([0] * len(spans), "later times may be early")
        so_far = np.rint(missing * np.cumsum(spans) / spans.sum()).astype(int)
        is_exact = missing == 0 or np.count_nonzero(spans) == 1
        doubt = None if is_exact else "until its last damage later times may be early or late"
        return Losses(np.diff(so_far, prepend=0).tolist(), doubt)

    def _lost_at_constant_bit_rate(self, spans: Array) -> list[int] | None:
        """None unless all frames have one size, and each span has room for a whole number of them."""
        sizes = np.concatenate([np.diff(run.offsets) for run in self._runs])
        if np.ptp(sizes) > 1:  # a byte of padding
            return None
        counts = np.rint(spans / sizes.mean())
        # Padding puts each end of a run out by up to a byte, and so the mean size by a little.
        tolerance = 1 + counts * len(self._runs) / len(sizes)
        if (np.abs(spans - counts * sizes.mean()) > tolerance).any():
            return None
        return [max(0, int(count) - 1) for count in counts]

    def _missing(self) -> int | None:
        """The frames that the breaks must have taken, if the header tells and both ends of the stream are there."""
        promised, summary_end = self._summary
        found = sum(len(run.offsets) for run in self._runs)
        is_credible = found <= promised <= 10 * found
        return promised - found if is_credible and summary_end == self._start and self._ends_whole else None

    @cached_property
    def _numbered(self) -> tuple[Array, Array]:
        offsets = np.concatenate([run.offsets for run in self._runs])
        lost_before = np.cumsum([0, *self._losses.counts])
        lengths = [len(run.offsets) for run in self._runs]
        return np.arange(len(offsets)) + np.repeat(lost_before, lengths), offsets


def _begins_stream(content: bytes) -> bool:
    first = parse_header(content)
    return bool(first and parse_header(content[first.size :]))


def _after_id3(file: BinaryIO, at: int) -> int:
    """The end of any ID3v2 tags that begin at this byte."""
    while True:
        file.seek(at)
        head = file.read(10)
        if len(head) < 10 or not head.startswith(b"ID3") or max(head[6:]) > 127:
            return at
        size = 0
        for byte in head[6:]:  # seven bits in each
            size = size << 7 | byte
        at += len(head) + size
