"""The lazy feature graph: nodes, their five verbs, recipe text and the runner."""

from soundalike.arrays import Block
from soundalike.graph.clock import Clock
from soundalike.graph.feature import FEATURES, declare_input, feature
from soundalike.graph.node import Node
from soundalike.graph.result import Result

__all__ = ["FEATURES", "Block", "Clock", "Node", "Result", "declare_input", "feature"]
