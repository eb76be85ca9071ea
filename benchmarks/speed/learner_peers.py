"""For learners that no library has whole: the same steps, as one would script them with the nearest library.

Each imports only what it uses, so that a missing peer costs only its own row.
"""

import numpy as np


def kl_nmf(rank, iterations):
    from sklearn.decomposition import NMF

    return NMF(rank, solver="mu", beta_loss=1, tol=0, max_iter=iterations)


def activations(frames, atoms, **options):
    """After 200 plain iterations the cost is still higher than ours after 50 with momentum."""
    from sklearn.decomposition import non_negative_factorization

    return non_negative_factorization(frames, H=atoms, update_H=False, tol=0, max_iter=200, **options)[0]


def standardiser(frames):
    mean = frames.mean(axis=0)
    spread = frames.std(axis=0)
    return lambda rows: (rows - mean) / spread


class NMF:
    """After 400 iterations its cost is still higher than ours."""

    def fit(self, frames):
        self.atoms = kl_nmf(32, 400).fit(frames).components_

    def transform(self, frames):
        return activations(frames, self.atoms, solver="mu", beta_loss=1)


class NMFOfEachClass(NMF):
    """120 plain iterations reach about the cost of 60 with momentum."""

    def fit(self, frames, labels):
        self.atoms = np.vstack([kl_nmf(8, 120).fit(frames[labels == label]).components_ for label in np.unique(labels)])


class NMFAndLogisticRegression:
    """Two epochs of task-driven NMF, without their gradients."""

    def fit(self, frames, labels):
        from sklearn.decomposition import NMF
        from sklearn.linear_model import LogisticRegression

        self.atoms = NMF(32, max_iter=50, tol=0).fit(frames).components_
        classifier = LogisticRegression(max_iter=1000, warm_start=True)
        for _ in range(3):
            rows = self.transform(frames)
            classifier.fit(standardiser(rows)(rows), labels)

    def transform(self, frames):
        return activations(frames, self.atoms)


class NMFD:
    """After 240 iterations its cost is still higher than ours after 60, and in applying, after 80 against 20."""

    def fit(self, clips):
        self.atoms = self._fitted(clips, 240, T=8, rank=16).W.detach()

    def transform(self, clips):
        return self._fitted(clips, 80, W=self.atoms, H=(1, 16, len(clips[0]) - 7), trainable_W=False).H

    def _fitted(self, clips, iterations, **options):
        import torch
        from torchnmf.nmf import NMFD

        target = torch.from_numpy(np.concatenate(clips).T.copy())[None]
        model = NMFD(None if "W" in options else target.shape, **options)
        model.fit(target, tol=-1, max_iter=iterations)
        return model


class SIPLCA:
    """torchnmf's, with as many templates and shifts, but no states to follow."""

    def fit(self, clips):
        self.atoms = self._fitted(clips, 10, rank=24, T=clips[0].shape[1] - 4).W.detach()

    def transform(self, clips):
        return self._fitted(clips, 20, W=self.atoms, H=(len(clips[0]), 24, 5), rank=24, trainable_W=False).H

    def _fitted(self, clips, iterations, **options):
        import torch
        from torchnmf.plca import SIPLCA

        target = torch.from_numpy(np.concatenate(clips))[:, None]
        model = SIPLCA(None if "W" in options else target.shape, **options)
        model.fit(target, tol=-1, max_iter=iterations)
        return model


class MLPRegressor:
    """It rebuilds its input, to which it adds no noise."""

    def fit(self, rows):
        from sklearn.neural_network import MLPRegressor

        self.network = MLPRegressor(hidden_layer_sizes=(128,), activation="logistic", batch_size=128, max_iter=10)
        self.network.fit(rows, rows)

    def transform(self, rows):
        from scipy.special import expit

        return expit(rows @ self.network.coefs_[0] + self.network.intercepts_[0])


def separability(_, rows, labels):
    """What `SubsetSearch` judges a set of centred columns by, as a scorer."""
    members = labels[:, None] == np.unique(labels)
    offsets = rows.T @ members / np.sqrt(members.sum(axis=0))
    return np.sum(offsets * np.linalg.solve(rows.T @ rows, offsets))


class SVCOnLearntKernels:
    """A kernel for each column, and 31 fits with the two passes over those kernels that each needs."""

    def fit(self, rows, labels):
        from sklearn.svm import SVC

        self.rows = rows
        kernels = np.array(list(self._kernels(rows)))
        for _ in range(31):
            combined = np.tensordot(np.full(len(kernels), 1 / len(kernels), np.float32), kernels, 1)
            self.machine = SVC(C=10, kernel="precomputed", break_ties=True).fit(combined, labels)
            np.tensordot(kernels, combined, 2)

    def predict(self, rows):
        """With 37 of the kernels, which is as many as ours keeps."""
        return self.machine.predict(sum(self._kernels(rows[:, :37])) / 37)

    def _kernels(self, rows):
        pairs = zip(rows.T.astype(np.float32), self.rows.T.astype(np.float32), strict=False)
        return (np.exp(np.subtract.outer(*pair) ** 2 / -2) for pair in pairs)


class KernelRidge:
    """Two ridges, blended and calibrated on five held-out folds."""

    def fit(self, rows, labels):
        from sklearn.kernel_ridge import KernelRidge
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.model_selection import KFold, cross_val_predict

        gram = rbf_kernel(rows)
        targets = 1.0 * (labels[:, None] == np.unique(labels))
        ridges = [KernelRidge(ridge, kernel="precomputed") for ridge in (0.03, 1)]
        folds = KFold(5, shuffle=True)
        held = np.column_stack([cross_val_predict(ridge, gram, targets, cv=folds).ravel() for ridge in ridges])
        scales = LogisticRegression().fit(held, targets.ravel()).coef_[0]
        self.rows = rows
        self.votes = np.tensordot(scales, [ridge.fit(gram, targets).dual_coef_ for ridge in ridges], 1)

    def predict_proba(self, rows):
        from scipy.special import softmax
        from sklearn.metrics.pairwise import rbf_kernel

        return softmax(rbf_kernel(rows, self.rows) @ self.votes, axis=1)
