import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sounds import noise, write

import soundalike as sa
from soundalike.index import sketches
from soundalike.similarity import Space, bof, nmf, scene
from soundalike.similarity.sketching import Quantiser


@pytest.fixture
def large(monkeypatch):
    """Makes a few dozen segments count as a large index."""

    def apply():
        monkeypatch.setattr(sketches, "LARGE", 5)
        for space in (Space, scene.VectorSpace, nmf.AtomSpace, bof.MixtureSpace):
            monkeypatch.setattr(space, "shortlist", 24)

    return apply


def stored(index, query):
    with closing(sqlite3.connect(index.path, isolation_level=None)) as db:
        return db.execute(query).fetchall()


def test_codes_keep_distances():
    vectors = np.random.default_rng(0).normal(size=(3000, 20)).astype("f4")
    quantiser = Quantiser.fit(vectors[:1000])
    codes = quantiser.encode(vectors)
    nearness = quantiser.nearness(vectors[:2], codes, quantiser.lengths(codes))
    np.testing.assert_allclose(
        nearness, np.square(vectors - vectors[:2, None]).sum(axis=2).min(axis=0), rtol=0.05, atol=0.1
    )


@pytest.mark.parametrize("method", ["scene(rerank=False)", "nmf", "bof(samples=0)", "mfcc"])
def test_a_search_through_codes_equals_the_exact_one(scenes, large, method):
    with sa.Index(scenes) as index:
        index.update(method, segment=0.5, jobs=1)
        exact = index.search("bells/0.wav", end=0.5, k=3)
        every = index.search("bells/0.wav", end=0.5, within=1e6)
    large()
    for is_stored in (False, True):
        with sa.Index(scenes) as index:
            if is_stored:
                index.update(method, jobs=1)
            assert bool(stored(index, "SELECT 1 FROM sketches")) == is_stored
            hits = index.search("bells/0.wav", end=0.5, k=3)
            assert [(hit.file, hit.start) for hit in hits] == [(hit.file, hit.start) for hit in exact]
            assert [hit.distance for hit in hits] == pytest.approx([hit.distance for hit in exact], rel=1e-3)
            assert len(index.search("bells/0.wav", end=0.5, within=1e6)) == len(every) == 54
            filtered = index.search("bells/0.wav", end=0.5, where=sa.Filter(folder="engine"))
            assert {hit.file.split("/")[0] for hit in filtered} == {"engine"}


def test_the_scaling_stays_frozen_until_the_collection_doubles(scenes, large):
    large()
    with sa.Index(scenes) as index:
        fitted = []
        for name, seconds in [("a", 1), ("b", 5), ("c", 40)]:
            write(scenes / f"{name}.wav", noise(seconds, seed=seconds))
            index.update("scene", segment=1, jobs=1)
            fitted += stored(index, "SELECT segments FROM sketchers")
            assert index.search(f"{name}.wav", end=1, include_self=True)[0].file == f"{name}.wav"
        assert fitted == [(28,), (28,), (73,)]
        assert index.sketch().signatures.shape[0] == 73
        assert index.explain("bells/0.wav", "bells/1.wav").aspects
        index.drop("scene")
        assert not stored(index, "SELECT 1 FROM sketches UNION SELECT 1 FROM sketchers")
