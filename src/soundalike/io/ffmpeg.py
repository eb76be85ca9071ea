"""Compressed audio, decoded by FFmpeg and placed at its true sample."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np

from soundalike.arrays import Array
from soundalike.io.seeking import SeekTable
from soundalike.io.source import BLOCK, UnreadableAudioError, cut_short

Packet: TypeAlias = "av.Packet[Any]"

# FFmpeg also follows playlists and the like, which would let one file open others.
CONTAINERS = (
    "wav,w64,aiff,au,caf,flac,ogg,mp3,aac,loas,ac3,eac3,dts,truehd,mov,matroska,asf,avi,flv,mpeg,mpegts,rm,amr,"
    "ape,tta,tak,wv,shn,mpc,mpc8,dsf,nistsphere,ircam,voc,sox"
)
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<?xml", b"<MPD", b"http", b"file")

_UNINDEXED = ("mp3", "aac", "loas", "ac3", "eac3", "amr")
"""Bare runs of packets, in which FFmpeg finds a time only by reading all that comes before it."""

_JITTER = {"flac": 0, "ogg": 4096}
"""Formats whose timestamps count samples, and the samples by which those may be out. A larger jump is lost audio."""

_ANY_TAGS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
"""PyAV 19, which needs Python 3.12, always reads tags that are not UTF-8 so, and takes no such option."""

LEAD_IN = 2**15
"""Samples decoded and dropped after a seek, while the codec's memory fills."""

LONGEST_GAP = 60.0
LANDMARK_SPACING = 10.0


