"""From files or spans to a matrix with feature names."""

import os
from collections import OrderedDict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from itertools import product
from threading import Lock
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError, require
from soundalike.features.extraction import Recipes, as_nodes, opened
from soundalike.features.saved_models import joined, one_row
from soundalike.graph import Node
from soundalike.graph.run import run_whole
from soundalike.io.audio import Clip
from soundalike.parallel import Progress, in_processes, no_progress

CACHE_BYTES = 2**30


class _Cache:
    """The features most recently used in this process. It is shared because cross-validation clones estimators."""

    def __init__(self) -> None:
        self.rows: OrderedDict[Hashable, Array] = OrderedDict()
        self.size, self.lock = 0, Lock()

    def get(self, key: Hashable) -> Array | None:
        with self.lock:
            if key in self.rows:
                self.rows.move_to_end(key)
            return self.rows.get(key)

    def put(self, key: Hashable, rows: Array) -> None:
        with self.lock:
            self.size += 0 if key in self.rows else rows.nbytes + 500  # a key takes room too
            self.rows[key] = rows
            while self.size > CACHE_BYTES:
                self.size -= self.rows.popitem(last=False)[1].nbytes + 500


_CACHE = _Cache()


class Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each file or `Clip` into one row: the features in `recipe`, side by side, from one decode.

    A feature with a row for each frame gives its mean and spread. With `frames`, each clip gives its whole
    (frames, columns) array, for the learners that take clips. It learns nothing, and caches what it computes.
    """

    def __init__(self, recipe: Recipes = "mfcc()", *, frames: bool = False, jobs: int | None = None) -> None:
        self.recipe, self.frames, self.jobs = recipe, frames, jobs

    @property
    def nodes(self) -> list[Node]:
        """What is computed for each feature of the recipe."""
        nodes = as_nodes(self.recipe)
        return nodes if self.frames else [one_row(node) for node in nodes]

    @property
    def groups(self) -> list[str]:
        """For each column, the feature that it comes from."""
        named = zip(as_nodes(self.recipe), self.nodes, strict=True)
        return [given.call.brief for given, node in named for _ in node.columns if given.call]

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(joined(self.nodes).columns, dtype=object)

    def fit(self, X: Any = None, y: Any = None) -> Self:
        joined(self.nodes)  # it checks the recipe
        return self

    def transform(self, X: Iterable[str | os.PathLike[str] | Clip], progress: Progress = no_progress) -> Array:
        """(clips, columns) in float32 or, with `frames`, an array that holds an array for each clip."""
        nodes, clips = self.fit().nodes, as_clips(X)
        keys = {clip: list(product([stamp(clip)], (node.key for node in nodes))) for clip in clips}
        found = {clip: [_CACHE.get(key) for key in keys[clip]] for clip in keys}
        lacking = [(clip, tuple(i for i, rows in enumerate(found[clip]) if rows is None)) for clip in found]
        due = [task for task in lacking if task[1]]
        for done, ((clip, positions), computed) in enumerate(in_processes(partial(_compute, nodes), due, self.jobs)):
            for position, rows in zip(positions, computed, strict=True):
                found[clip][position] = rows
                _CACHE.put(keys[clip][position], rows)
            progress(done + 1, len(due))
        values = (_side_by_side(found[clip]) for clip in clips)
        return np.fromiter(values, dtype=object) if self.frames else np.concatenate(list(values))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.requires_fit = True, False, False
        return tags


def as_clips(sources: Iterable[Any]) -> list[Clip]:
    require(not isinstance(sources, str | os.PathLike | Clip), "give a list of files or Clips, even for one")
    clips = []
    for source in np.asarray(sources).ravel() if hasattr(sources, "shape") else sources:
        require(isinstance(source, str | os.PathLike | Clip), f"give files or Clips, not {type(source).__name__}")
        clip = source if isinstance(source, Clip) else Clip(source)
        clips.append(replace(clip, path=os.path.abspath(clip.path)))  # workers may have started in another folder
    require(clips, "there are no files")
    return clips


def stamp(clip: Clip) -> tuple[Hashable, ...]:
    """What changes when the clip's file does."""
    try:
        status = os.stat(clip.path)
    except OSError as error:
        raise SoundalikeError(f"{clip.path}: {error.strerror}") from None
    return clip, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _compute(nodes: list[Node], task: tuple[Clip, tuple[int, ...]]) -> list[Array]:
    clip, positions = task
    with opened(clip, None) as (blocks, rate, _):
        values = run_whole([nodes[i] for i in positions], blocks, rate)
    require(all(map(len, values)), f"{clip.path}: too short to give a frame")
    return values


def _side_by_side(parts: list[Any]) -> Array:
    count = min(map(len, parts))
    return np.concatenate([part[:count] for part in parts], axis=1)
