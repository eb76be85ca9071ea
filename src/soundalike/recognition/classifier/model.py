"""A model that gives each file or segment one label. It opens without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from soundalike.analysis.segments import Analysis
from soundalike.arrays import Array
from soundalike.graph import Node
from soundalike.learn.solvers.calibration import log_softmax
from soundalike.learn.solvers.kernel_ridge import KernelMachine
from soundalike.parallel import batches
from soundalike.recognition.model import Model


def items_of(analysis: Analysis, nodes: Sequence[Node]) -> Array:
    """(segments, frames, columns). A feature of the whole segment goes with each of its frames."""
    parts = [analysis.signatures[node.key] for node in nodes]
    frames = max(part.shape[1] for part in parts)
    return np.concatenate([np.broadcast_to(part, (len(part), frames, part.shape[2])) for part in parts], axis=2)


@dataclass(frozen=True)
class Head:
    """The classifier for segments of one time expansion, in recordings of at least `rate` Hz."""

    expansion: int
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

    def probabilities(self, items: Array, expansions: Array, rates: Array | int = 0) -> Array:
        """(items, classes). A row is all zeros if no example shared its time expansion."""
        found = np.zeros((len(items), len(self.classes)))
        waiting = np.ones(len(items), bool)
        for head in self.heads:
            chosen = np.flatnonzero(waiting & (expansions == head.expansion) & (rates >= head.rate))
            waiting[chosen] = False
            for batch in batches(len(chosen), 8192):
                some = chosen[batch]
                scores = head.machine.scores(items[some].take(head.columns, axis=2)).sum(axis=0)
                found[np.ix_(some, head.classes)] = np.exp(log_softmax(scores))
        return found

    def arrays(self) -> dict[str, Array]:
        arrays = {"bands": np.array([[head.expansion, head.rate] for head in self.heads])}
        for number, head in enumerate(self.heads):
            own = {each.name: getattr(head.machine, each.name) for each in fields(head.machine)}
            own |= {"classes": head.classes, "columns": head.columns}
            arrays |= {f"{number}.{name}": values for name, values in own.items()}
        return arrays

    @classmethod
    def from_arrays(cls, classes: list[str], nodes: list[Node], arrays: dict[str, Array]) -> Self:
        heads = []
        trial = np.zeros((1, 1, sum(len(node.columns) for node in nodes)), np.float32)
        for number, (expansion, rate) in enumerate(arrays["bands"].tolist()):
            machine = KernelMachine(**{each.name: arrays[f"{number}.{each.name}"] for each in fields(KernelMachine)})
            heads.append(Head(expansion, rate, arrays[f"{number}.classes"], arrays[f"{number}.columns"], machine))
            cls(classes, nodes, heads[-1:]).probabilities(trial, np.array([expansion]), rate)
        return cls(classes, nodes, heads)
