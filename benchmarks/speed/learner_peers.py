"""For learners that no library has whole: the same steps, as one would script them with the nearest library."""

import numpy as np
import torch
import torchnmf
from sklearn.decomposition import NMF
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


class NMFOfEachClass:
    """120 plain iterations reach about the cost of 60 with momentum."""

    def fit(self, frames, labels):
        for label in np.unique(labels):
            NMF(8, solver="mu", beta_loss=1, tol=0, max_iter=120).fit(frames[labels == label])


class NMFAndLogisticRegression:
    """Two epochs of task-driven NMF, without their gradients."""

    def fit(self, frames, labels):
        self.transform = NMF(32, max_iter=50, tol=0).fit(frames).transform
        classifier = LogisticRegression(max_iter=1000, warm_start=True)
        for _ in range(3):
            classifier.fit(StandardScaler().fit_transform(self.transform(frames)), labels)


class NMFD:
    """After 240 iterations its cost is still higher than ours after 60."""

    library = "torchnmf"

    def fit(self, clips):
        target = torch.from_numpy(np.concatenate(clips).T.copy())[None]
        torchnmf.nmf.NMFD(target.shape, 16, 8).fit(target, tol=-1, max_iter=240)


class SIPLCA:
    """torchnmf's, with as many templates and shifts, but no states to follow."""

    library = "torchnmf"

    def fit(self, clips):
        target = torch.from_numpy(np.concatenate(clips))[:, None]
        torchnmf.plca.SIPLCA(target.shape, 24, target.shape[2] - 4).fit(target, tol=-1, max_iter=10)


class Background:
    """scikit-learn's mixture of standardised frames, and each clip's statistics under it. It finds no i-vectors."""

    def __init__(self, mixture):
        self.mixture = mixture

    def fit(self, clips):
        self.scaler = StandardScaler()
        self.mixture.fit(self.scaler.fit_transform(np.concatenate(clips, dtype=float)))

    def transform(self, clips):
        return [self.mixture.predict_proba(each).T @ each for each in map(self.scaler.transform, clips)]


class PyTorchLoop:
    """The default `SupervisedNetwork`, for clips of one length."""

    library = "torch._dynamo"  # which its optimisers import

    def __init__(self, epochs):
        self.epochs = epochs

    def fit(self, clips, labels):
        nn, frames = torch.nn, torch.from_numpy(np.array(clips))
        self.mean, self.spread = frames.mean(dim=(0, 1)), frames.std(dim=(0, 1))
        truth = torch.from_numpy(np.unique(labels, return_inverse=True)[1])
        layers = [nn.Conv1d(width, 64, 3, padding="same", dilation=2**i) for i, width in enumerate([40, 64, 64])]
        self.body = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(128, 32), nn.Tanh(), nn.Linear(32, 10))
        optimiser = torch.optim.AdamW([*self.body.parameters(), *self.head.parameters()], 0.003, fused=True)
        for _ in range(self.epochs):
            for batch in torch.randperm(len(clips)).split(32):
                start = np.random.default_rng().integers(frames.shape[1] - 128)
                optimiser.zero_grad()
                nn.functional.cross_entropy(self._scores(frames[batch, start : start + 128]), truth[batch]).backward()
                optimiser.step()

    def transform(self, clips):
        with torch.no_grad():
            return self._scores(torch.from_numpy(np.array(clips))).numpy()

    def _scores(self, frames):
        values = self.body(((frames - self.mean) / self.spread).mT)
        return self.head(torch.cat([values.mean(dim=2), values.amax(dim=2)], dim=1))


class SVCOnLearntKernels:
    """A kernel for each column, and 31 fits with the two passes over those kernels that each needs."""

    def fit(self, rows, labels):
        kernels = np.array([rbf_kernel(column[:, None], gamma=0.5) for column in rows.T], np.float32)
        for _ in range(31):
            combined = np.tensordot(np.full(len(kernels), 1 / len(kernels), np.float32), kernels, 1)
            SVC(C=10, kernel="precomputed").fit(combined, labels)
            np.tensordot(kernels, combined, 2)
