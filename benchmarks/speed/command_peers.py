"""For each command, the script that does its work with the fastest installed libraries.

Each runs as a process of its own, and imports only what it needs. Audio is read by soundfile and resampled by soxr, a
long file in pieces so that it stays in the cache, and spectra are audioFlux's. None checks its input.
"""

import pickle
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

RATE = 22050


def recordings(folder):
    return sorted(Path(folder).rglob("*.wav"))


def pieces(path):
    """A short file whole, and a long one in segments of 10 s."""
    import soundfile
    import soxr

    with soundfile.SoundFile(path) as file:
        for block in file.blocks(
            file.frames if file.frames <= 30 * file.samplerate else 10 * file.samplerate, dtype="f4"
        ):
            yield block if file.samplerate == RATE else soxr.resample(block, file.samplerate, RATE)


@cache
def plan(bands=None, size=10):
    import audioflux as af

    framing = {"samplate": RATE, "radix2_exp": size, "slide_length": 2 ** (size - 1)}
    if bands:
        return af.MelSpectrogram(num=bands, **framing)
    return af.spectrogram.Spectrogram(data_type=af.type.SpectralDataType.MAG, **framing)


def mfcc(samples, count, bands=40, size=10):
    return plan(bands, size).mfcc(plan(bands, size).spectrogram(samples), count)


def vectors(path, count=20):
    """The mean and spread of each piece's MFCCs."""
    return np.array(
        [np.hstack([each.mean(axis=1), each.std(axis=1)]) for each in (mfcc(x, count) for x in pieces(path))]
    )


def between(ours, theirs):
    """Euclidean distances by one product, which spares the import of SciPy and outruns `cdist`."""
    squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    return np.sqrt(squares.clip(0))


def between_files(rows):
    """The mean, over a file's rows, of the distance to the other file's nearest."""
    counts, everything = np.array([len(each) for each in rows]), np.concatenate(rows)
    starts = counts.cumsum() - counts
    return (
        np.add.reduceat(np.minimum.reduceat(between(everything, everything), starts, axis=1), starts) / counts[:, None]
    )


def mfcc_distances(files):
    rows = [vectors(path) for path in files]
    spread = np.concatenate(rows).std(axis=0) + 1e-6
    return between_files([each / spread for each in rows])


def scores(matrix, labels):
    """Each query's precision at 5 and average precision."""
    order = np.argsort(matrix - np.diag(np.full(len(matrix), np.inf)), axis=1)[:, 1:]
    is_right = labels[order] == labels[:, None]
    precision = is_right.cumsum(axis=1) / np.arange(1, len(matrix))
    return precision[:, 4], (precision * is_right).sum(axis=1) / is_right.sum(axis=1).clip(1)


def labels_of(files):
    return np.array([path.parent.name for path in files])


def factorisations(magnitudes, rank, sparsity, steps):
    """The atoms, sparsest first, after each of `steps` further iterations."""
    from sklearn.decomposition import non_negative_factorization

    options = {
        "solver": "mu",
        "beta_loss": "kullback-leibler",
        "tol": 0,
        "l1_ratio": 1,
        "alpha_H": 0,
        "random_state": 0,
    }
    activations = atoms = None
    for count in steps:
        activations, atoms, _ = non_negative_factorization(
            magnitudes,
            activations,
            atoms,
            rank,
            init="random" if atoms is None else "custom",
            max_iter=count,
            alpha_W=sparsity / magnitudes.shape[1],
            **options,
        )
        sparsest = atoms[np.argsort(activations.sum(axis=0) / (np.linalg.norm(activations, axis=0) + 1e-12))]
        yield sparsest / (np.linalg.norm(sparsest, axis=1, keepdims=True) + 1e-12)


@cache
def mel_bank():
    mels = 2595 * np.log10(1 + np.linspace(0, RATE / 2, 513) / 700)
    return (1 - np.abs(41 * mels[:, None] / mels[-1] - np.arange(1, 41))).clip(0).astype("f4")


def as_cepstra(atoms):
    from scipy.fft import dct

    return dct(np.log(atoms @ mel_bank() + 1e-8), norm="ortho")[:, :13]


def features(folder, output):
    cepstra = [np.hstack([mfcc(x, 13) for x in pieces(path)]) for path in recordings(folder)]
    np.savez(output, *cepstra)


def plot(file, output):
    from matplotlib.figure import Figure

    columns = [plan().spectrogram(x) for x in pieces(file)]
    step = sum(each.shape[1] for each in columns) // 1000 or 1  # frames in a pixel
    columns = [np.maximum.reduceat(each, range(0, each.shape[1], step), axis=1) for each in columns]
    figure = Figure(figsize=(10, 3))
    image = figure.subplots().imshow(20 * np.log10(np.hstack(columns) + 1e-6), aspect="auto", origin="lower")
    figure.colorbar(image)
    figure.savefig(f"{output}.png")