class FfmpegSource:
    def __init__(self, file: BinaryIO, path: Path, table: SeekTable | None = None) -> None:
        self._file, self._path = file, path
        self._table = table
        self.reached = 0
        self.problem: str | None = None
        self.gaps: Sequence[tuple[int, int]] = ()
        self._open()
        frames = self._decode(self._packets())
        first = next(frames, None)
        if first is None or not first.sample_rate:
            self.close()
            raise UnreadableAudioError(path, "holds no audio that can be decoded")
        self._unread: Iterator[av.AudioFrame] | None = chain([first], frames)
        self._first, self._origin = first, first.pts or 0
        self.rate: int = first.sample_rate
        self.channels: int = first.layout.nb_channels
        tags = self._container.metadata | self._stream.metadata
        self.tags = {name.lower(): text.encode(errors="replace").decode() for name, text in tags.items()}
        self._format = self._container.format.name.split(",")[0]
        self._tick = float((self._stream.time_base or 1) * self.rate)
        # Timestamps that are sums of rounded durations drift.
        if self._format in _UNINDEXED and (1 / (self._stream.time_base or 1)) % self.rate:
            self._table = SeekTable(0, is_seekable=False)
        seconds = (self._container.duration or 0) / av.time_base
        self.expected: int | None = round((self._stream.duration or 0) * self._tick or seconds * self.rate) or None

    def _open(self) -> None:
        self._file.seek(0)
        self._failed = False
        options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
        try:
            self._container = av.open(_Nameless(self._file), "r", container_options=options, **_ANY_TAGS)
        except (av.FFmpegError, OSError):
            self._file.seek(0)
            is_playlist = self._file.read(64).lstrip(b"\xef\xbb\xbf \r\n").startswith(_PLAYLISTS)
            cause = "is a playlist or a link, not a recording" if is_playlist else "not audio in any known format"
            raise UnreadableAudioError(self._path, cause) from None
        streams = [stream for stream in self._container.streams.audio if stream.codec_context]
        if not streams:
            self.close()
            raise UnreadableAudioError(self._path, "holds no audio that can be decoded")
        self._stream = streams[0]
        self._stream.codec_context.thread_count = 1
        if self._stream.codec_context.name == "flac":
            self._stream.codec_context.options = {"err_detect": "crccheck+explode"}

    def close(self) -> None:
        self._container.close()

    def blocks(self, first: int) -> Iterator[Array]:
        # Codecs give as few as 64 samples at a time; joining them inside FFmpeg saves a NumPy call for each.
        queue = av.AudioFifo()
        at, frames = self._frames_before(first)
        for frame in self._without_gaps(at, frames):
            frame.pts = None
            try:
                queue.write(frame)
            except ValueError:
                self._note(f"changes its rate or channels at {self.reached / self.rate:.2f} s; what is before is used")
                break
            self.reached += frame.samples
            if at < first:
                unwanted = min(first, self.reached) - at
                queue.read(unwanted)
                at += unwanted
            while queue.samples >= BLOCK and (block := queue.read(BLOCK)):
                yield self._samples(block)
        else:
            if self._format == "flac" and self.reached < (self.expected or 0):
                self._note(cut_short(self.reached, self.expected or 0, self.rate))
        if queue.samples and (rest := queue.read()):
            yield self._samples(rest)

    def _samples(self, frame: av.AudioFrame) -> Array:
        if frame.format.name == "s64":  # PyAV makes no array of these
            stored: Array = np.frombuffer(bytes(frame.planes[0]), np.int64, frame.samples * self.channels)
        else:
            stored = frame.to_ndarray()
        return stored if frame.format.is_planar else stored.reshape(-1, self.channels).T

    def _note(self, problem: str) -> None:
        self.problem = self.problem or problem

    def _without_gaps(self, at: int, frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
        """`frames`, with silence for what is lost among them, so that later audio keeps its time."""
        self.reached, jitter = at, _JITTER.get(self._format)
        for frame in frames:
            if self._failed or jitter is not None:
                gap = self._position(frame.pts) - self.reached if frame.pts is not None else 0
                if self._failed or gap > (jitter or 0):
                    self._failed = False
                    if gap > LONGEST_GAP * self.rate:
                        break
                    self._note(f"damaged at {self.reached / self.rate:.2f} s; the audio before and after it is used")
                    yield from (self._silence(min(BLOCK, gap - done)) for done in range(0, gap, BLOCK))
            yield frame
        else:
            if not self._failed:
                return
        self._note(f"damaged at {self.reached / self.rate:.2f} s; the audio before the damage is used")

    def _silence(self, samples: int) -> av.AudioFrame:
        frame = av.AudioFrame(self._first.format.name, self._first.layout, samples)
        frame.sample_rate, frame.time_base = self.rate, self._first.time_base
        for plane in frame.planes:
            plane.update((b"\x80" if frame.format.name.startswith("u8") else b"\0") * plane.buffer_size)
        return frame

    def _position(self, timestamp: int) -> int:
        return round((timestamp - self._origin) * self._tick)

    def _packets(self) -> Iterator[Packet]:
        try:
            yield from self._container.demux(self._stream)
        except (av.FFmpegError, OSError):
            self._failed = True

    def _decode(self, packets: Iterator[Packet]) -> Iterator[av.AudioFrame]:
        decode = self._stream.codec_context.decode
        for packet in packets:
            try:
                yield from decode(packet)
            except av.FFmpegError:
                self._failed = True

    def _frames_before(self, sample: int) -> tuple[int, Iterator[av.AudioFrame]]:
        """Frames from some way before `sample` on, and the position of the first."""
        unread, self._unread = self._unread, None
        lead = LEAD_IN
        while sample > 2 * lead and (self._table is None or self._table.is_seekable):
            unread = None
            frames = self._seek(sample - lead)
            first = next(frames, None)
            self._failed = False  # a codec may stumble on its first packets
            at = sample if first is None or first.pts is None else self._position(first.pts)
            if first is not None and 0 <= at <= sample - LEAD_IN // 2:
                return at, chain([first], frames)
            lead *= 8
        if unread is None:
            self.close()
            self._open()
        return 0, unread or self._decode(self._packets())

    def _seek(self, sample: int) -> Iterator[av.AudioFrame]:
        try:
            if self._table and self._table.samples:
                return self._decode(self._packets_from_landmark(self._table, sample))
            self._container.seek(self._origin + round(sample / self._tick), stream=self._stream)
        except (av.FFmpegError, OSError):
            return iter(())
        return self._decode(self._packets())

    def _packets_from_landmark(self, table: SeekTable, sample: int) -> Iterator[Packet]:
        landmark = max(0, bisect_right(table.samples, sample) - 1)
        self._container.seek(table.offsets[landmark], unsupported_byte_offset=True)
        timestamp = self._origin + round(table.samples[landmark] / self._tick)
        for packet in self._packets():
            packet.pts = packet.dts = timestamp
            timestamp += packet.duration or 0
            if self._position(timestamp) > sample:
                yield packet

    def survey(self, check: Callable[[], None]) -> SeekTable | None:
        """Read through the packets of a file whose header cannot say how long it is or where a time lies."""
        if self._table:
            return self._table
        if self._format not in (*_UNINDEXED, "ogg") and self.expected:
            return None
        self._unread = None
        self.close()
        self._open()
        samples, offsets = [], []
        latest, due, spacing = self._origin, self._origin, round(LANDMARK_SPACING * self.rate / self._tick)
        ending: deque[Packet] = deque(maxlen=8)
        for packet in self._packets():
            timestamp = packet.pts
            if timestamp is None:
                continue
            if timestamp < latest and (latest - timestamp) * self._tick > self.rate:  # several streams, end to end
                return SeekTable(0, is_seekable=False)
            latest = timestamp
            ending.append(packet)
            if timestamp >= due and packet.pos is not None:
                check()
                samples.append(self._position(timestamp))
                offsets.append(packet.pos)
                due = timestamp + spacing
        ends = [self._position(frame.pts) + frame.samples for frame in self._decode(iter(ending)) if frame.pts]
        length = max(ends, default=self._position(latest))
        return SeekTable(length, tuple(samples), tuple(offsets)) if self._format in _UNINDEXED else SeekTable(length)


@dataclass
class _Nameless:
    """A file without its name, so that FFmpeg goes by the content alone."""

    file: BinaryIO

    def __post_init__(self) -> None:
        self.read, self.tell = self.file.read, self.file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self.file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):  # a damaged header can point anywhere
            return -1
