"""What `predict` gives back."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

from soundalike.io import exports
from soundalike.regions import Label, Region


@dataclass(frozen=True)
class Prediction(Region):
    """The label of a file, or of its stretch from `start` to `end` seconds."""

    start: float
    end: float
    label: str
    probability: float


@dataclass(frozen=True)
class Predictions(Sequence[Prediction]):
    """A label for each file or segment or, from a detector, each event. They are in order of file and time."""

    rows: list[Prediction]
    problems: dict[str, str]
    recordings: dict[str, exports.Audio]
    """The files that could be judged."""

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, at: int) -> Prediction: ...
    @overload
    def __getitem__(self, at: slice) -> list[Prediction]: ...
    def __getitem__(self, at: int | slice) -> Prediction | list[Prediction]:
        return self.rows[at]

    def timeline(self) -> list[Prediction]:
        """Each run of touching segments with one label as a single stretch, with their mean probability."""
        merged: list[Prediction] = []
        for row in self.rows:
            last = merged[-1] if merged else None
            if last and (last.file, last.label, last.end) == (row.file, row.label, row.start):
                share = (row.end - row.start) / (row.end - last.start)
                probability = last.probability + share * (row.probability - last.probability)
                merged[-1] = replace(last, end=row.end, probability=probability)
            else:
                merged.append(row)
        return merged

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> list[Path]:
        """Write the timeline as "csv", "raven", "audacity" or "clips", and return the files written."""
        rows, recordings = self.timeline(), self.recordings
        names = {file: file for file in recordings}
        if exports.export_format(path, format) == "audacity":  # its files are named after them, inside `path`
            paths = {file: Path(each.clip.path) for file, each in recordings.items()}
            top = os.path.commonpath([each.parent for each in paths.values()])
            names = {file: each.relative_to(top).as_posix() for file, each in paths.items()}
        labels = [Label(names[row.file], row.label, start=row.start, end=row.end) for row in rows]
        audio = {names[file]: each for file, each in recordings.items()}
        extra = {"probability": [round(row.probability, 4) for row in rows]}
        return exports.export(labels, audio.__getitem__, path, format, extra)
