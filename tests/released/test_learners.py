"""Every estimator that release 0.1.0 saved with `learn.save` must load and give the same output.

The archive beside this file was made by running it with that release: python test_learners.py
"""

import io
import tarfile
import tempfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import PCA

from soundalike import learn

ARCHIVE = Path(__file__).parent / "learners.tar.xz"

OF_ROWS = {
    "NMF": learn.NMF(3, sparsity=0.1, iterations=10),
    "OnlineNMF": learn.OnlineNMF(3, epochs=1),
    "PLCA": learn.PLCA(3, iterations=10),
    "ClassNMF": learn.ClassNMF(2, iterations=10),
    "CoupledNMF": learn.CoupledNMF(3, iterations=10),
    "TaskDrivenNMF": learn.TaskDrivenNMF(3, epochs=1),
    "SphericalKMeans": learn.SphericalKMeans(4),
    "SparseCoding": learn.SparseCoding(4, sparsity=0.2),
    "Ranking": learn.Ranking(2),
    "TreePruning": learn.TreePruning(2, trees=2),
    "SubsetSearch": learn.SubsetSearch(2),
    "GroupLasso": learn.GroupLasso(),
    "MultipleKernelSVM": learn.MultipleKernelSVM(iterations=3),
    "KernelClassifier": learn.KernelClassifier(views=[0, 0, 0, 1, 1, 1]),
    "DenoisingAutoencoder": learn.DenoisingAutoencoder((5, 3), epochs=2),
    "RBM": learn.RBM((5, 3), epochs=2),
}
OF_CLIPS = {
    "ConvolutiveNMF": learn.ConvolutiveNMF(2, lags=2, iterations=10),
    "ShiftInvariantPLCA": learn.ShiftInvariantPLCA(2, states=2, shift=1, iterations=3),
    "BagOfFeatures": learn.BagOfFeatures(4),
    "Supervectors": learn.Supervectors(2),
    "IVectors": learn.IVectors(3, components=2, iterations=2),
    "Pooled": learn.Pooled(PCA(2), context=2),
    **{
        f"SupervisedNetwork {kind}": learn.SupervisedNetwork(kind, layers=(4, 4), bottleneck=3, epochs=2)
        for kind in ("dense", "convolutional", "recurrent")
    },
}
METHODS = ("transform", "predict_proba", "decision_function", "class_activity")


def outputs(estimator, values):
    """All that it says of the first few examples, side by side."""
    return np.hstack([getattr(estimator, name)(values[:6]) for name in METHODS if hasattr(estimator, name)])


@cache
def stored():
    with tarfile.open(ARCHIVE) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", OF_ROWS | OF_CLIPS)
def test_a_saved_estimator_gives_the_same_output(name, tmp_path):
    if name.startswith("SupervisedNetwork"):
        pytest.importorskip("torch")
    arrays = np.load(io.BytesIO(stored()["arrays.npz"]))
    (tmp_path / "model").write_bytes(stored()[name])
    found = outputs(learn.load(tmp_path / "model"), arrays["rows" if name in OF_ROWS else "clips"])
    np.testing.assert_allclose(found, arrays[name], rtol=1e-3, atol=1e-3)


def unpacked(path):
    """The same zip file without compression, so that the archive can pack what the models share."""
    content = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    return content.getvalue()


if __name__ == "__main__":
    labels = np.array(["owl", "frog", "rain"] * 8)
    clips = np.random.default_rng(0).gamma(1 + 3 * np.tile(np.eye(3), (8, 2))[:, None], size=(24, 9, 6)).astype("f4")
    arrays = {"clips": clips[:6], "rows": clips[:6, 0]}
    members = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, estimator in (OF_ROWS | OF_CLIPS).items():
            values = clips[:, 0] if name in OF_ROWS else clips
            learn.save(estimator.fit(values, labels), Path(scratch, name))
            members[name] = unpacked(Path(scratch, name))
            arrays[name] = outputs(estimator, values)
        np.savez(Path(scratch, "arrays.npz"), **arrays)
        members["arrays.npz"] = Path(scratch, "arrays.npz").read_bytes()
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
