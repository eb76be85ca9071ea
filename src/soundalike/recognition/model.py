"""What `train` makes and `predict` uses. It holds only text and arrays, and opens without scikit-learn."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, Self, TypeVar

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.graph import Node
from soundalike.io.model_file import ARRAYS, check_model_destination, write_model
from soundalike.io.output import replacing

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
        with replacing(check_model_destination(path), overwrite=True) as scratch:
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


Trained = TypeVar("Trained", bound=Model, covariant=True)
Scored = TypeVar("Scored", covariant=True)


@dataclass(frozen=True)
class Training(Generic[Trained, Scored]):
    model: Trained
    scores: Scored | None
    """On held-out audio. None if there are too few examples to hold any out."""
    validation: str
    """What was held out, such as "5 given folds"."""
    problems: Mapping[str, str]
    notices: list[str]
