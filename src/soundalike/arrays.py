"""Names for the array types that every layer passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Block: TypeAlias = NDArray[np.floating[Any]]
"""Consecutive rows of a feature, shaped (time, columns). Audio is one column."""
