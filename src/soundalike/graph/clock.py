"""When a node's rows happen."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError


@dataclass(frozen=True)
class Clock:
    """Ticks `period` seconds apart, from zero, with `rows` rows at each tick.

    A frame is centred on its tick and a pooled segment starts at it. A `period` of None
    is a single tick that stands for the whole clip.
    """

    period: Fraction | None
    rows: int = 1

    @property
    def rate(self) -> Fraction:
        """Rows per second."""
        if self.period is None or self.rows != 1:
            raise SoundalikeError(f"its input must be a sequence in time, but has {self}")
        return 1 / self.period

    def times(self, first: int, count: int) -> Array:
        """Seconds at which `count` rows from row `first` happen."""
        period = self.period or Fraction(0)
        ticks = np.arange(first, first + count, dtype=np.int64) // self.rows
        return ticks * float(period.numerator) / period.denominator

    def __str__(self) -> str:
        rows = "one row" if self.rows == 1 else f"{self.rows} rows"
        return f"{rows} per clip" if self.period is None else f"{rows} every {float(self.period):.6g} s"
