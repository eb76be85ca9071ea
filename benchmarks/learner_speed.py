"""Speed of each learner on one core, beside its peer or the matrix products that it needs.

Give some of the words `beta`, `convolutive` and `learners` to run only those parts.
"""

import sys
import warnings
from functools import partial

import numpy as np
import torch
import torchnmf
from harness import best_times, dataset, row, seconds
from sklearn import cluster, decomposition, ensemble, feature_selection, linear_model, mixture, neural_network
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import soundalike as sa
from soundalike import learn
from soundalike.dsp import nmf

FILES = sorted(dataset("esc10").rglob("*.ogg"))


def spectrograms(length):
    """A run of events and one ambience, of mean 1 and floored alike for both sides."""
    events = learn.Extractor("spectrum", frames=True, jobs=1).transform(FILES[7::33][: length // 5])
    ambience = sa.extract(sa.Clip(dataset("ambiences") / "blanket-storm.ogg", 0, length), "spectrum").values
    for name, frames in [("events", np.concatenate(events)), ("a storm", ambience)]:
        yield name, np.maximum(frames / frames.mean(), 1e-4)


def report(what, peer_time, goal, factorise, target):
    """Time as many iterations as it takes to reach `goal`."""
    for limit in (100, 400):
        costs = factorise(iterations=limit).costs
        if costs[-1] <= goal:
            iterations = 10 * (1 + int(np.argmax(costs <= goal)))
            (our_time,) = best_times(partial(factorise, iterations=iterations), repeats=2)
            ratio = peer_time / our_time
            measured = f"{our_time:.2f} s ({iterations} iterations) against {peer_time:.2f} s: {ratio:.1f}x"
            return row(what, measured, f"{target}x", ratio >= target)
    return row(what, f"another minimum, {costs[-1] / goal - 1:.1%} higher", f"{target}x", False)


def beta(rank=50):
    for name, frames in spectrograms(60):
        for value, solver in [(0, "mu"), (1, "mu"), (2, "mu"), (2, "cd")]:
            peer = decomposition.NMF(rank, solver=solver, beta_loss=value, tol=0, max_iter=200, random_state=0)
            found = []
            peer_time = seconds(lambda: found.append(peer.fit_transform(frames)))  # noqa: B023
            goal = nmf.Cost(value).total(frames, found[0], peer.components_[:, None])
            ours = partial(nmf.factorise, frames, rank, cost=nmf.Cost(value))
            report(f"NMF of {name}, beta {value}, to scikit-learn's cost ({solver})", peer_time, goal, ours, 2.5)


def convolutive(rank=16, lags=8):
    for name, frames in spectrograms(10):
        torch.manual_seed(0)
        target = torch.from_numpy(frames.T.copy())[None]
        peer = torchnmf.nmf.NMFD(target.shape, rank, lags)
        peer_time = seconds(partial(peer.fit, target, tol=-1, max_iter=100))
        goal = float(torchnmf.metrics.kl_div(peer().detach().double(), target.double()))
        ours = partial(nmf.factorise, frames, rank, lags=lags)
        report(f"convolutive NMF of {name}, to the cost of torchnmf's 100 iterations", peer_time, goal, ours, 2)


def products(rows, width, rank, count):
    left, right = np.ones((rows, width), "f4"), np.ones((width, rank), "f4")
    return lambda: [(left @ right).size for _ in range(count)]


def learners():
    clips = [np.sqrt(np.sqrt(clip)) + 1e-3 for clip in learn.Extractor("mel", frames=True).transform(FILES[::20])]
    frames, names = np.concatenate(clips), np.array([file.parent.name for file in FILES[::20]])
    labels, scaled = np.repeat(names, list(map(len, clips))), StandardScaler().fit_transform(np.log(frames))
    rows, kinds, count = scaled[::8].astype(float), labels[::8], len(frames)

    def fit(estimator, *data):
        return type(estimator).__name__, partial(estimator.fit, *data)

    def needs(rank, number):
        return "its products", products(count, 40, rank, number)

    online = decomposition.MiniBatchNMF(32, beta_loss=1, batch_size=256, max_iter=50, tol=0, max_no_improvement=None)
    coder = decomposition.MiniBatchDictionaryLearning(64, max_iter=1, tol=0, max_no_improvement=None)
    background = mixture.GaussianMixture(16, covariance_type="diag", random_state=0)
    stepwise = feature_selection.SequentialFeatureSelector(LinearDiscriminantAnalysis(), n_features_to_select=2, cv=2)
    pruning = feature_selection.RFE(ensemble.RandomForestClassifier(20), n_features_to_select=20, step=0.25)
    lasso = linear_model.LogisticRegression(solver="saga", l1_ratio=1, C=0.1, max_iter=2000)
    plain = decomposition.NMF(32, solver="mu", beta_loss=1, tol=0)
    dense = neural_network.MLPClassifier((64, 32), batch_size=32, max_iter=3)
    rebuilding = neural_network.MLPRegressor(
        hidden_layer_sizes=(128,), activation="logistic", batch_size=128, max_iter=10
    )
    for (name, ours), (peer_name, peer) in [
        (fit(learn.NMF(), frames), fit(plain, frames)),
        (fit(learn.PLCA(), frames), fit(plain, frames)),
        (fit(learn.CoupledNMF(), frames, labels), fit(plain, frames)),
        (fit(learn.OnlineNMF(), frames), ("50 epochs of MiniBatchNMF", partial(online.fit, frames))),
        (fit(learn.ConvolutiveNMF(tolerance=0), clips), needs(16 * 8, 4 * 60)),
        (fit(learn.ShiftInvariantPLCA(), clips), needs(8 * 3 * 5, 5 * 40)),
        (fit(learn.ClassNMF(), frames, labels), needs(8, 4 * 60)),
        (fit(learn.TaskDrivenNMF(epochs=2), frames, labels), needs(32, 4 * 50 + 3 * 50)),
        (fit(learn.SphericalKMeans(), scaled), fit(cluster.KMeans(64, max_iter=30, random_state=0), scaled)),
        (fit(learn.BagOfFeatures(), clips), fit(cluster.KMeans(128, max_iter=50, random_state=0), scaled)),
        (fit(learn.SparseCoding(epochs=1), scaled[::4]), fit(coder, scaled[::4])),
        (fit(learn.Supervectors(), clips), fit(background, frames.astype(float))),
        (fit(learn.IVectors(), clips), fit(background, frames.astype(float))),
        (fit(learn.DenoisingAutoencoder((128,)), scaled), fit(rebuilding, scaled, scaled)),
        (fit(learn.RBM(), scaled), fit(neural_network.BernoulliRBM(128, batch_size=128), scaled)),
        (fit(learn.SupervisedNetwork("dense", layers=(64,), epochs=3), scaled, labels), fit(dense, scaled, labels)),
        (fit(learn.Ranking(), scaled, labels), fit(feature_selection.SelectKBest(), scaled, labels)),
        (fit(learn.SubsetSearch(2, search="forward"), rows, kinds), fit(stepwise, rows, kinds)),
        (fit(learn.TreePruning(trees=20), rows, kinds), fit(pruning, rows, kinds)),
        (fit(learn.GroupLasso(), rows, kinds), fit(lasso, rows, kinds)),
        (
            fit(learn.MultipleKernelSVM(), rows, kinds),
            ("31 SVCs", lambda: [SVC(C=10).fit(rows, kinds) for _ in range(31)]),
        ),
    ]:
        our_time, peer_time = best_times(ours, peer, repeats=2)
        row(f"{name} beside {peer_name}", f"{our_time:.3f} s against {peer_time:.3f} s: {peer_time / our_time:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for part in (beta, convolutive, learners):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
