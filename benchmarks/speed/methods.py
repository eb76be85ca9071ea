"""Every similarity method: its signatures, and the distances between them."""

import os
from functools import partial
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist

import soundalike as sa
from soundalike import learn
from soundalike.similarity import METHODS, as_method
from speed.feature_peers import METHOD_PEERS, RATE
from speed.features import NOISE, compare
from speed.timing import best, cold, shown, table, versus

SEGMENTS = 200
OURS = f"""{NOISE}
from soundalike import extract, similarity
extract(x, similarity.as_method(sys.argv[1]).signature, rate=22050)
"""
THEIRS = NOISE + "from speed.feature_peers import METHOD_PEERS; METHOD_PEERS[sys.argv[1]][sys.argv[2]](x)"


def nearest_atoms(signatures):
    atoms = signatures[..., 1:]
    everything = np.concatenate(atoms)
    return [cdist(each, everything).reshape(len(each), len(atoms), -1).min(axis=2).mean(axis=0) for each in atoms]


def standardised(signatures):
    vectors = signatures[:, 0] / signatures[:, 0].std(axis=0)
    return cdist(vectors, vectors)


DISTANCE_PEERS = {
    "nmf": nearest_atoms,
    "mfcc": standardised,
    "learned": lambda signatures: cdist(signatures[:, 0], signatures[:, 0], "cosine"),
}


def saved_model(material):
    frames = np.concatenate([sa.extract(path, "mel").values for path in material.files])
    learn.save(learn.NMF().fit(frames), path := material.scratch / "nmf.model", recipe="mel")
    return f"learned(model={str(path)!r})"


def rows(material):
    for name in METHODS:
        if name == "embedding" or not material.wants(name):  # see encoders.py
            continue
        method = as_method(text := saved_model(material) if name == "learned" else name)
        libraries, cells = compare(method.signature, METHOD_PEERS.get(name, {}), material, piece=10)
        start = cold(OURS, text)[0]
        start = versus(start, cold(THEIRS, name, libraries[-1])[0]) if libraries else shown(start)
        yield f"`{name}`", ", ".join(libraries) or "its FFTs", start, *cells, all_pairs(name, method, material)


def all_pairs(name, method, material):
    stretches = np.concatenate(material.clips).reshape(SEGMENTS, -1)
    signatures = np.array([sa.extract(each, method.signature, rate=RATE).values for each in stretches])
    ours = lambda: method.space(signatures, np.arange(SEGMENTS)).between(slice(None))  # noqa: E731
    with one_core():
        return (
            versus(*best(ours, partial(DISTANCE_PEERS[name], signatures)))
            if name in DISTANCE_PEERS
            else shown(*best(ours))
        )


def one_core():
    return patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1")


def report(material):
    header = [
        "method",
        "peer",
        "new process, 1 s clip",
        *material.columns,
        f"{SEGMENTS} x {SEGMENTS} distances, `cdist`",
    ]
    table("Similarity methods", header, rows(material))
