"""The vectors by which the `scene` and `events` methods compare sounds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from soundalike.features.fine_structure import grain, tonality
from soundalike.features.level_summaries import contours, cutoff, fluctuation, ripples, timbre
from soundalike.features.listening_band import Band, band_mel, band_spectrum
from soundalike.features.patches import patch_prominence
from soundalike.features.saliency import foreground, landmarks, prominence, relative_levels, salience, sounding
from soundalike.graph import Node, feature
from soundalike.graph.recipe import Definition

BAND = (25.0, 7600.0)
"""What a recorder at 16 kHz or a modest MP3 still holds, so that neither decides the neighbours."""

RATE, HOP = 16000, 192
FRAME_RATE = RATE / HOP

EVENT_PREFIX = "event_"

_ZONES = {
    "timbre_peaks": 32,
    "timbre_range": 8,
    "ripples_band": 8,
    "fluctuation_rate": 4,
    "contours_edges": 4,
    **dict.fromkeys(["tonality_contrast", "tonality_lasting", "tonality_lines"], 6),
    **dict.fromkeys(["grain_roughness", "grain_impulses"], 4),
}


def survives_cutoff(column: str) -> bool:
    """Whether a column keeps its value when the top quarter of the bands is missing, as it is at 8 kHz."""
    block, number = column.removeprefix(EVENT_PREFIX).rsplit("_", 1)
    if block in _ZONES:
        return int(number) % _ZONES[block] + 1 <= 0.75 * _ZONES[block]
    return block not in ("timbre_energy", "timbre_typical")


@dataclass(frozen=True)
class Hearing:
    """The nodes between the audio and the vectors."""

    band: Band = BAND
    shapes: bool = False
    examples: tuple[Path, ...] = ()

    @cached_property
    def spectrum(self) -> Node:
        return band_spectrum(self.band, rate=RATE, size=4 * HOP, hop=HOP, bins=32)

    def energies(self, spectrum: Node) -> Node:
        return band_mel(spectrum, self.band, 64)

    @cached_property
    def shares(self) -> Node:
        energies = self.energies(self.spectrum)
        if self.shapes or self.examples:
            return patch_prominence(energies, shapes=self.shapes, examples=self.examples)
        return prominence(energies)

    @cached_property
    def foreground(self) -> Node:
        return foreground(self.spectrum, self.shares)

    @cached_property
    def salience(self) -> Node:
        return salience(self.energies(self.foreground))

    def levels(self, spectrum: Node, weights: Node, depth: float) -> Node:
        return relative_levels(self.energies(spectrum), weights, depth=depth)


def _aspects(spectrum: Node, levels: Node, weights: Node) -> list[Node]:
    return [*(aspect(levels, weights) for aspect in (timbre, ripples, fluctuation)), tonality(spectrum, weights)]


@feature
def texture_vector(*, band: Band = BAND) -> Node:
    """How a whole clip sounds between the two frequencies of `band`, in one row.

    It joins `timbre`, `ripples`, `fluctuation`, `tonality`, `contours` and `grain` over all frames that are not
    silent, from 64 mel bands every 12 ms. Gain has no effect.
    """
    hearing = Hearing(band)
    weights = sounding(hearing.energies(hearing.spectrum))
    levels = hearing.levels(hearing.spectrum, weights, depth=60)
    first, *others = _aspects(hearing.spectrum, levels, weights)
    return first.stack(*others, contours(levels, weights), grain(hearing.spectrum.source, low=band[0], high=band[1]))


@feature
def event_vector(*, band: Band = BAND, shapes: bool = False, examples: tuple[Path, ...] = ()) -> Node:
    """How a clip's salient events sound, whatever the background, in one row.

    It joins `timbre`, `ripples`, `fluctuation` and `tonality` of the `foreground` in `band`, weighted
    by `salience`, and ends with the `cutoff`. With `shapes` or `examples`, the foreground is found by
    `patch_prominence`.
    """
    hearing = Hearing(band, shapes, examples)
    # A shallower floor than a scene's hides what is left of the background.
    levels = hearing.levels(hearing.foreground, hearing.salience, depth=40)
    aspects = _aspects(hearing.foreground, levels, hearing.salience)
    columns = [*(EVENT_PREFIX + column for each in aspects for column in each.columns), "cutoff"]
    return aspects[0].stack(*aspects[1:], cutoff(hearing.energies(hearing.spectrum)), columns=columns)


@feature
def scene_vector(*, band: Band = BAND) -> Node:
    """`texture_vector` and `event_vector` of `band`, side by side."""
    return texture_vector(band=band).stack(event_vector(band=band))


@Definition
def event_signature(*, band: Band = BAND, shapes: bool = False, examples: tuple[Path, ...] = ()) -> Node:
    """What the `events` method stores: `event_vector`, and then `landmarks`."""
    return event_vector(band=band, shapes=shapes, examples=examples).stack(landmarks(Hearing(band).spectrum))
