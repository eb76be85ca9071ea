"""The parts of a clip that a method compares, each resynthesised, and the pairing of two clips' parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from soundalike.analysis.segments import Heard
from soundalike.arrays import Array
from soundalike.dsp.distances import euclidean
from soundalike.dsp.sequences import true_runs
from soundalike.dsp.stft import istft, stft
from soundalike.features.listening_band import band_spectrum
from soundalike.features.saliency import TINY, emphasis
from soundalike.features.salient_atoms import Factors, describer, factorise
from soundalike.features.signatures import EVENT_LAYOUT, FrontEnd, event_vector
from soundalike.graph import Node
from soundalike.graph.run import in_blocks, run_whole
from soundalike.regions import Region, merged
from soundalike.similarity.events import find_events
from soundalike.similarity.method import Method
from soundalike.similarity.scene import VectorSpace

MATCHES = 3
EVENTS = 8

ATOM_GAP = 0.15
"""An atom's bursts of activity are one span if they are no more than this many seconds apart, as heard."""

SCALED_BY = 2000
"""Segments of the collection by which the distances between events are scaled."""


@dataclass(frozen=True)
class Component(Region):
    """An event or an NMF atom. Its band holds nine tenths of its energy, with rumble counting for less."""

    start: float
    end: float
    low: float = field(kw_only=True)
    high: float = field(kw_only=True)
    spans: list[tuple[float, float]] = field(compare=False)
    """When it sounds, between its start and its end."""
    samples: Array = field(compare=False)
    """It alone. Ultrasound is slowed down."""
    rate: int


@dataclass(frozen=True)
class Match:
    query: Component
    hit: Component
    distance: float


class Separation:
    """What was `heard` at a `place` in a recording, from which masks over `spectrum` cut components."""

    def __init__(self, heard: Heard, place: Region, spectrum: Node) -> None:
        self.heard = heard
        self.place = place
        self.spectrum = spectrum
        self.rate = round(spectrum.source.rate)
        hz = spectrum.frequencies
        spacing = hz[1] - hz[0]
        self.size = round(self.rate / spacing)
        self.hop = round(self.rate / spectrum.rate)
        self.samples = self.compute(spectrum.source)[:, 0]
        self.spectra = stft(self.samples, size=self.size, hop=self.hop)
        first = round(hz[0] / spacing)
        self.bins = slice(first, first + len(hz))

    def compute(self, node: Node) -> Array:
        return run_whole([node], in_blocks(self.heard.samples), self.heard.rate)[0]

    def stretch(self, start: float, end: float) -> Region:
        """The region of the recording that is heard from `start` to `end` seconds."""
        offset, _ = self.place.span
        end = min(end, len(self.samples) / self.rate)
        return Region(self.place.file, offset + max(0, start) / self.heard.shift, offset + end / self.heard.shift)

    def component(self, mask: Array, stretches: Sequence[Region]) -> Component:
        """What `mask` lets through, from the first of some stretches of the recording to the last."""
        spans = [stretch.span for stretch in stretches]
        start = spans[0][0]
        end = spans[-1][1]
        frames = slice(self._frame_at(start), self._frame_at(end) + 1)
        masked = np.zeros_like(self.spectra[frames])
        masked[:, self.bins] = self.spectra[frames, self.bins] * mask[frames]
        samples = istft(masked, size=self.size, hop=self.hop, length=len(masked) * self.hop)
        fade = np.minimum(1, np.arange(len(samples)) / (0.005 * self.rate))
        faded = (samples * fade * fade[::-1]).astype(np.float32)
        low, high = self._band_of(masked[:, self.bins])
        return Component(self.place.file, start, end, spans, faded, self.rate, low=low, high=high)

    def _frame_at(self, seconds: float) -> int:
        offset, _ = self.place.span
        return int((seconds - offset) * self.heard.shift * self.spectrum.rate + 1e-6)

    def _band_of(self, spectra: Array) -> list[float]:
        hz = self.spectrum.frequencies
        energy = np.cumsum(np.square(np.abs(spectra)).sum(axis=0) * emphasis(hz))
        edges = np.searchsorted(energy, np.array([0.05, 0.95]) * energy[-1])
        return [float(self.heard.shift * hz[edge]) for edge in edges]


