"""Compute a feature of a file or an array."""

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.graph import FEATURES, Node, Result
from soundalike.graph.recipe import Definition
from soundalike.graph.run import in_blocks, run, run_whole
from soundalike.io.audio import Clip, Decoder, mix_down, to_float

Source: TypeAlias = str | os.PathLike[str] | Clip | Array
Recipe: TypeAlias = Node | Definition[Node] | str

CHANNEL_LIMIT = 16


def extract(source: Source, recipe: Recipe, *, rate: int | None = None) -> Result:
    """All rows of a feature. `source` is a file, a `Clip`, or samples at `rate` Hz."""
    node = as_node(recipe)
    with _opened(source, rate) as (blocks, source_rate):
        return Result(node, run_whole([node], blocks, source_rate)[0])


def stream(source: Source, recipe: Recipe, *, rate: int | None = None) -> Iterator[Result]:
    """The rows of `extract` a few at a time, in memory that does not grow with the recording."""
    node = as_node(recipe)

    def results() -> Iterator[Result]:
        first = 0
        with _opened(source, rate) as (blocks, source_rate):
            for (values,) in run([node], blocks, source_rate):
                if len(values):
                    yield Result(node, values, first)
                    first += len(values)

    return results()


def as_node(recipe: Recipe) -> Node:
    """The node that a recipe's text, or a feature with its defaults, stands for."""
    if isinstance(recipe, str):
        return FEATURES.parse(recipe)
    node = recipe() if isinstance(recipe, Definition) else recipe
    require(isinstance(node, Node), f"a recipe is a feature or its text, not {type(recipe).__name__}")
    return node


@contextmanager
def _opened(source: Source, rate: int | None) -> Iterator[tuple[Iterable[Array], int]]:
    if isinstance(source, str | os.PathLike | Clip):
        require(rate is None, "a file states its own rate; to analyse at another, use audio(rate=...)")
        clip = source if isinstance(source, Clip) else Clip(source)
        with Decoder(clip.path) as decoder:
            yield decoder.blocks(clip.start, clip.end), decoder.rate
            if decoder.problem:
                warnings.warn(f"{clip.path}: {decoder.problem}", stacklevel=4)
    elif rate is None or not rate >= 1:
        raise SoundalikeError("samples need their rate in Hz, as in rate=44100")
    else:
        yield in_blocks(_mono(np.asarray(source))), rate


def _mono(samples: Array) -> Array:
    is_pcm = samples.dtype.name in ("uint8", "int8", "int16", "int32")
    require(is_pcm or samples.dtype.kind == "f", f"samples must be floats, or 8, 16 or 32-bit PCM, not {samples.dtype}")
    require(samples.size, "there are no samples")
    require(
        samples.ndim == 1 or (samples.ndim == 2 and min(samples.shape) <= CHANNEL_LIMIT),
        f"samples must have a time axis and at most {CHANNEL_LIMIT} channels, not the shape {samples.shape}",
    )
    channels = np.atleast_2d(to_float(samples))
    require(np.isfinite(channels).all(), "the samples hold NaN or infinity")
    return mix_down(channels.T if channels.shape[0] > channels.shape[1] else channels)
