"""The signatures of a part's segments. Those that hold keypoints take the recording's own, as `find` does."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.features.event_keypoints import Weighted, keypoint_expansion, keypoint_signature, short_query_keypoints
from soundalike.features.signatures import FrontEnd, event_vector
from soundalike.graph import Node
from soundalike.graph.batching import ClipBatch


class Signatures:
    """Takes segments one by one, and gives their signatures once the keypoints around them can be had."""

    def __init__(self, nodes: Sequence[Node], *, is_query: bool = False) -> None:
        self._nodes = nodes
        self._is_query = is_query
        self._options: dict[Node, dict[str, Any]] = {
            node: dict(node.call.options)  # type: ignore[attr-defined]
            for node in nodes
            if node.call and node.call.definition is keypoint_signature
        }
        vectors = [event_vector(**self._options[node]) if node in self._options else node for node in nodes]
        saliences = [FrontEnd(**options).salience for options in self._options.values()]
        self._batch = ClipBatch(vectors + saliences)
        self._shifts: list[int] = []
        self._short_queries: list[list[Array | None]] = []

    def add(self, samples: Array, rate: int, shift: int) -> None:
        """A segment as it is heard, `shift` times slower."""
        self._batch.add(samples, rate)
        self._shifts.append(shift)
        bands = [options["band"] for options in self._options.values()]
        self._short_queries.append(
            [short_query_keypoints(samples, rate, band, shift) if self._is_query else None for band in bands]
        )

    def finish(self, spans: Array, keypoints: Callable[[float], Array]) -> dict[str, Array]:
        """(segments, rows, columns) for each node's key. `keypoints` gives the recording's at one expansion."""
        segments = self._batch.rows()
        for rows, span, shift, short_queries in zip(segments, spans, self._shifts, self._short_queries, strict=True):
            saliences = rows[len(self._nodes) :]
            for node, salience, short_query in zip(self._options, saliences, short_queries, strict=True):
                own = _within(keypoints(keypoint_expansion(shift)), *span)
                weighted = Weighted.of(own, salience[:, 0], self._options[node]["band"], shift)
                position = self._nodes.index(node)
                rows[position] = np.append(rows[position], weighted.columns(short_query))
        return stacked(self._nodes, segments)


def _within(keypoints: Array, start: float, end: float) -> Array:
    """Those of a span, timed from its start."""
    first, stop = np.searchsorted(keypoints["time"], [start, end])
    own: Array = keypoints[first:stop].copy()
    own["time"] -= start
    return own


def stacked(nodes: Sequence[Node], rows: list[list[Array]]) -> dict[str, Array]:
    return {
        node.key: np.array([row[i] for row in rows], np.float32).reshape(-1, node.clock.rows, len(node.columns))
        for i, node in enumerate(nodes)
    }