def match_atoms(method: Method, heard: Sequence[Heard], places: Sequence[Region]) -> list[Match]:
    """The query's sparsest atoms, each with its nearest among those that `nmf` keeps of the hit."""
    options = method.options
    spectrum = band_spectrum(options["band"])
    describe, _ = describer(spectrum, options["description"])
    settings = options["rank"], options["sparsity"], options["seed"], [options["iterations"]]
    components = []
    vectors = []
    for audio, place in zip(heard, places, strict=True):
        clip = Separation(audio, place, spectrum)
        (factors,) = next(factorise([clip.compute(spectrum)], *settings))
        if factors is None:
            return []
        kept = factors.sparsest_first()[: options["keep"]]
        components.append(_atom_components(clip, factors, kept))
        vectors.append(describe(factors, len(kept))[:, 1:])
    return _pairs(components, euclidean(vectors[0][:MATCHES], vectors[1]))


def _atom_components(clip: Separation, factors: Factors, atoms: Array) -> list[Component]:
    """Each is cut out by a Wiener mask: its share of the whole model."""
    activations = np.zeros((len(factors.sounding), len(factors.atoms)), np.float32)
    activations[factors.sounding] = factors.activations
    model = activations @ factors.atoms + TINY
    rate = clip.spectrum.rate
    components = []
    for atom in atoms:
        is_active = activations[:, atom] > 0.3 * activations[:, atom].max()
        bursts = [clip.stretch((first - 1) / rate, stop / rate) for first, stop in true_runs(is_active)]
        mask = np.outer(activations[:, atom], factors.atoms[atom]) / model
        components.append(clip.component(mask, merged(bursts, ATOM_GAP / clip.heard.shift)))
    return components


def match_events(
    method: Method, space: VectorSpace, heard: Sequence[Heard], places: Sequence[Region], at: float | None
) -> list[Match]:
    """The nearest pairs of salient events; or the whole query, if it is heard `at` seconds into the hit."""
    options = {name: method.options[name] for name in ("band", "shapes", "examples") if name in method.options}
    front_end = FrontEnd(**options)
    query_seconds = len(heard[0].samples) / heard[0].rate
    components = []
    for audio, place, offset in zip(heard, places, (0.0, at or 0.0), strict=True):
        clip = Separation(audio, place, front_end.spectrum)
        mask = clip.compute(front_end.foreground) / (np.abs(clip.spectra[:, clip.bins]) + TINY)
        if at is None:
            events = sorted(find_events(audio, place, front_end), key=lambda event: -event.strength)
            components.append([clip.component(mask, [event]) for event in events[:EVENTS]])
        else:
            components.append([clip.component(mask, [clip.stretch(offset, offset + query_seconds)])])
    if not all(components):
        return []
    queries, hits = (_described(found, event_vector(**options)) for found in components)
    collection = space.layout.event_vectors(space.signatures[:SCALED_BY])
    scaled = VectorSpace(collection, space.recordings[:SCALED_BY], EVENT_LAYOUT, rerank=False)
    return _pairs(components, scaled.over(hits, np.arange(len(hits))).distances(queries))


def _described(components: list[Component], node: Node) -> Array:
    return np.array([run_whole([node], in_blocks(each.samples), each.rate)[0] for each in components])


def _pairs(components: list[list[Component]], distances: Array) -> list[Match]:
    """The nearest pairs, with each component in one at most."""
    matches = []
    left = distances.astype(np.float64)
    for _ in range(min(MATCHES, *left.shape)):
        query, hit = np.unravel_index(left.argmin(), left.shape)
        matches.append(Match(components[0][query], components[1][hit], float(left[query, hit])))
        left[query] = left[:, hit] = np.inf
    return matches
