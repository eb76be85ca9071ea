"""The segments of many recordings, and distances between whole recordings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from soundalike.arrays import Array
from soundalike.graph import Node
from soundalike.parallel import batches
from soundalike.similarity.analysis import Analysis
from soundalike.similarity.method import Method

NO_MATCH = 1e9
"""The distance to and from a recording with nothing to compare: finite, and beyond any other."""

CELLS = 2**23
"""Distances between segments that are held at once."""


@dataclass(frozen=True)
class Collection:
    """One signature for each segment of `files`, in order of file and then time."""

    files: list[str]
    counts: Array
    """Segments in each file; 0 for a silent one."""
    spans: Array
    signatures: Array

    @classmethod
    def of(cls, analyses: Mapping[str, Analysis], signature: Node) -> Self:
        parts = analyses.values()
        return cls(
            list(analyses),
            np.array([len(part.spans) for part in parts]),
            np.concatenate([part.spans for part in parts]),
            np.concatenate([part.signatures[signature.key] for part in parts]),
        )

    @cached_property
    def recordings(self) -> Array:
        """For each segment, its file's position in `files`."""
        return np.repeat(np.arange(len(self.files)), self.counts)

    def file_distances(self, method: Method) -> Iterator[Array]:
        """A row of distances for each file: the mean, over its segments, to the other file's nearest segment."""
        space = method.space(self.signatures, self.recordings)
        sounding = self.counts > 0
        firsts = (np.cumsum(self.counts) - self.counts)[sounding]
        segments = len(self.spans)
        segment_rows = (
            row
            for members in batches(segments, CELLS // segments)
            for row in np.minimum.reduceat(space.between(members), firsts, axis=1)
        )
        for position, count in enumerate(self.counts):
            row = np.full(len(self.files), NO_MATCH, np.float32)
            if count:
                row[sounding] = sum(next(segment_rows) for _ in range(count)) / count
            row[position] = 0
            yield row
