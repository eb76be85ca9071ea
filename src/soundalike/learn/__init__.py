"""Whatever learns, as scikit-learn estimators: dictionaries, networks and selection.

Names load on first use, so that one learner does not wait for the imports of all.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from soundalike.learn.codebooks import BagOfFeatures as BagOfFeatures
    from soundalike.learn.codebooks import SparseCoding as SparseCoding
    from soundalike.learn.codebooks import SphericalKMeans as SphericalKMeans
    from soundalike.learn.extractor import Extractor as Extractor
    from soundalike.learn.factorisation import NMF as NMF
    from soundalike.learn.factorisation import ConvolutiveNMF as ConvolutiveNMF
    from soundalike.learn.factorisation import OnlineNMF as OnlineNMF
    from soundalike.learn.group_lasso import GroupLasso as GroupLasso
    from soundalike.learn.importance import importances as importances
    from soundalike.learn.kernel_classifier import KernelClassifier as KernelClassifier
    from soundalike.learn.kernels import MultipleKernelSVM as MultipleKernelSVM
    from soundalike.learn.plca import PLCA as PLCA
    from soundalike.learn.plca import ShiftInvariantPLCA as ShiftInvariantPLCA
    from soundalike.learn.pooled import Pooled as Pooled
    from soundalike.learn.saving import load as load
    from soundalike.learn.saving import save as save
    from soundalike.learn.selection import Ranking as Ranking
    from soundalike.learn.selection import TreePruning as TreePruning
    from soundalike.learn.streaming import fit_stream as fit_stream
    from soundalike.learn.subset_search import SubsetSearch as SubsetSearch
    from soundalike.learn.supervectors import IVectors as IVectors
    from soundalike.learn.supervectors import Supervectors as Supervectors
    from soundalike.learn.supervised_network import SupervisedNetwork as SupervisedNetwork
    from soundalike.learn.supervised_nmf import ClassNMF as ClassNMF
    from soundalike.learn.supervised_nmf import CoupledNMF as CoupledNMF
    from soundalike.learn.supervised_nmf import TaskDrivenNMF as TaskDrivenNMF
    from soundalike.learn.unsupervised_networks import RBM as RBM
    from soundalike.learn.unsupervised_networks import DenoisingAutoencoder as DenoisingAutoencoder

_MODULES = {
    "codebooks": ["BagOfFeatures", "SparseCoding", "SphericalKMeans"],
    "extractor": ["Extractor"],
    "factorisation": ["ConvolutiveNMF", "NMF", "OnlineNMF"],
    "group_lasso": ["GroupLasso"],
    "importance": ["importances"],
    "kernel_classifier": ["KernelClassifier"],
    "kernels": ["MultipleKernelSVM"],
    "plca": ["PLCA", "ShiftInvariantPLCA"],
    "pooled": ["Pooled"],
    "saving": ["load", "save"],
    "selection": ["Ranking", "TreePruning"],
    "streaming": ["fit_stream"],
    "subset_search": ["SubsetSearch"],
    "supervectors": ["IVectors", "Supervectors"],
    "supervised_network": ["SupervisedNetwork"],
    "supervised_nmf": ["ClassNMF", "CoupledNMF", "TaskDrivenNMF"],
    "unsupervised_networks": ["DenoisingAutoencoder", "RBM"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
