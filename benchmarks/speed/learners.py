"""The estimators in `soundalike.learn` that have solvers of their own, on 40 mel bands."""

from copy import copy
from functools import partial

import numpy as np
from sklearn import cluster, decomposition, feature_selection, linear_model, neural_network
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler

import soundalike as sa
from soundalike import learn
from speed import learner_peers as peers
from speed.timing import best, paced, table, versus

PIECE = 1292  # frames in 30 s


def contests(material):
    """For each learner: its data, the peer, and the peer's data if that differs."""
    clips = [sa.extract(path, "mel").values ** 0.25 + 1e-3 for path in material.files]
    frames = np.concatenate(clips)
    names = np.array([path.parent.name for path in material.files])
    labels = np.repeat(names, list(map(len, clips)))
    scaled = StandardScaler().fit_transform(np.log(frames))
    few = scaled[::8].astype(float), labels[::8]
    plain = peers.NMF()
    online = decomposition.MiniBatchNMF(32, beta_loss=1, batch_size=256, max_iter=50, tol=0, max_no_improvement=None)
    online.transform_max_iter = 200  # to come near the cost of ours
    coder = decomposition.MiniBatchDictionaryLearning(64, max_iter=1, tol=0, max_no_improvement=None)
    coder.set_params(fit_algorithm="cd", transform_algorithm="lasso_cd", transform_alpha=1, transform_max_iter=30)
    everyone = np.arange(len(few[1]))
    stepwise = feature_selection.SequentialFeatureSelector(
        DummyClassifier(), n_features_to_select=2, scoring=peers.separability, cv=[(everyone, everyone)]
    )
    return [
        (learn.NMF(), (frames,), plain),
        (learn.PLCA(), (frames,), plain),
        (learn.CoupledNMF(), (frames, labels), plain, (frames,)),
        (learn.OnlineNMF(), (frames,), online),
        (learn.ClassNMF(), (frames, labels), peers.NMFOfEachClass()),
        (learn.TaskDrivenNMF(epochs=2), (frames, labels), peers.NMFAndLogisticRegression()),
        (learn.ConvolutiveNMF(tolerance=0), (clips,), peers.NMFD()),
        (learn.ShiftInvariantPLCA(iterations=10), (clips,), peers.SIPLCA()),
        (learn.Pooled(learn.NMF()), (clips,), plain, (frames,)),
        (learn.SphericalKMeans(), (scaled,), cluster.KMeans(64, max_iter=30, random_state=0)),
        (learn.SparseCoding(epochs=1), (scaled[::4],), coder),
        (learn.DenoisingAutoencoder((128,)), (scaled,), peers.MLPRegressor()),
        (learn.RBM(), (scaled,), neural_network.BernoulliRBM(128, batch_size=128)),
        (learn.SubsetSearch(2, search="forward"), few, stepwise),
        (learn.GroupLasso(), few, linear_model.LogisticRegression(solver="saga", l1_ratio=1, C=0.1, max_iter=2000)),
        (learn.MultipleKernelSVM(), few, peers.SVCOnLearntKernels()),
        (learn.KernelClassifier(), few, peers.KernelRidge()),
    ]


def applying(estimator, data, verb, minutes):
    """The time for a fitted estimator to take so many `minutes` of frames, in pieces of 30 s."""
    takes_clips = isinstance(data[0], list)
    frames = np.concatenate(data[0]) if takes_clips else data[0]
    piece = np.resize(frames, (PIECE, frames.shape[1]))
    return partial(paced, getattr(estimator, verb), [[piece] if takes_clips else piece] * round(2 * minutes))


def applied(sides, minutes):
    """Both are put to the first use that the peer has."""
    peer, _ = sides[1]
    verb = next(verb for verb in ("transform", "predict_proba", "predict") if hasattr(peer, verb))
    ours, theirs = (applying(estimator, data, verb, minutes) for estimator, data in sides)
    return versus(ours(limit=np.inf).seconds, theirs(limit=0.3))


def rows(material):
    for ours, data, peer, *peer_data in contests(material):
        name = type(ours).__name__
        if not material.wants(name):
            continue
        sides = [(ours, data), (copy(peer), peer_data[0] if peer_data else data)]
        fits = [partial(estimator.fit, *given) for estimator, given in sides]
        for fit in fits:
            fit()
        fitting = versus(*best(*fits, budget=1))
        yield f"`{name}`", type(peer).__name__, fitting, applied(sides, material.minutes)


def report(material):
    _, folder, long = material.columns
    table("Learners", ["learner", "peer", f"fit to {folder}", f"apply to {long}"], rows(material))
