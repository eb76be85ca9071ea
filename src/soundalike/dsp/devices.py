"""Let one solver run on NumPy arrays or on PyTorch tensors."""

import sys
from typing import Any, TypeAlias

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError
from soundalike.extras import import_extra

Tensor: TypeAlias = Any
"""A NumPy array or a PyTorch tensor."""


def namespace(values: Tensor) -> Any:
    """The module whose functions take `values`."""
    return np if isinstance(values, np.ndarray) else sys.modules["torch"]


def torch_device(name: str) -> Any:
    """The PyTorch device of that name, once it is known to be present."""
    torch = import_extra("torch", "torch")
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError):  # which of them depends on the device and the build
        raise SoundalikeError(f"PyTorch finds no device {name!r} here; use 'cpu', or leave the device out") from None
    return torch.device(name)


def on_device(values: Array, device: str | None) -> Tensor:
    """`values` as they are for no `device`, and else as a PyTorch tensor on it."""
    if device is None:
        return values
    place = torch_device(device)
    return sys.modules["torch"].tensor(values, device=place)


def to_numpy(values: Tensor) -> Array:
    """A NumPy array from any device."""
    return np.asarray(values if isinstance(values, np.ndarray | np.generic) else values.cpu())


def like(values: Any, other: Tensor) -> Tensor:
    """`values` with the type, precision and device of `other`."""
    return namespace(other).asarray(values, dtype=other.dtype, device=other.device)
