"""Every estimator in `soundalike.learn`, on 40 mel bands."""

import pickle
import time
from copy import copy
from functools import partial

import numpy as np
from harness import best_times
from sklearn import cluster, decomposition, ensemble, feature_selection, linear_model, neural_network
from sklearn.dummy import DummyClassifier
from sklearn.preprocessing import StandardScaler

import soundalike as sa
from soundalike import learn
from speed import learner_peers as peers
from speed.timing import best, cold, paced, table, versus

COLD = "import pickle, sys; estimator, data = pickle.load(open(sys.argv[1], 'rb')); estimator.fit(*data)"
COLD_RUNS = 5
PIECE = 1292  # frames in 30 s


def contests(material):
    """For each learner: its data, the peer, and the peer's data if that differs."""
    clips = [sa.extract(path, "mel").values ** 0.25 + 1e-3 for path in material.files]
    frames, names = np.concatenate(clips), np.array([path.parent.name for path in material.files])
    labels, scaled = np.repeat(names, list(map(len, clips))), StandardScaler().fit_transform(np.log(frames))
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
    forest = ensemble.RandomForestClassifier(20, random_state=0)
    pruning = feature_selection.RFE(forest, n_features_to_select=20, step=0.25)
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
        (learn.BagOfFeatures(), (clips,), peers.KMeansAndCounts()),
        (learn.SparseCoding(epochs=1), (scaled[::4],), coder),
        (learn.Supervectors(), (clips,), peers.GaussianMixture()),
        (learn.IVectors(), (clips,), peers.GaussianMixtureAndFactors()),
        (learn.DenoisingAutoencoder((128,)), (scaled,), peers.MLPRegressor()),
        (learn.RBM(), (scaled,), neural_network.BernoulliRBM(128, batch_size=128)),
        (learn.SupervisedNetwork(epochs=20), (clips, names), peers.PyTorchLoop(epochs=20)),
        (learn.Ranking(), (scaled, labels), feature_selection.SelectKBest(k=20)),
        (learn.SubsetSearch(2, search="forward"), few, stepwise),
        (learn.TreePruning(trees=20), few, pruning),
        (learn.GroupLasso(), few, linear_model.LogisticRegression(solver="saga", l1_ratio=1, C=0.1, max_iter=2000)),
        (learn.MultipleKernelSVM(), few, peers.SVCOnLearntKernels()),
        (learn.KernelClassifier(), few, peers.KernelRidge()),
    ]


def in_new_processes(sides, material):
    """The best time of each unfitted estimator to start Python, import what it needs and fit to its data."""
    paths = [material.scratch / f"estimator-{number}.pickle" for number in range(len(sides))]
    for path, side in zip(paths, sides, strict=True):
        path.write_bytes(pickle.dumps(side))
    return best_times(*(partial(cold, COLD, path) for path in paths), repeats=COLD_RUNS)


def applying(estimator, data, verb, count):
    """The time for a fitted estimator to take `count` frames, in pieces of 30 s."""
    takes_clips = isinstance(data[0], list)
    frames = np.concatenate(data[0]) if takes_clips else data[0]
    piece = np.resize(frames, (min(count, PIECE), frames.shape[1]))
    return partial(paced, getattr(estimator, verb), [[piece] if takes_clips else piece] * round(count / len(piece)))


def applied(sides, count):
    """Both are put to the first use that the peer has."""
    verb = next(verb for verb in ("transform", "predict_proba", "predict") if hasattr(sides[1][0], verb))
    ours, theirs = (applying(*side, verb, count) for side in sides)
    rounds, began = [], time.perf_counter()
    while not rounds or (len(rounds) < 20 and time.perf_counter() - began < 0.4):
        rounds.append([ours(limit=np.inf), theirs(limit=0.3)])
    our_time, their_time = map(min, zip(*rounds, strict=True))
    return versus(our_time.seconds, their_time)


def rows(material):
    for ours, data, peer, *rest in contests(material):
        if material.wants(name := type(ours).__name__):
            sides = [(ours, data), (copy(peer), rest[0] if rest else data)]
            start, fits = in_new_processes(sides, material), [partial(each.fit, *given) for each, given in sides]
            for fit in fits:
                fit()
            uses = [applied(sides, count) for count in (44, material.minutes * 2 * PIECE)]
            yield f"`{name}`", type(peer).__name__, versus(*start), versus(*best(*fits, budget=1)), *uses


def report(material):
    _, folder, long = material.columns
    header = [
        "learner",
        "peer",
        "import and fit, in a new process",
        f"fit to {folder}",
        "apply to 1 s",
        f"apply to {long}",
    ]
    table("Learners", header, rows(material))
