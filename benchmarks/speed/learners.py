"""Every estimator in `soundalike.learn`, on 40 mel bands."""

import pickle
from functools import cache, partial

import numpy as np
from sklearn import cluster, decomposition, ensemble, feature_selection, linear_model, mixture, neural_network
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import soundalike as sa
from soundalike import learn
from speed import learner_peers as peers
from speed.timing import best, cold, paced, shown, table, versus

COLD = "import pickle, sys; estimator, data = pickle.load(open(sys.argv[1], 'rb')); estimator.fit(*data)"


def contests(material):
    """For each learner: its data, the peer, and the peer's data if that differs."""
    clips = [sa.extract(path, "mel").values ** 0.25 + 1e-3 for path in material.files]
    frames, names = np.concatenate(clips), np.array([path.parent.name for path in material.files])
    labels, scaled = np.repeat(names, list(map(len, clips))), StandardScaler().fit_transform(np.log(frames))
    few = scaled[::8].astype(float), labels[::8]
    plain = decomposition.NMF(32, solver="mu", beta_loss=1, tol=0, max_iter=400)  # and its cost is still higher
    background = peers.Background(
        mixture.GaussianMixture(16, covariance_type="diag", reg_covar=0.01, tol=0.01, random_state=0)
    )
    online = decomposition.MiniBatchNMF(32, beta_loss=1, batch_size=256, max_iter=50, tol=0, max_no_improvement=None)
    online.transform_max_iter = 200  # to come near the cost of ours
    coder = decomposition.MiniBatchDictionaryLearning(
        64, max_iter=1, tol=0, max_no_improvement=None, transform_algorithm="lasso_cd", transform_alpha=1
    )
    stepwise = feature_selection.SequentialFeatureSelector(LinearDiscriminantAnalysis(), n_features_to_select=2, cv=2)
    pruning = feature_selection.RFE(ensemble.RandomForestClassifier(20), n_features_to_select=20, step=0.25)
    rebuilding = neural_network.MLPRegressor(
        hidden_layer_sizes=(128,), activation="logistic", batch_size=128, max_iter=10
    )
    means = partial(cluster.KMeans, random_state=0)
    return [
        (learn.NMF(), (frames,), plain),
        (learn.PLCA(), (frames,), plain),
        (learn.CoupledNMF(), (frames, labels), plain),
        (learn.OnlineNMF(), (frames,), online),
        (learn.ClassNMF(), (frames, labels), peers.NMFOfEachClass()),
        (learn.TaskDrivenNMF(epochs=2), (frames, labels), peers.NMFAndLogisticRegression()),
        (learn.ConvolutiveNMF(tolerance=0), (clips,), peers.NMFD()),
        (learn.ShiftInvariantPLCA(iterations=10), (clips,), peers.SIPLCA()),
        (learn.Pooled(learn.NMF()), (clips,), plain, (frames,)),
        (learn.SphericalKMeans(), (scaled,), means(64, max_iter=30)),
        (learn.BagOfFeatures(), (clips,), means(128, max_iter=50), (StandardScaler().fit_transform(frames),)),
        (learn.SparseCoding(epochs=1), (scaled[::4],), coder),
        (learn.Supervectors(), (clips,), background),
        (learn.IVectors(), (clips,), background),
        (learn.DenoisingAutoencoder((128,)), (scaled,), rebuilding, (scaled, scaled)),
        (learn.RBM(), (scaled,), neural_network.BernoulliRBM(128, batch_size=128)),
        (learn.SupervisedNetwork(epochs=20), (clips, names), peers.PyTorchLoop(epochs=20)),
        (learn.Ranking(), (scaled, labels), feature_selection.SelectKBest(k=20)),
        (learn.SubsetSearch(2, search="forward"), few, stepwise),
        (learn.TreePruning(trees=20), few, pruning),
        (learn.GroupLasso(), few, linear_model.LogisticRegression(solver="saga", l1_ratio=1, C=0.1, max_iter=2000)),
        (learn.MultipleKernelSVM(), few, peers.SVCOnLearntKernels()),
        (learn.KernelClassifier(), few, CalibratedClassifierCV(SVC(C=10))),
    ]


def fresh(estimator, data, material):
    (path := material.scratch / "estimator.pickle").write_bytes(pickle.dumps((clone(estimator), data)))
    return cold(COLD, path)[0]


@cache
def import_time(library):
    return cold(f"import {library}")[0]


def applied(estimator, data, count):
    """A function that applies a fitted estimator, and `count` frames for it, cut into pieces of 30 s."""
    takes_clips = isinstance(data[0], list)
    frames = np.concatenate(data[0]) if takes_clips else data[0]
    piece = np.resize(frames, (min(count, 1292), frames.shape[1]))
    apply = getattr(estimator, "transform", None) or getattr(estimator, "predict_proba", None)
    return apply, [[piece] if takes_clips else piece] * round(count / len(piece))


def rows(material):
    for ours, data, peer, *rest in contests(material):
        if not material.wants(name := type(ours).__name__):
            continue
        peer_data = rest[0] if rest else data
        ours.fit(*data)
        our_fit, their_fit = best(partial(ours.fit, *data), partial(peer.fit, *peer_data), budget=0.5)
        their_start = import_time(getattr(peer, "library", "sklearn.decomposition")) + their_fit
        cells = [versus(fresh(ours, data, material), their_start), versus(our_fit, their_fit)]
        for count in (44, material.minutes * 2584):
            sides = [applied(ours, data, count), applied(peer, peer_data, count)]
            times = [
                min(paced(apply, pieces, limit) for _ in range(9 if count == 44 else 1))
                for (apply, pieces), limit in zip(sides, [np.inf, 0.3], strict=True)
                if apply
            ]
            cells.append(versus(times[0].seconds, times[1]) if len(times) > 1 else shown(times[0].seconds))
        yield f"`{name}`", type(peer).__name__, *cells


def report(material):
    _, folder, long = material.columns
    header = [
        "learner",
        "peer",
        "new process, beside the peer's import and fit",
        f"fit to {folder}",
        "apply to 1 s",
        f"apply to {long}",
    ]
    table("Learners", header, rows(material))
