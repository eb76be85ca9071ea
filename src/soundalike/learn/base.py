"""What the estimators share: input checks, seeds and the names of their output."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from soundalike.arrays import Array
from soundalike.errors import require

FLOATS = [np.float64, np.float32]


class Estimator(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer of rows: frames, or one vector for each clip."""

    _needs_positive = False
    _needs_labels = False

    def _rows(self, X: Any, *, reset: bool = False) -> Array:
        if not reset:
            check_is_fitted(self)
        is_clips = isinstance(X, list | np.ndarray) and len(X) and np.ndim(X[0]) == 2
        require(not is_clips, f"{type(self).__name__} takes rows, not clips of frames; wrap it in Pooled")
        rows: Array = validate_data(self, X, dtype=FLOATS, reset=reset)
        self._check_sign(rows)
        return rows

    def _check_sign(self, rows: Array) -> None:
        require(
            not self._needs_positive or rows.min() >= 0,
            f"Negative values in data passed to {type(self).__name__}; it takes magnitudes or energies, not decibels",
        )

    def _classes(self, X: Sequence[Any] | Array, y: Any) -> Array:
        """Set `classes_`, and give each label's position in it."""
        require(y is not None, f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None)
        check_consistent_length(range(len(X)), labels)
        if labels.dtype.kind != "U":  # any text is a class, and checking it takes as long as some fits
            check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        require(len(self.classes_) > 1, f"{type(self).__name__} needs two classes or more, but y holds one class")
        return np.asarray(numbers)

    def _require_counts(self, *names: str, least: int = 1) -> None:
        for name in names:
            value = getattr(self, name)
            require(
                isinstance(value, Integral) and int(value) >= least,
                f"{type(self).__name__}: {name} must be a whole number of at least {least}, not {value!r}",
            )

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self._needs_positive
        tags.target_tags.required = self._needs_labels
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Learner(ClassNamePrefixFeaturesOutMixin, Estimator):  # type: ignore[misc]
    """An estimator that makes new features, and numbers them after its own name."""


class ClipLearner(Learner):
    """A learner that gives one row for each clip.

    `X` is a sequence of (frames, columns) arrays of any lengths. A matrix stands for clips of one frame each.
    """

    def _clips(self, X: Any, *, reset: bool = False) -> list[Array]:
        if not (isinstance(X, list | tuple | np.ndarray) and len(X) and np.ndim(X[0]) == 2):
            return list(self._rows(X, reset=reset)[:, None])
        clips = [self._rows(X[0], reset=reset), *(check_array(clip, dtype=FLOATS, input_name="X") for clip in X[1:])]
        widths = sorted({clip.shape[1] for clip in clips})
        require(len(widths) == 1, f"every clip must have the same columns, but they have {widths}")
        for clip in clips:
            self._check_sign(clip)
        return clips

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class Predicting(ClassifierMixin):  # type: ignore[misc]
    """A classifier whose `_scores(X)` are log-probabilities, up to a constant in each row."""

    _needs_labels = True

    def predict_proba(self, X: Any) -> Array:
        from scipy.special import softmax

        return np.asarray(softmax(self._scores(X).astype(np.float64), axis=1))

    def predict(self, X: Any) -> Array:
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def sample_frames(clips: Sequence[Array], limit: int, seed: int) -> tuple[Array, Array]:
    """At most `limit` frames, drawn evenly from all, and the clip that each came from."""
    lengths = np.array([len(clip) for clip in clips])
    chosen = np.sort(np.random.default_rng(seed).choice(lengths.sum(), min(limit, lengths.sum()), replace=False))
    ends = np.cumsum(lengths)
    parts = np.split(chosen, np.searchsorted(chosen, ends[:-1]))
    frames = np.concatenate(
        [clip[part - start] for clip, part, start in zip(clips, parts, ends - lengths, strict=True)]
    )
    return frames, np.searchsorted(ends, chosen, side="right")


def sample_stretches(clips: Sequence[Array], limit: int, seed: int) -> list[Array]:
    """A run of consecutive frames from each clip: the same share of each, and about `limit` frames in all."""
    share, random = min(1, limit / sum(map(len, clips))), np.random.default_rng(seed)
    lengths = [int(np.ceil(share * len(clip))) for clip in clips]
    starts = [random.integers(len(clip) - length + 1) for clip, length in zip(clips, lengths, strict=True)]
    return [clip[start : start + length] for clip, start, length in zip(clips, starts, lengths, strict=True)]


def scaling(rows: Array) -> tuple[Array, Array]:
    """Each column's mean and spread. A constant column's spread counts as 1."""
    offsets = np.subtract(rows, rows[0], dtype=np.float64)  # exactly 0 in a constant column
    shift = np.ones(len(rows)) @ offsets / len(rows)
    spread = np.sqrt(np.maximum(np.einsum("ij,ij->j", offsets, offsets) / len(rows) - shift**2, 0))
    mean = rows[0] + shift
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1)


def standardised(rows: Array, mean: Array, spread: Array) -> Array:
    """`rows` about `mean`, in units of `spread` and in their own precision."""
    centred: Array = rows - mean.astype(rows.dtype)
    centred /= spread.astype(rows.dtype)
    return centred


def mean_level(frames: Array) -> float:
    """What frames are divided by, so that a penalty means the same at any gain."""
    return float(frames.mean(dtype=np.float64)) or 1.0
