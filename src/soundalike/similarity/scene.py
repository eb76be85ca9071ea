"""The default method: cosine distance between scaled vectors, re-ranked through the collection."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Self

import numpy as np

from soundalike.arrays import Array
from soundalike.features.listening_band import Band
from soundalike.features.signatures import BAND, EVENT_PREFIX, scene_vector, survives_cutoff
from soundalike.parallel import in_threads
from soundalike.similarity.diffusion import Neighbourhood
from soundalike.similarity.method import Method, Space, method
from soundalike.similarity.vectors import Points, Scaling, column_blocks

WHOLE_GRAPH = 1000
"""A collection of up to this many segments is one graph. In a larger one, each query gets its own."""

RERANKED = 300
"""Segments in a query's own graph."""

MUFFLED = 38
"""A `cutoff` above this many dB is taken for the recorder's doing, not the sound's."""

EVENT_WEIGHT = 0.4
"""How much a block that describes the events counts in a scene, beside one that describes all of it."""

ASPECTS = {
    "timbre": "timbre",
    "ripples": "texture",
    "fluctuation": "rhythm",
    "contours": "spectrogram shapes",
    "tonality": "pitch and tone",
    "grain": "grain",
}
"""What each feature is called in an explanation."""


@method
def scene(*, band: Band = BAND, rerank: bool = True) -> Method:
    """Does this place sound like that one? Compares texture, modulation, spectrogram image and salient events."""
    signature = scene_vector(band=band)
    return Method(signature, partial(VectorSpace, columns=signature.columns, rerank=rerank))


class VectorSpace(Space):
    """Over signatures whose `columns` are blocks of values, and then the cutoff."""

    shortlist = 400

    def __init__(self, signatures: Array, recordings: Array, columns: Sequence[str], rerank: bool = True) -> None:
        super().__init__(signatures, recordings)
        self.rerank, self.is_one_graph = rerank, len(signatures) <= WHOLE_GRAPH
        self.width = columns.index("cutoff")
        self.blocks, self.event_columns, self.low_columns = _layout(tuple(columns[: self.width]))
        weights = np.where(self.event_columns[:-1], EVENT_WEIGHT, 1)
        self.scaling = Scaling(signatures[:, 0, : self.width], self.blocks, weights)

    def over(self, signatures: Array, recordings: Array) -> Self:
        other = super().over(signatures, recordings)
        other.is_one_graph = len(signatures) <= RERANKED
        return other

    def sketch(self, signatures: Array) -> Array:
        return self.scaling(signatures[:, 0, : self.width])

    def embed(self, signatures: Array) -> Points:
        return Points(self.sketch(signatures), signatures[:, 0, self.width] > MUFFLED, self.low_columns)

    @cached_property
    def points(self) -> Points:
        return self.embed(self.signatures)

    def distances(self, queries: Array) -> Array:
        points = self.embed(queries)
        direct: Array = (1 - points.similarity(self.points)).clip(0, 2)
        if not self.rerank:
            return direct
        if self.is_one_graph:
            return self._whole.rerank(points, direct)
        return np.array(in_threads(lambda i: self._rerank_nearest(points.take([i]), direct[i]), range(len(direct))))

    def aspects(self, query: Array) -> dict[str, Array]:
        has_scene = not self.event_columns.all()
        names = [
            "salient events" if is_event and has_scene else ASPECTS[block.removeprefix(EVENT_PREFIX).split("_")[0]]
            for block, is_event in zip(self.blocks, self.event_columns, strict=False)
        ]
        point, names_and_lift = self.embed(query[None]), np.array([*names, ""])
        columns = {name: np.isin(names_and_lift, [name, ""]) for name in dict.fromkeys(names)}
        return {name: 1 - point.only(each).similarity(self.points.only(each))[0] for name, each in columns.items()}

    @cached_property
    def _whole(self) -> Neighbourhood:
        return Neighbourhood(self.points, self.recordings, self.event_columns)

    def _rerank_nearest(self, query: Points, direct: Array) -> Array:
        nearest, rest = np.split(np.argpartition(direct, RERANKED), [RERANKED])
        around = Neighbourhood(self.points.take(nearest), self.recordings[nearest], self.event_columns)
        reranked = around.rerank(query, direct[None, nearest])[0]
        row: Array = direct + max(0, reranked.max() - direct[rest[0]])
        row[nearest] = reranked
        return row


@lru_cache(maxsize=16)
def _layout(columns: tuple[str, ...]) -> tuple[Array, Array, Array]:
    """Each column's block; and which of them, with `Scaling`'s constant one, describe events and low bands."""
    blocks = column_blocks(columns)
    return (
        blocks,
        np.append(np.char.startswith(blocks, EVENT_PREFIX), True),
        np.array([*map(survives_cutoff, columns), True]),
    )
