"""What `predict` gives back."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from soundalike.io import exports
from soundalike.io.folders import Inputs, find_inputs
from soundalike.regions import Detection, chains, hull, place


@dataclass(frozen=True)
class Prediction(Detection):
    """The label of a file, or of its stretch from `start` to `end` seconds. Its score is a probability."""

    source: str = "predict"

    @property
    def probability(self) -> float:
        return self.score

    def to_dict(self) -> dict[str, Any]:
        fields = super().to_dict()
        fields["probability"] = fields.pop("score")
        return {name: value for name, value in fields.items() if name not in ("source", "id")}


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
        by_label = defaultdict(list)
        for row in self.rows:
            by_label[row.label].append(row)
        stretches = []
        for rows in by_label.values():
            stretches += [_joined(run) for run in chains(rows, gap=0)]
        files = dict.fromkeys(row.file for row in self.rows)
        file_order = {file: position for position, file in enumerate(files)}
        return sorted(stretches, key=lambda stretch: (file_order[stretch.file], place(stretch)))

    def export(self, path: str | os.PathLike[str], format: str | None = None, *, overwrite: bool = False) -> list[Path]:
        """Write the timeline as "csv", "raven", "audacity" or "clips", and return the files written."""
        names = _exported_names({file: Path(audio.clip.path) for file, audio in self.recordings.items()}, path, format)
        rows = [replace(row, file=names[row.file], score=round(row.score, 4)) for row in self.timeline()]
        recordings = {names[file]: audio for file, audio in self.recordings.items()}
        return exports.export(rows, recordings.__getitem__, path, format, overwrite=overwrite)


def check_export(inputs: Inputs, path: Path, format: str | None, *, overwrite: bool = False) -> None:
    """Refuse, before the work of predicting, what `Predictions.export` would refuse after it."""
    names = _exported_names(find_inputs(inputs), path, format)
    exports.check_export(path, format, names.values(), overwrite=overwrite)


def _joined(run: Sequence[Prediction]) -> Prediction:
    if len(run) == 1:
        return run[0]
    probability = np.average([row.score for row in run], weights=[row.seconds for row in run])
    return replace(hull(run), score=float(probability))


def _exported_names(paths: Mapping[str, Path], path: str | os.PathLike[str], format: str | None) -> dict[str, str]:
    """Audacity's tracks are named after their recordings, and must stay inside the folder `path`."""
    if exports.export_format(path, format) != "audacity" or not paths:
        return {file: file for file in paths}
    top = os.path.commonpath([each.parent for each in paths.values()])
    return {file: each.relative_to(top).as_posix() for file, each in paths.items()}
