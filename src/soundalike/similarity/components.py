"""The parts of a clip that a method compares, each resynthesised, and the pairing of two clips' parts."""

from dataclasses import dataclass

import numpy as np

from soundalike.analysis.segments import Heard
from soundalike.arrays import Array
from soundalike.dsp.distances import euclidean
from soundalike.dsp.sequences import true_runs
from soundalike.dsp.stft import istft, stft
from soundalike.features.listening_band import band_spectrum
from soundalike.features.saliency import TINY, emphasis
from soundalike.features.salient_atoms import describer, factorise
from soundalike.features.signatures import Hearing, event_vector
from soundalike.graph import Node
from soundalike.graph.run import in_blocks, run_whole
from soundalike.similarity.events import Event, find_events
from soundalike.similarity.method import Method, Space
from soundalike.similarity.scene import VectorSpace

MATCHES = 3
EVENTS = 8


@dataclass(frozen=True, eq=False)
class Component:
    """An event or an NMF atom. Times and frequencies are those of its recording."""

    spans: list[tuple[float, float]]
    """When it sounds."""
    low: float
    high: float
    """The band that holds nine tenths of its energy, in Hz, with rumble counting for less."""
    samples: Array
    """It alone, from the start of its first span to the end of its last. Ultrasound is slowed down."""
    rate: int


@dataclass(frozen=True)
class Match:
    query: Component
    hit: Component
    distance: float


class Separation:
    """A clip that starts `start` seconds into its recording, from which masks over `spectrum` cut components."""

    def __init__(self, heard: Heard, start: float, spectrum: Node) -> None:
        self.heard, self.start, self.spectrum = heard, start, spectrum
        self.rate, hz = round(spectrum.source.rate), spectrum.frequencies
        self.size, self.hop = round(self.rate / (hz[1] - hz[0])), round(self.rate / spectrum.rate)
        self.samples = self.compute(spectrum.source)[:, 0]
        self.spectra = stft(self.samples, size=self.size, hop=self.hop)
        first = round(hz[0] / (hz[1] - hz[0]))
        self.bins = slice(first, first + len(hz))
        self.magnitudes = np.abs(self.spectra[:, self.bins])

    def compute(self, node: Node) -> Array:
        return run_whole([node], in_blocks(self.heard.samples), self.heard.rate)[0]

    def component(self, mask: Array, spans: list[tuple[float, float]]) -> Component:
        """What `mask` lets through, sounding in `spans` of the clip as heard."""
        frames = slice(int(spans[0][0] * self.spectrum.rate), int(spans[-1][1] * self.spectrum.rate) + 1)
        masked = np.zeros_like(self.spectra[frames])
        masked[:, self.bins] = self.spectra[frames, self.bins] * mask[frames]
        samples = istft(masked, size=self.size, hop=self.hop, length=len(masked) * self.hop)
        fade = np.minimum(1, np.arange(len(samples)) / (0.005 * self.rate))
        energy = np.cumsum(np.square(np.abs(masked[:, self.bins])).sum(axis=0) * emphasis(self.spectrum.frequencies))
        shift, length = self.heard.shift, len(self.samples) / self.rate
        low, high = shift * self.spectrum.frequencies[np.searchsorted(energy, np.array([0.05, 0.95]) * energy[-1])]
        times = [(self.start + begin / shift, self.start + min(end, length) / shift) for begin, end in spans]
        return Component(times, float(low), float(high), (samples * fade * fade[::-1]).astype(np.float32), self.rate)


def match_atoms(method: Method, clips: list[tuple[Heard, float]]) -> list[Match]:
    """The query's sparsest atoms, each with its nearest among those that `nmf` keeps of the hit."""
    options = method.options
    spectrum = band_spectrum(options["band"])
    describe, _ = describer(spectrum, options["description"])
    components, vectors = [], []
    for heard, start in clips:
        clip = Separation(heard, start, spectrum)
        settings = options["rank"], options["sparsity"], options["seed"], [options["iterations"]]
        (factors,) = next(factorise([clip.compute(spectrum)], *settings))
        if factors is None:
            return []
        kept = factors.sparsest_first()[: options["keep"]]
        activations = np.zeros((len(factors.sounding), len(factors.atoms)), np.float32)
        activations[factors.sounding] = factors.activations
        model, found = activations @ factors.atoms + TINY, []
        for atom in kept:
            is_active = activations[:, atom] > 0.3 * activations[:, atom].max()
            spans = [(max(0, first - 1) / spectrum.rate, stop / spectrum.rate) for first, stop in true_runs(is_active)]
            found.append(clip.component(np.outer(activations[:, atom], factors.atoms[atom]) / model, _merged(spans)))
        components.append(found)
        vectors.append(describe(factors, len(kept))[:, 1:])
    return _pairs(components, euclidean(vectors[0][:MATCHES], vectors[1]))


def match_events(method: Method, space: Space, clips: list[tuple[Heard, float]], at: float | None) -> list[Match]:
    """The nearest pairs of salient events; or the whole query, if it is heard `at` seconds into the hit."""
    options = {name: method.options[name] for name in ("band", "shapes", "examples") if name in method.options}
    hearing, vector = Hearing(**options), event_vector(**options)
    length = len(clips[0][0].samples) / clips[0][0].rate
    components = []
    for (heard, start), offset in zip(clips, (0.0, at or 0.0), strict=True):
        clip = Separation(heard, start, hearing.spectrum)
        mask = clip.compute(hearing.foreground) / (clip.magnitudes + TINY)
        found = find_events(heard.samples, heard.rate, hearing) if at is None else [Event(offset, offset + length, 1)]
        strongest = sorted(found, key=lambda event: -event.strength)[:EVENTS]
        components.append([clip.component(mask, [(max(0, event.start), event.end)]) for event in strongest])
    if not all(components):
        return []
    queries, hits = (
        np.array([run_whole([vector], in_blocks(each.samples), each.rate)[0] for each in found]) for found in components
    )
    position = {name: column for column, name in enumerate(method.signature.columns)}
    collection = space.signatures[:2000, :, [position[name] for name in vector.columns]]
    scaled = VectorSpace(collection, space.recordings[:2000], vector.columns, rerank=False)
    return _pairs(components, scaled.over(hits, np.arange(len(hits))).distances(queries))


def _merged(spans: list[tuple[float, float]], gap: float = 0.15) -> list[tuple[float, float]]:
    merged = spans[:1]
    for start, end in spans[1:]:
        merged[-1:] = [(merged[-1][0], end)] if start - merged[-1][1] < gap else [merged[-1], (start, end)]
    return merged


def _pairs(components: list[list[Component]], distances: Array) -> list[Match]:
    """The nearest pairs, with each component in one at most."""
    matches, left = [], distances.astype(np.float64)
    for _ in range(min(MATCHES, *left.shape)):
        query, hit = np.unravel_index(left.argmin(), left.shape)
        matches.append(Match(components[0][query], components[1][hit], float(left[query, hit])))
        left[query], left[:, hit] = np.inf, np.inf
    return matches
