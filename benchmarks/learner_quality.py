"""Every feature and learner on ESC-10's five official folds: accuracy, and seconds of one core.

Give words to run only the rows whose family or name holds one, as in `python learner_quality.py cepstral NMF`.
"""

import csv
import sys
import time
from functools import partial

import numpy as np
from harness import dataset, scratch
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import soundalike as sa
from soundalike import features as F
from soundalike import learn
from soundalike.io.audio import write_float_wav
from soundalike.parallel import in_processes

ENGINEERED = ["mfcc(count=20)", "delta(mfcc(count=20))", "low_level", "hog", "lbp", "decibels(modulation)", "rqa"]
PRETRAINED = ["embedding()", "embedding(model='openai/whisper-tiny')"]


def svm(*steps):
    return make_pipeline(*steps, StandardScaler(), SVC(C=10))


def feature_rows():
    for name, definition in F.FEATURES.items():
        if (
            name not in ("embedding", "learned", "stack", "keypoints", "keypoint_descriptors")
            and (node := definition()).kind != "audio"
        ):
            recipe = f"decibels({name})" if node.kind in ("energies", "magnitudes") else name
            yield definition.function.__module__.rpartition(".")[2].replace("_", " "), recipe, recipe, svm()
    for recipe in PRETRAINED:
        yield "pretrained", recipe, recipe, svm()


def learner_rows():
    compress = FunctionTransformer(np.sqrt)
    few = {"max_frames": 8000}
    for family, frames, learners in [
        (
            "factorisation",
            "magnitudes",
            {
                **{f"NMF, beta {beta}": learn.NMF(beta=beta, sparsity=0.1) for beta in (0, 1, 2)},
                "OnlineNMF": learn.OnlineNMF(sparsity=0.1, epochs=2),
                "PLCA": learn.PLCA(),
                "ClassNMF": learn.ClassNMF(4, sparsity=0.1),
                "CoupledNMF": learn.CoupledNMF(sparsity=0.1, weight=0.1),
                "TaskDrivenNMF": learn.TaskDrivenNMF(epochs=5),
            },
        ),
        (
            "codebooks",
            "levels",
            {
                "SphericalKMeans": make_pipeline(PCA(48, whiten=True), learn.SphericalKMeans(256)),
                "SparseCoding": make_pipeline(PCA(48, whiten=True), learn.SparseCoding(epochs=1)),
            },
        ),
        ("networks", "levels", {"DenoisingAutoencoder": learn.DenoisingAutoencoder(), "RBM": learn.RBM()}),
    ]:
        for name, learner in learners.items():
            pooled = learn.Pooled(learner, context=4 if frames == "levels" else 1, **few)
            yield family, name, frames, svm(pooled, *[compress] * (frames == "magnitudes"))
    yield "factorisation", "ConvolutiveNMF", "magnitudes", svm(learn.ConvolutiveNMF(32, lags=4, **few), compress)
    yield "factorisation", "ShiftInvariantPLCA", "magnitudes", svm(learn.ShiftInvariantPLCA(shift=1, **few), compress)
    yield "codebooks", "BagOfFeatures", "cepstra", svm(learn.BagOfFeatures(**few), compress)
    yield "mixtures", "Supervectors", "cepstra", make_pipeline(learn.Supervectors(**few), SVC(C=10))
    yield "mixtures", "IVectors", "cepstra", svm(learn.IVectors(**few))
    for kind, layers in [("dense", (64, 64)), ("convolutional", (64, 64, 64)), ("recurrent", (64,))]:
        yield (
            "networks",
            f"SupervisedNetwork, {kind}",
            "levels",
            svm(learn.SupervisedNetwork(kind, layers=layers, crop=64)),
        )


def selection_rows():
    groups = learn.Extractor(ENGINEERED).groups
    selectors = {
        "all columns": "passthrough",
        "PCA, 40": make_pipeline(StandardScaler(), PCA(40, random_state=0)),
        "ICA, 40": make_pipeline(StandardScaler(), FastICA(40, tol=0.01, random_state=0)),
        "LDA": LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto"),
        **{f"Ranking, {name}, 40": learn.Ranking(40, criterion=name) for name in ("fisher", "mutual_information")},
        **{
            f"SubsetSearch, {name}, 40": learn.SubsetSearch(40, search=name)
            for name in ("forward", "backward", "floating", "annealing")
        },
        "GroupLasso, single columns": learn.GroupLasso(),
        "GroupLasso, by feature": learn.GroupLasso(groups=groups),
        "TreePruning, forest, 40": learn.TreePruning(40),
        "TreePruning, boosting, 40": learn.TreePruning(40, ensemble="boosting", trees=20),
    }
    for name, selector in selectors.items():
        yield "selection", name, ENGINEERED, svm(selector)
    yield "selection", "MultipleKernelSVM, by feature", ENGINEERED, learn.MultipleKernelSVM(groups=groups)


def frames_of(kind, files):
    recipe = ["mfcc", "delta(mfcc)"] if kind == "cepstra" else "decibels(mel(bands=40), floor=-60)"
    clips = learn.Extractor(recipe, frames=True, jobs=1).transform(files)
    return [10 ** (clip / 40) for clip in clips] if kind == "magnitudes" else list(clips)


def measure(files, labels, folds, row):
    """A feature's seconds are for computing it. A learner's are for five folds, with its input at hand."""
    family, name, recipe, model = row
    try:
        began = time.process_time()
        is_frames = recipe in ("magnitudes", "levels", "cepstra")
        values = frames_of(recipe, files) if is_frames else learn.Extractor(recipe, jobs=1).transform(files)
        extracted = time.process_time()
        accuracy = cross_val_score(model, values, labels, cv=PredefinedSplit(folds), error_score="raise").mean()
    except sa.SoundalikeError as error:
        print(error, file=sys.stderr)
        return f"| {family} | `{name}` | not run | |"
    seconds = extracted - began if recipe == name else time.process_time() - extracted
    return f"| {family} | `{name}` | {accuracy:.1%} | {seconds:.1f} |"


def decode(files):
    """Decoding and resampling are done once, so that each row shows its own cost."""
    write_float_wav(files[1], [sa.extract(files[0], "audio").values[:, 0]], 22050)


if __name__ == "__main__":
    rows = [*sorted(feature_rows(), key=lambda row: row[:2]), *sorted(learner_rows(), key=lambda row: row[0])]
    rows += selection_rows()
    rows = [row for row in rows if any(word in f"{row[0]} {row[1]}" for word in sys.argv[1:] or [""])]
    with (dataset("esc10") / "labels.csv").open() as table, scratch() as folder:
        clips = list(csv.DictReader(table))
        files = tuple(folder / f"{i}.wav" for i in range(len(clips)))
        originals = [dataset("esc10") / clip["file"] for clip in clips]
        list(in_processes(decode, zip(originals, files, strict=True)))
        labels = [clip["label"] for clip in clips]
        folds = [int(clip["fold"]) for clip in clips]
        work = partial(measure, files, labels, folds)
        lines = {}
        for row, line in in_processes(work, rows):
            lines[row[:2]] = line
            print(f"{len(lines)} of {len(rows)} {line}", file=sys.stderr)
    print("| family | feature or learner | accuracy | seconds |\n|---|---|---|---|")
    print(*(lines[row[:2]] for row in rows), sep="\n")
