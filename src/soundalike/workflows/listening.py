"""Pictures, playable audio and events of any stretch of a recording, at a cost that does not grow with its length."""

import io
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from threading import Lock
from typing import get_args

import numpy as np
import soxr

from soundalike.analysis.segments import SHORTEST, SILENCE, Cutting, Heard
from soundalike.analysis.ultrasound import FOR_ULTRASOUND, SHIFT
from soundalike.arrays import Array
from soundalike.dsp.fourier import fast_size, spectra
from soundalike.dsp.sonogram import PALETTE, Scale, band_edges, column_powers, in_rows, shades, window_size
from soundalike.errors import require
from soundalike.index import Recording
from soundalike.io.audio import Clip, Decoder, PastTheEndError
from soundalike.io.source import BLOCK
from soundalike.io.stamps import Stamp
from soundalike.io.wav import float_header
from soundalike.similarity.events import Event, find_events

WHOLE_SAMPLES = 2**23
"""A stretch of up to this many samples, 3 minutes at 44.1 kHz, is drawn from all of them; a longer one from probes."""

PROBES = 240
PROBE_WINDOW = 1024
PLAYING_RATE = 48_000
LONGEST_PLAYED = 60.0
LONGEST_MARKED = 180.0
MARGIN = 0.05
"""Seconds heard that are read on each side of a stretch, so that filters leave no click where two stretches meet."""


def playing_shift(recording: Recording) -> int:
    """By how much to slow an indexed recording, so that what it was made for can be heard."""
    is_for_ultrasound = recording.rate > FOR_ULTRASOUND or 2 * recording.shifted > recording.segments
    return SHIFT if recording.shifted and is_for_ultrasound else 1


