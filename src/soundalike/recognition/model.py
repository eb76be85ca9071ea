"""What `train` makes and `predict` uses. It holds only text and arrays, and opens without scikit-learn."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from soundalike.analysis.segments import Analysis
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph import Node
from soundalike.io.model_file import ARRAYS, MANIFEST, write_model
from soundalike.io.output import check_destination, replacing
from soundalike.learn.solvers.calibration import log_softmax
from soundalike.learn.solvers.kernel_ridge import KernelMachine

VERSION = 1


@dataclass(frozen=True)
class Model:
    """Labels to choose from, and the features that they are told by."""

    task: ClassVar[str]
    classes: list[str]
    nodes: list[Node]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model with its recipe, in a file that runs no code when it is loaded."""
        manifest = {
            "recipe": [repr(node) for node in self.nodes],
            "keys": [node.key for node in self.nodes],
            "extracts": False,
            "takes": "rows",
            "columns": [],
            "details": {"task": self.task, "version": VERSION, "classes": self.classes, "widths": widths(self.nodes)},
        }
        needs_it = repr(os.path.abspath(path)) in repr(self.nodes)
        require(not needs_it, f"{path}: this model's recipe needs that file; choose another")
        with replacing(check_model_destination(path)) as scratch:
            write_model(scratch, None, manifest)
            with zipfile.ZipFile(scratch, "a") as archive, archive.open(ARRAYS, "w") as member:
                np.savez(member, allow_pickle=False, **self.arrays())

    def arrays(self) -> dict[str, Array]:
        raise NotImplementedError

    @classmethod
    def from_arrays(cls, classes: list[str], nodes: list[Node], arrays: dict[str, Array]) -> Self:
        """The model that `arrays` gave, once it has been tried on one row."""
        raise NotImplementedError


def widths(nodes: list[Node]) -> list[int]:
    return [len(node.columns) for node in nodes]


def check_model_destination(path: str | os.PathLike[str]) -> Path:
    """Refuse to replace anything but a model: a slip such as `-o labels.csv` must not cost the labels."""
    path = check_destination(path)
    if path.exists() and path.stat().st_size:
        is_model = zipfile.is_zipfile(path) and MANIFEST.encode() in path.read_bytes()
        require(is_model, f"{path}: exists and is not a model; choose another name, or delete it")
    return path


def items_of(analysis: Analysis, nodes: Sequence[Node]) -> Array:
    """(segments, frames, columns). A feature of the whole segment goes with each of its frames."""
    parts = [analysis.signatures[node.key] for node in nodes]
    frames = max(part.shape[1] for part in parts)
    return np.concatenate([np.broadcast_to(part, (len(part), frames, part.shape[2])) for part in parts], axis=2)


@dataclass(frozen=True)
class Head:
    """The classifier for segments of one band `shift`, in recordings of at least `rate` Hz."""

    shift: int
    rate: int
    classes: Array
    """Positions among the model's classes."""
    columns: Array
    machine: KernelMachine


@dataclass(frozen=True)
class Classifier(Model):
    """Gives each file or segment one label."""

    task = "classify"
    heads: list[Head] = field(repr=False)

    def probabilities(self, items: Array, shifts: Array, rates: Array | int = 0) -> Array:
        """(items, classes). A row is all zeros if no example shared its band shift."""
        found, waiting = np.zeros((len(items), len(self.classes))), np.ones(len(items), bool)
        for head in self.heads:
            chosen = np.flatnonzero(waiting & (shifts == head.shift) & (rates >= head.rate))
            waiting[chosen] = False
            for some in np.array_split(chosen, len(chosen) // 8192 + 1) if len(chosen) else []:
                scores = head.machine.scores(items[some].take(head.columns, axis=2)).sum(axis=0)
                found[np.ix_(some, head.classes)] = np.exp(log_softmax(scores))
        return found

    def arrays(self) -> dict[str, Array]:
        arrays = {"bands": np.array([[head.shift, head.rate] for head in self.heads])}
        for number, head in enumerate(self.heads):
            own = {each.name: getattr(head.machine, each.name) for each in fields(head.machine)}
            own |= {"classes": head.classes, "columns": head.columns}
            arrays |= {f"{number}.{name}": values for name, values in own.items()}
        return arrays

    @classmethod
    def from_arrays(cls, classes: list[str], nodes: list[Node], arrays: dict[str, Array]) -> Self:
        heads, trial = [], np.zeros((1, 1, sum(len(node.columns) for node in nodes)), np.float32)
        for number, (shift, rate) in enumerate(arrays["bands"].tolist()):
            machine = KernelMachine(**{each.name: arrays[f"{number}.{each.name}"] for each in fields(KernelMachine)})
            heads.append(Head(shift, rate, arrays[f"{number}.classes"], arrays[f"{number}.columns"], machine))
            cls(classes, nodes, heads[-1:]).probabilities(trial, np.array([shift]), rate)
        return cls(classes, nodes, heads)
