"""How high a model should listen, given its recordings and labels."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from soundalike.dsp.stft import stft
from soundalike.features.listening_band import PASSBAND
from soundalike.features.signatures import BAND
from soundalike.io.audio import Clip, Decoder, UnreadableAudioError, read
from soundalike.recognition.labelled import clip_of
from soundalike.regions import Label

STEP = 500
"""Width in Hz of the bands in which an event is looked for."""

PROBES = 5
"""Labels of each class that are looked at."""


class Header(NamedTuple):
    rate: int
    seconds: float


def header(clip: Clip) -> Header:
    """What a file says of itself, or zeros if it cannot be read."""
    try:
        with Decoder.of(clip) as decoder:
            return Header(decoder.rate, decoder.expected_seconds)
    except UnreadableAudioError:
        return Header(0, 0.0)


def common_top(clips: Iterable[Clip]) -> float:
    """The highest frequency that all but a fiftieth hold. Above it, the recorder would be a short cut to the label."""
    rates = sorted(filter(None, (header(clip).rate for clip in clips))) or [0]
    return 100.0 * math.floor(PASSBAND * rates[len(rates) // 50] / 100)


def rate_for(high: float) -> int:
    """The lowest sample rate that holds `high` Hz."""
    return math.ceil(high / PASSBAND - 1e-6)


def event_band(labels: Sequence[Label], clips: Mapping[str, Clip]) -> tuple[float, int]:
    """How high a detector listens, and the rate that it then needs: the usual band, unless a class lies higher."""
    of_class = defaultdict(list)
    for label in labels:
        of_class[label.label].append(label)
    peaks = [
        np.median([_clearest(clips[label.file], clip_of(label)) for label in own[:: -(-len(own) // PROBES)]])
        for own in of_class.values()
    ]
    high = min(1.5 * float(max(peaks)), common_top(clips.values()), 250_000) if max(peaks) else 0
    return (high, rate_for(high)) if high > BAND[1] else (BAND[1], 0)


def _clearest(recording: Clip, span: Clip) -> float:
    """The frequency at which a span stands out most, or 0 if the usual band does nearly as well."""
    start = max(0, span.start - 1)
    end = min(span.span[1], span.start + 3)
    try:
        samples, rate = read(replace(recording, start=start, end=end + 1))
    except UnreadableAudioError:
        return 0.0
    size = 4 * round(rate / STEP)
    usual = int(BAND[1] // STEP)
    if PASSBAND * rate <= BAND[1] + STEP:
        return 0.0
    power = np.abs(stft(samples, size=size, hop=size // 2))[:, : size // 8 * 4] ** 2
    power = power.reshape(len(power), -1, 4).mean(axis=2)
    frame_rate = 2 * rate / size
    inside = power[round((span.start - start) * frame_rate) : round((end - start) * frame_rate) + 1]
    if not inside.any():
        return 0.0
    rise = inside.mean(axis=0) / (np.quantile(power, 0.25, axis=0) + 1e-5 * inside.mean(axis=0).max())
    return (int(rise.argmax()) + 0.5) * STEP if rise.max() > 4 * rise[:usual].max() else 0.0
