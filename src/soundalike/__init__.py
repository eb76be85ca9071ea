"""Find, explain and classify environmental sounds.

Names load on first use, which keeps the command line quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from soundalike import features as features
    from soundalike.errors import SoundalikeError as SoundalikeError
    from soundalike.features.extraction import extract as extract
    from soundalike.features.extraction import stream as stream
    from soundalike.graph import Block as Block
    from soundalike.graph import Node as Node
    from soundalike.graph import Result as Result
    from soundalike.graph import feature as feature
    from soundalike.index import Hit as Hit
    from soundalike.index import Index as Index
    from soundalike.io.audio import Clip as Clip
    from soundalike.workflows.distances import distances as distances
    from soundalike.workflows.evaluate import evaluate as evaluate

__version__ = "0.1.0"

_HOMES = {
    "Block": "graph",
    "Clip": "io.audio",
    "Hit": "index",
    "Index": "index",
    "Node": "graph",
    "Result": "graph",
    "SoundalikeError": "errors",
    "distances": "workflows.distances",
    "evaluate": "workflows.evaluate",
    "export_features": "workflows.feature_export",
    "extract": "features.extraction",
    "load_recipe": "features.extraction",
    "plot": "workflows.feature_plot",
    "Filter": "index",
    "train": "workflows.train",
    "predict": "workflows.predict",
    "load_model": "workflows.model",
    "Label": "io.labels",
    "feature": "features",
    "stream": "features.extraction",
}


def __getattr__(name: str) -> Any:
    if name in ("features", "learn"):
        return import_module(f"soundalike.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'soundalike' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"soundalike.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_HOMES, "features", "__version__"])