def spectrogram(
    clip: Clip, width: int = 800, height: int = 256, band: tuple[float, float] | None = None, scale: Scale = "mel"
) -> Array:
    """(height, up to `width`) shades from 0 to 255 of a clip's `band`, by default all of it, the top row highest."""
    require(1 <= width <= 4096 and 1 <= height <= 1024, "a picture is at most 4,096 wide and 1,024 high")
    require(scale in get_args(Scale), f"scale must be mel or linear, not {scale!r}")
    with Decoder.of(clip) as decoder:
        rate, end = decoder.rate, clip.end or decoder.expected_seconds
        low, high = band or (0, rate / 2)
        require(0 <= low < high < 1e7, f"{low:g} to {high:g} Hz is not a band")
        require(end > clip.start, f"{clip.path}: holds nothing after {clip.start:g} s")
        edges, length = band_edges(low, high, height, scale), (end - clip.start) * rate
        if length > WHOLE_SAMPLES:
            overview = replace(clip, end=end), min(width, PROBES), Stamp.of(clip.path)
            with _lock_for(overview):  # a page asks again before the first answer is ready
                powers = _probed(*overview)
        else:
            size = window_size(length / width, rate, edges)
            powers = column_powers(_padded(decoder, clip.start, end, size // 2), width, size)
    return shades(in_rows(powers, rate, edges), edges)


@lru_cache(32)
def _lock_for(_: object) -> Lock:
    return Lock()


@lru_cache(32)
def _probed(clip: Clip, columns: int, _: Stamp) -> Array:
    """A column from one block of samples at each of many evenly spread times. It is kept until the file changes."""
    times = np.linspace(clip.start, clip.end or 0, 2 * columns + 1)[1::2]
    powers = np.zeros((columns, PROBE_WINDOW // 2 + 1), np.float32)
    can_seek = clip.seek_table is None or clip.seek_table.is_seekable
    with Decoder.of(clip) as decoder, suppress(PastTheEndError, StopIteration):
        wanted, in_turn = (times * decoder.rate // BLOCK).astype(int), enumerate(decoder.blocks())
        for number in np.unique(wanted).tolist():
            if can_seek:
                block = next(decoder.blocks(number * BLOCK / decoder.rate))
            else:
                block = next(block for at, block in in_turn if at == number)
            powers[wanted == number] = column_powers(np.resize(block, BLOCK // 2), 1, PROBE_WINDOW)
    return powers


def _padded(decoder: Decoder, start: float, end: float, margin: int) -> Array:
    """A stretch and `margin` samples on each side, with silence beyond the recording's ends, at its DC offset."""
    first, last = round(start * decoder.rate) - margin, round(end * decoder.rate) + margin
    samples = np.concatenate(list(decoder.blocks(max(first, 0) / decoder.rate, last / decoder.rate)))
    return np.pad(samples, (max(-first, 0), max(0, last - max(first, 0) - len(samples))), "edge")


def as_png(picture: Array) -> bytes:
    """The shades of `spectrogram`, in colour."""
    from PIL import Image

    image, file = Image.fromarray(np.ascontiguousarray(picture)), io.BytesIO()
    image.putpalette(PALETTE.tobytes())
    image.save(file, "png", compress_level=1)
    return file.getvalue()


def playable(clip: Clip, slow: float = 1, band: tuple[float, float] | None = None) -> Array:
    """A clip's samples at `PLAYING_RATE`, `slow` times slower and lower, with only the recorded `band` in them."""
    require(1 <= slow <= 100, f"slow must be from 1 to 100, not {slow:g}")
    with Decoder.of(clip) as decoder:
        rate, end = decoder.rate, clip.end or decoder.expected_seconds
        heard = (end - clip.start) * slow
        require(0 < heard <= LONGEST_PLAYED, f"ask for at most {LONGEST_PLAYED:g} s of sound at a time")
        margin = round(MARGIN * rate / slow)
        samples = _padded(decoder, clip.start, end, margin)
    if band:
        samples = _in_band(samples, rate, *band)
    first = round(margin * slow / rate * PLAYING_RATE)
    resampled: Array = soxr.resample(samples, rate / slow, PLAYING_RATE)
    return resampled[first : first + max(1, round(heard * PLAYING_RATE))]


def _in_band(samples: Array, rate: int, low: float, high: float) -> Array:
    require(0 <= low < high, f"{low:g} to {high:g} Hz is not a band")
    size = fast_size(len(samples))
    hz, slope = np.fft.rfftfreq(size, 1 / rate), max(20, (high - low) / 50)
    gain = (1 + np.minimum(hz - low, high - hz) / slope).clip(0, 1).astype(np.float32)
    return np.fft.irfft(spectra(samples, size) * gain, size)[: len(samples)]


def as_wav(samples: Array, rate: int = PLAYING_RATE) -> bytes:
    """Mono samples as a float WAV file. Those of another `rate` are resampled, as a browser refuses some rates."""
    content = (samples if rate == PLAYING_RATE else soxr.resample(samples, rate, PLAYING_RATE)).astype("<f4").tobytes()
    return float_header(PLAYING_RATE, len(content)) + content


def salient_events(clip: Clip) -> list[Event]:
    """What stands out in a clip, in seconds of its recording. Each 10 s of the recording is judged by itself."""
    with Decoder.of(clip) as decoder:
        rate, end, cutting = decoder.rate, clip.end or decoder.expected_seconds, Cutting()
        require(end - clip.start <= LONGEST_MARKED, f"events are found in at most {LONGEST_MARKED:g} s at a time")
        first, events = int(clip.start // cutting.seconds), []
        blocks = decoder.blocks(first * cutting.seconds, end + cutting.longest + 1)
        for start, samples in takewhile(lambda pair: pair[0] < end * rate, cutting.cut(blocks, rate, first)):
            heard = Heard.of(samples, rate)
            if np.ptp(samples) > SILENCE and len(heard.samples) >= SHORTEST * heard.rate:
                for event in find_events(heard.samples, heard.rate):
                    times = (start / rate + each / heard.shift for each in (event.start, event.end))
                    events.append(Event(next(times), next(times), event.strength))
    return [event for event in events if event.end > clip.start and event.start < end]
