"""A saved estimator as a feature (Serizel et al. 2017, 4)."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.features.pooling import statistics
from soundalike.features.presets import stack
from soundalike.graph import FEATURES, Block, Node, feature
from soundalike.io.downloads import named_by
from soundalike.io.model_file import ModelFile


@feature
def learned(*, model: Path, seconds: float | None = None, hop: float | None = None) -> Node:
    """The output of a fitted estimator that was saved, with its recipe, in the file `model` (Serizel et al. 2017, 4).

    A model of rows keeps its input's clock. A model of clips gives a row for each stretch of `seconds`, `hop` seconds
    apart, or for the whole clip. A classifier with no features of its own gives each class's probability.
    """
    saved = ModelFile(model)
    require(saved.recipe, f"{model}: holds no recipe; save it with recipe=..., or with an Extractor as its first step")
    require(saved.columns, f"{model}: gives neither features nor probabilities")
    source = joined(saved_nodes(saved))

    def apply(inputs: Any) -> Array:
        estimator = saved.estimator[1:] if saved.extracts else saved.estimator
        compute = estimator.transform if hasattr(estimator, "transform") else estimator.predict_proba
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            return np.asarray(compute(inputs))

    def describe(frames: Block) -> Array:
        return apply([frames])

    if saved.takes == "clips":
        return source.pool(describe, seconds=seconds, hop=hop, columns=saved.columns)
    require(seconds is None and hop is None, f"{model}: takes rows, not stretches; pool it with statistics(...)")
    return source.map(apply, columns=saved.columns)


def saved_nodes(model: ModelFile) -> list[Node]:
    """The features that a model takes, with a warning if they are no longer computed as they were for it."""
    try:
        with named_by(model.path):
            nodes = [FEATURES.parse(text) for text in model.recipe]
    except SoundalikeError as error:
        raise SoundalikeError(f"{model.path}: its recipe fails: {error}") from None
    except RecursionError:
        raise SoundalikeError(f"{model.path}: its recipe needs the model itself") from None
    if [node.key for node in nodes] != model.keys:
        warnings.warn(f"{model.path}: its features have changed since it was fitted; fit it again", stacklevel=3)
    return nodes


def one_row(node: Node) -> Node:
    """`node` if it describes a clip in one row, and else the mean and spread of its rows."""
    return node if node.clock.period is None and node.clock.rows == 1 else statistics(node)


def joined(nodes: list[Node]) -> Node:
    """The columns of all `nodes`."""
    return nodes[0] if len(nodes) == 1 else stack(*nodes)