def distances(folder, output):
    np.savetxt(output, mfcc_distances(recordings(folder)), "%.6g", ",")


def nmf_distances(folder, output):
    spectra = (plan().spectrogram(next(pieces(path))).T for path in recordings(folder))
    atoms = [as_cepstra(next(factorisations(each, 50, 0.99, [10]))[:10]) for each in spectra]
    np.savetxt(output, between_files(atoms), "%.6g", ",")


def evaluate(folder, _output):
    files = recordings(folder)
    draws = np.random.default_rng(0).integers(len(files), size=(1000, len(files)))
    for each in scores(mfcc_distances(files), labels_of(files)):
        print(each.mean(), np.quantile(each[draws].mean(axis=1), [0.025, 0.975]))


def experiment(folder, _output):
    from sklearn.mixture import GaussianMixture

    files = recordings(folder)
    clips, labels = [next(pieces(path)) for path in files], labels_of(files)
    spectra = [plan().spectrogram(x).T for x in clips]
    for rank, sparsity in product((10, 25, 50), (0, 0.5, 0.8, 0.99)):
        for stage, atoms in enumerate(
            zip(*(factorisations(each, rank, sparsity, [5] * 3) for each in spectra), strict=True)
        ):
            cepstra = list(map(as_cepstra, atoms))
            for keep in (count for count in (1, 2, 3, 5, 7, 10, 15, 20, 25, 35, 50) if count <= rank):
                print(np.mean(scores(between_files([each[:keep] for each in cepstra]), labels), axis=1))
            if (rank, sparsity, stage) == (50, 0.99, 1):
                print(np.mean(scores(between_files(atoms), labels), axis=1))
    options = {"covariance_type": "diag", "reg_covar": 0.01, "random_state": 0}
    mixtures = [GaussianMixture(10, **options).fit(mfcc(x, 21, 26, 11)[1:].T) for x in clips]
    points = np.concatenate([each.sample(2000)[0] for each in mixtures]).astype("f4")
    likelihoods = np.array([each.score_samples(points).reshape(len(files), -1).mean(axis=1) for each in mixtures])
    divergences = likelihoods.diagonal() - likelihoods
    print(np.mean(scores(divergences + divergences.T, labels), axis=1))


def train(folder, output):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.metrics import classification_report, confusion_matrix
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    files = recordings(folder)
    rows, labels = np.concatenate([vectors(path, 13) for path in files]), labels_of(files)
    model = make_pipeline(StandardScaler(), CalibratedClassifierCV(SVC(), method="temperature", cv=3, ensemble=False))
    held_out = cross_val_predict(model, rows, labels, cv=5)
    print(classification_report(labels, held_out), confusion_matrix(labels, held_out))
    Path(output).with_name("peer.pickle").write_bytes(pickle.dumps(model.fit(rows, labels)))


def predict(folder, output):
    model = pickle.loads(Path(output).with_name("peer.pickle").read_bytes())
    probabilities = model.predict_proba(np.concatenate([vectors(path, 13) for path in recordings(folder)]))
    print(*zip(model.classes_[probabilities.argmax(axis=1)], probabilities.max(axis=1), strict=True), sep="\n")


def index_path(folder, output):
    return f"{output}-{Path(folder).name}.npz"


def index(folder, output):
    files = recordings(folder)
    rows = [vectors(path) for path in files]
    names = np.repeat([str(path) for path in files], [len(each) for each in rows])
    np.savez(index_path(folder, output), vectors=np.concatenate(rows), files=names)


def indexed(folder, output):
    """The stored vectors at unit spread, the spread that they had, and each one's file."""
    with np.load(index_path(folder, output)) as stored:
        spread = stored["vectors"].std(axis=0) + 1e-6
        return stored["vectors"] / spread, spread, stored["files"]


def search(folder, output, query):
    rows, spread, files = indexed(folder, output)
    print(files[np.argsort(between(vectors(query) / spread, rows)[0])[:10]])


def clusters(folder, output):
    from scipy.cluster.hierarchy import fcluster, linkage
    from sklearn.manifold import TSNE
    from sklearn.metrics import silhouette_score

    rows, _, files = indexed(folder, output)
    places = TSNE(perplexity=min(30, len(rows) / 3), max_iter=500, random_state=0).fit_transform(rows)
    tree = linkage(places, "ward")
    cut = max(
        (fcluster(tree, count, "maxclust") for count in range(3, min(13, len(rows)))),
        key=lambda each: silhouette_score(places, each),
    )
    for members in (np.flatnonzero(cut == number) for number in np.unique(cut)):
        print(len(members), files[members[between(rows[members].mean(axis=0, keepdims=True), rows[members]).argmin()]])


def unusual(folder, output):
    rows, _, files = indexed(folder, output)
    print(files[np.argsort(-np.partition(between(rows, rows), 7, axis=1)[:, :8].sum(axis=1))[:10]])
