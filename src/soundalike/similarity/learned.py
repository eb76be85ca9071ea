"""Search by the features of a saved estimator."""

from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.distances import euclidean
from soundalike.features.saved_models import learned as learned_features
from soundalike.features.saved_models import one_row
from soundalike.similarity.method import Method, Space, method
from soundalike.similarity.vectors import unit


@method
def learned(*, model: Path, metric: Literal["cosine", "euclidean"] = "cosine") -> Method:
    """Distance between a saved estimator's features; those of frames are pooled to their mean and spread."""
    signature = one_row(learned_features(model=model))
    return Method(signature, CentredSpace if metric == "cosine" else EuclideanSpace)


class EuclideanSpace(Space):
    def distances(self, queries: Array) -> Array:
        return euclidean(queries[:, 0], self.signatures[:, 0])


class CosineSpace(Space):
    """One minus the cosine."""

    @cached_property
    def vectors(self) -> Array:
        return self.sketch(self.signatures)

    def distances(self, queries: Array) -> Array:
        return np.asarray(np.maximum(1 - self.sketch(queries) @ self.vectors.T, 0))

    def sketch(self, signatures: Array) -> Array:
        return unit(signatures[:, 0])


class CentredSpace(CosineSpace):
    """The cosine about the collection's mean, which what all recordings share cannot swamp."""

    def __init__(self, signatures: Array, recordings: Array) -> None:
        # One more segment at the origin keeps the only segment of a collection from being its own centre.
        total = signatures[:, 0].sum(axis=0, dtype=np.float64)
        self.centre = (total / (len(signatures) + 1)).astype(np.float32)
        super().__init__(signatures, recordings)

    def sketch(self, signatures: Array) -> Array:
        return unit(signatures[:, 0] - self.centre)
