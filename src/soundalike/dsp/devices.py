"""Let one solver run on NumPy arrays or on PyTorch tensors."""

import sys
from collections.abc import Iterator
from functools import cache
from threading import Lock
from typing import Any, TypeAlias

import numpy as np

from soundalike.arrays import Array
from soundalike.errors import SoundalikeError
from soundalike.extras import import_extra

Tensor: TypeAlias = Any
"""A NumPy array or a PyTorch tensor."""

_recording = Lock()  # PyTorch records one CUDA graph at a time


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


def replayed(steps: Iterator[None], beside: Tensor) -> Iterator[None]:
    """Endless `steps`, of which CUDA records the second and replays it: small kernels take longer to launch than run.

    Every step after the first must do the same to the same tensors, and copy nothing from the CPU.
    """
    if getattr(beside, "is_cuda", False):
        yield next(steps)
        cuda = sys.modules["torch"].cuda
        graph = cuda.CUDAGraph()
        with _recording, cuda.graph(graph, stream=_side_stream(beside.device), capture_error_mode="thread_local"):
            next(steps)
        while True:
            yield graph.replay()
    yield from steps


@cache
def _side_stream(device: Any) -> Any:
    """One for each device, because cuBLAS keeps a workspace for every stream that it has seen."""
    return sys.modules["torch"].cuda.Stream(device)
