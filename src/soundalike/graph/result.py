"""Computed rows of a feature, with their axes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.errors import SoundalikeError
from soundalike.graph.node import Node

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`values` is (time, columns) in float32, starting at row `first` of the whole recording."""

    node: Node
    values: Block
    first: int = 0

    @property
    def times(self) -> Array:
        """Each row's time in seconds: a frame's centre, or a pooled stretch's start."""
        return self.node.clock.times(self.first, len(self.values))

    @property
    def columns(self) -> list[str]:
        return list(self.node.columns)

    @property
    def frequencies(self) -> Array | None:
        """Each column's frequency in Hz, where columns are frequencies."""
        return self.node.centres

    @property
    def unit(self) -> str:
        return self.node.unit

    def to_numpy(self) -> Block:
        """`values`, as `np.asarray` of this result gives them too."""
        return self.values

    def to_frame(self) -> Any:
        """A pandas data frame with the feature's columns, indexed by time. `attrs` holds the recipe and unit."""
        try:
            import pandas
        except ImportError:
            raise SoundalikeError("a data frame needs pandas; run `pip install pandas`") from None
        frame = pandas.DataFrame(self.values, pandas.Index(self.times, name="time"), self.columns, copy=True)
        frame.attrs.update(recipe=repr(self.node), unit=self.unit)
        return frame

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """Draw the rows against seconds and, where columns are frequencies, hertz: on `axes` or a new figure."""
        from soundalike.graph.overview import Overview
        from soundalike.graph.plotting import PANEL, draw

        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.figure(figsize=PANEL, layout="constrained").subplots()
        overview = Overview(self.node, start=float(self.node.clock.times(self.first, 1)[0]))
        overview.add(self.values)
        draw(overview, axes)
        return axes

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"<{self.node.name}: {len(self.values)} rows x {len(self.node.columns)} columns>"
