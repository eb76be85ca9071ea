"""Send the steps that can run on a PyTorch device there, many segments at a time."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from soundalike.arrays import Array, Block
from soundalike.dsp.devices import torch_device
from soundalike.graph.node import Node
from soundalike.graph.run import in_blocks, run_whole
from soundalike.graph.steps import SEGMENT_BATCH


def check_device(device: str | None, scheduler: str | None = None) -> None:
    """Refuse a device that is absent. With a `scheduler`, only its workers need to have it."""
    if device is not None and scheduler is None:
        torch_device(device)


def on_device(nodes: Collection[Node], device: str | None, scheduler: str | None = None) -> list[Node]:
    """Equal nodes, with equal keys, that use `device`."""
    check_device(device, scheduler)
    if device is not None and not any(map(_uses_device, nodes)):
        logging.getLogger("soundalike").warning(
            "only `nmf`, `atoms` and `embedding` use a device, so %s stays idle", device
        )
    return [replace(node, device=device) if device and _uses_device(node) else node for node in nodes]


def _uses_device(node: Node) -> bool:
    return node.batched is not None or any(map(_uses_device, node.inputs))


class ClipBatch:
    """The rows of `nodes` for one clip after another. What a device pools waits for the clips that follow."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._delayed = {
            position: partial(node.batched, node.device)
            for position, node in enumerate(nodes)
            if node.device and node.batched and node.clock.period is None
        }
        self._done: list[list[Block]] = []
        self._waiting: list[list[Block]] = []

    def add(self, samples: Array, rate: int) -> None:
        at_once = [node.inputs[0] if i in self._delayed else node for i, node in enumerate(self._nodes)]
        self._waiting.append(run_whole(at_once, in_blocks(samples), rate))
        if any(sum(clip[i].size for clip in self._waiting) > SEGMENT_BATCH for i in self._delayed):
            self.rows()

    def rows(self) -> list[list[Block]]:
        """For each clip so far, the rows of each node."""
        if not self._waiting:
            return self._done
        for position, compute in self._delayed.items():
            pooled = compute([clip[position] for clip in self._waiting])
            for clip, rows in zip(self._waiting, pooled, strict=True):
                clip[position] = np.asarray(rows, np.float32)
        self._done += self._waiting
        self._waiting = []
        return self._done
