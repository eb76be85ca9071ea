import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa
from soundalike.analysis import keypoints as analysis_keypoints
from soundalike.analysis.segments import Heard, analyse
from soundalike.features.event_keypoints import KEPT, POOLED, Brief, Weighted, bands_of, descriptors_of
from soundalike.features.salient_points import find_keypoints
from soundalike.features.signatures import BAND, FRAME_RATE, FrontEnd
from soundalike.similarity import as_method
from soundalike.similarity.event_finding import find_events
from soundalike.similarity.vectors import Damping, unit
from soundalike.workflows.synthesis import RATE, synthesise

EVENTS = as_method("events")


def sweep(low, high, seconds=0.3, rate=RATE):
    hz = np.linspace(low, high, round(seconds * rate))
    return (0.2 * np.sin(2 * np.pi * np.cumsum(hz) / rate) * np.hanning(len(hz))).astype(np.float32)


def planted(seconds, sounds, seed=0, rate=RATE):
    samples = noise(seconds, seed, 0.005, rate)
    for start, sound in sounds.items():
        samples[round(start * rate) :][: len(sound)] += sound
    return samples


@pytest.fixture
def index(tmp_path):
    write(tmp_path / "long.wav", np.concatenate([synthesise(kind, 0) for kind in ("birds", "bells", "fire") * 2]))
    with sa.Index(tmp_path) as index:
        yield index


def test_a_default_index_finds_keypoints_once(index, monkeypatch):
    passes = []

    def counted(*arguments, **options):
        passes.append(options["expansions"])
        return find_keypoints(*arguments, **options)

    monkeypatch.setattr(analysis_keypoints, "find_keypoints", counted)
    monkeypatch.setattr("soundalike.features.event_keypoints.Stretch", None)
    monkeypatch.setattr("soundalike.features.event_keypoints.find_keypoints", None)
    assert not index.update(jobs=1).problems
    assert passes == [[1.0]]


@pytest.mark.parametrize("segment", [10, 7])
def test_a_span_as_a_query_has_its_stored_signature(index, segment):
    index.update(segment=segment, jobs=1)
    stored = index.collection(EVENTS)
    assert stored.signatures[:, 0, POOLED].any(axis=1).all()
    for span, signature in zip(stored.spans.tolist(), stored.signatures, strict=True):
        query = analyse(sa.Clip(index.folder / "long.wav", *span), [EVENTS.signature])
        np.testing.assert_allclose(query.signatures[EVENTS.signature.key][0], signature, atol=1e-5)


def test_the_feature_alone_pools_the_same_keypoints(tmp_path):
    path = write(tmp_path / "a.wav", planted(5, {1: sweep(2000, 3000), 3: sweep(900, 600)}))
    alone = sa.extract(path, EVENTS.signature).values[0, POOLED]
    analysed = analyse(sa.Clip(path), [EVENTS.signature]).signatures[EVENTS.signature.key][0, 0, POOLED]
    assert unit(alone) @ unit(analysed) > 0.99


def test_keypoints_survive_packing():
    keypoints = find_keypoints([synthesise("birds", 0)], RATE)[:KEPT]
    columns = Weighted(keypoints, np.ones(len(keypoints))).columns(short_query=keypoints)
    brief = Brief.of(np.pad(columns, (POOLED.start, 0))[None, None])
    assert brief.frames.tolist() == np.rint(200 * keypoints["time"]).tolist()
    assert brief.bands.tolist() == bands_of(keypoints).tolist()
    assert brief.strengths == pytest.approx(keypoints["strength"], abs=0.5)
    assert np.vecdot(unit(brief.descriptors), unit(descriptors_of(keypoints))).min() > 0.98


def test_a_keypoint_counts_for_less_if_it_is_also_heard_between_the_events():
    usual = sweep(4000, 5000)
    keypoints = find_keypoints([planted(8, {1: usual, 3: usual, 5: sweep(1500, 900)})], RATE)
    salience = np.arange(round(8 * FRAME_RATE)) > 2 * FRAME_RATE
    weighted = Weighted.of(keypoints, salience.astype(np.float32), BAND)
    between, familiar, new = (weighted.weights[weighted.keypoints["time"] // 1 == at].max() for at in (1, 3, 5))
    assert new > 5 * familiar > 25 * between


def test_damping_shrinks_what_differs_between_neighbours():
    random = np.random.default_rng(0)
    vectors = np.repeat(random.standard_normal((50, 60)), 4, axis=0)
    vectors[:, 0] = 3 * random.standard_normal(200)
    vectors = unit(vectors)
    assert Damping.fit(vectors)(vectors)[:, 0].std() < 0.5 * vectors[:, 0].std()


def test_events_are_boxes_around_sounds_and_never_the_edges_of_a_clip():
    hum = tone(60, 6, 0.3) + 0.2
    samples = hum + planted(6, {2: sweep(2000, 3000), 4: sweep(900, 600)})
    rising, falling = find_events(Heard(samples, RATE, 1), sa.Region("a.wav", 10, 16), FrontEnd())
    assert [*rising.span, *falling.span] == pytest.approx([12, 12.3, 14, 14.3], abs=0.12)
    assert 1500 < rising.low < 2500 < rising.high < 3500
    assert 300 < falling.low < 750 < falling.high < 1300


@pytest.mark.parametrize("method", ["scene", "events"])
def test_why_pairs_like_with_like(index, method):
    index.update(jobs=1)
    write(index.folder / "query.wav", planted(5, {1: sweep(2000, 3000), 3: sweep(3000, 2000)}))
    write(index.folder / "hit.wav", planted(5, {1.5: sweep(3100, 2100), 4: sweep(2100, 3100)}, seed=1))
    why = index.explain("query.wav", "hit.wav", method=method)
    starts = sorted((match.query.start, match.hit.start) for match in why.matches)
    assert np.ravel(starts) == pytest.approx([1, 4, 3, 1.5], abs=0.15)


@pytest.mark.parametrize(("rate", "speed"), [(RATE, 1), (250_000, 16)])
def test_only_the_very_same_recording_is_said_to_be_heard(tmp_path, rate, speed):
    def phrase(pitch):
        notes = [(2000, 3000), (3500, 2500), (1800, 2200)]
        return np.concatenate(
            [sweep(low * pitch * speed, high * pitch * speed, 0.3 / speed, rate) for low, high in notes]
        )

    write(tmp_path / "folder/same.wav", planted(4, {2.5: phrase(1)}, rate=rate), rate)
    write(tmp_path / "folder/like.wav", planted(4, {2.5: phrase(1.1)}, seed=1, rate=rate), rate)
    query = write(tmp_path / "query.wav", phrase(1), rate)
    with sa.Index(tmp_path / "folder") as index:
        index.update(jobs=1)
        same, like = (index.explain(query, hit, method="events") for hit in ("same.wav", "like.wav"))
    assert (same.is_same_sound, like.is_same_sound) == (True, False)
    assert same.matches[0].hit.start == pytest.approx(2.5, abs=0.002)
