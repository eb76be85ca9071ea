"""Whatever learns, as scikit-learn estimators: dictionaries, networks and selection."""

from soundalike.learn.codebooks import BagOfFeatures, SparseCoding, SphericalKMeans
from soundalike.learn.extractor import Extractor, fit_stream
from soundalike.learn.factorisation import NMF, ConvolutiveNMF, OnlineNMF
from soundalike.learn.group_lasso import GroupLasso
from soundalike.learn.importance import importances
from soundalike.learn.kernel_classifier import KernelClassifier
from soundalike.learn.kernels import MultipleKernelSVM
from soundalike.learn.plca import PLCA, ShiftInvariantPLCA
from soundalike.learn.pooled import Pooled
from soundalike.learn.saving import load, save
from soundalike.learn.selection import Ranking, TreePruning
from soundalike.learn.subset_search import SubsetSearch
from soundalike.learn.supervectors import IVectors, Supervectors
from soundalike.learn.supervised_network import SupervisedNetwork
from soundalike.learn.supervised_nmf import ClassNMF, CoupledNMF, TaskDrivenNMF
from soundalike.learn.unsupervised_networks import RBM, DenoisingAutoencoder

__all__ = [
    "NMF",
    "PLCA",
    "RBM",
    "BagOfFeatures",
    "ClassNMF",
    "ConvolutiveNMF",
    "CoupledNMF",
    "DenoisingAutoencoder",
    "Extractor",
    "GroupLasso",
    "IVectors",
    "KernelClassifier",
    "MultipleKernelSVM",
    "OnlineNMF",
    "Pooled",
    "Ranking",
    "ShiftInvariantPLCA",
    "SparseCoding",
    "SphericalKMeans",
    "SubsetSearch",
    "Supervectors",
    "SupervisedNetwork",
    "TaskDrivenNMF",
    "TreePruning",
    "fit_stream",
    "importances",
    "load",
    "save",
]
