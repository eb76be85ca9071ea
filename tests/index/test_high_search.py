import shutil

import numpy as np
import pytest
from sounds import noise, tone, write
from starlette.testclient import TestClient

from soundalike import Clip, Index
from soundalike.index import Filter, Recording, sketches
from soundalike.index.search import high
from soundalike.index.search.high_band import band_of_high_sound
from soundalike.io.audio import read
from soundalike.web.explorer import Explorer
from soundalike.web.server import application

SECONDS = 2
KIN = [f"crickets/{number}.wav" for number in range(4)]
QUERY, *_, ALONE = KIN


def cricket(hz, rate, chirps=3.0):
    times = np.arange(SECONDS * rate) / rate
    pulses = np.maximum(np.sin(2 * np.pi * 40 * times), 0) ** 2
    return tone(hz, SECONDS, 0.2, rate) * pulses * np.clip(5 * np.sin(2 * np.pi * chirps * times), 0, 1)


def background(seed, rate):
    return noise(SECONDS, seed, 0.005, rate) + tone(300 + 400 * (seed % 3), SECONDS, 0.05, rate)


@pytest.fixture(scope="module")
def meadow(tmp_path_factory):
    """Crickets at 11 kHz, of which the last has no background, and is indexed as ultrasound."""
    folder = tmp_path_factory.mktemp("meadow")
    for seed, file in enumerate(KIN):
        rate = (44_100, 48_000)[seed % 2]
        write(folder / file, cricket(10_800 + 100 * seed, rate) + (file != ALONE) * background(seed, rate), rate)
    for seed in range(9):
        write(folder / f"{seed}.wav", background(30 + seed, 44_100), 44_100)
    write(folder / "higher.wav", cricket(17_000, 48_000) + background(50, 48_000), 48_000)
    write(folder / "slow.wav", background(0, 16_000), 16_000)
    with Index(folder) as index:
        index.update(jobs=1)
        assert [file for file, each in index.recordings().items() if each.shifted] == [ALONE]
    return folder


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr(high, "in_processes", lambda work, tasks: ((task, work(task)) for task in tasks))


def files(hits):
    return sorted(hit.file for hit in hits)


@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.parametrize("hz", [8500, 11_000, 16_000, 20_000])
def test_the_band_holds_the_cricket_with_or_without_a_background(hz, rate):
    for gain in (0, 1):
        low, top = band_of_high_sound(cricket(hz, rate) + gain * background(0, rate), rate)
        assert 0.7 * hz < low < 0.95 * hz
        assert 1.05 * hz < top <= min(1.3 * hz, rate / 2)


def test_hiss_clicks_harmonics_and_bats_keep_the_usual_band():
    rate = 48_000
    hiss = noise(SECONDS, rate=rate)
    clicks = 0.01 * hiss + (np.arange(len(hiss)) % 9001 == 0)
    harmonics = cricket(4500, rate) + 0.3 * cricket(9000, rate)
    for samples in (hiss, np.diff(hiss), clicks, harmonics, 0 * hiss, hiss[:100]):
        assert band_of_high_sound(samples, rate) is None
    assert band_of_high_sound(cricket(22_000, 192_000), 192_000) is None


def test_real_sounds_keep_the_usual_band(data):
    paths = sorted((data / "esc10").rglob("*.ogg"))[::4]
    assert len(paths) == 100
    assert sum(band_of_high_sound(*read(Clip(path))) is not None for path in paths) <= 1


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("query", [QUERY, ALONE])
def test_a_high_query_finds_its_kin_whether_or_not_they_were_slowed(meadow, monkeypatch, query, is_large):
    if is_large:
        monkeypatch.setattr(sketches, "LARGE", 5)
        monkeypatch.setattr(high, "RESCORED", 6)
    with Index(meadow) as index:
        for options in ({}, {"method": "events"}, {"band": (9000, 13_000)}):
            hits = index.search(query, k=3, **options)
            assert files(hits) == sorted(set(KIN) - {query})
            assert all(hit.low < 10_500 < 11_500 < hit.high for hit in hits)


def test_filters_limits_and_an_asked_band_still_hold(meadow):
    with Index(meadow) as index:
        ranked = index.search(QUERY, k=20, include_self=True)
        assert "slow.wav" not in files(ranked)
        assert files(index.search(QUERY, within=ranked[3].distance)) == KIN
        assert files(index.search(QUERY, where=Filter(folder=["crickets"]))) == KIN[1:]
        assert files(index.search(ranked[1], k=4, include_self=True)) == KIN
        assert not set(files(index.search(QUERY, k=2, band=(25, 7600)))) & set(KIN)


def test_an_index_without_keypoints_reads_every_segment(meadow, tmp_path, monkeypatch):
    monkeypatch.setattr(high, "RESCORED", 2)
    with Index(shutil.copytree(meadow, tmp_path / "copy")) as index:
        index.drop("keypoints")
        (index.folder / KIN[1]).unlink()
        assert files(index.search(QUERY, k=2)) == KIN[2:]


def test_the_command_names_the_band_and_explains_in_it(meadow, cli, tmp_path):
    assert "listened to 9" in cli.ok("search", meadow, QUERY).stderr
    assert cli.ok("search", meadow, "0.wav").stderr == ""
    assert "low" not in cli.json("search", meadow, "0.wav")[0]
    (hit,) = cli.json("search", meadow, ALONE, "-k", 1, "--explain-to", tmp_path)
    assert hit["file"] in KIN
    assert hit["explanation"]["files"]
    with Index(meadow) as index:
        matches = index.explain(QUERY, ALONE).matches
    assert matches
    assert all(8000 < part.low < part.high < 14_000 for match in matches for part in (match.query, match.hit))


def test_the_explorer_listens_there_too(meadow):
    with Index(meadow) as index:
        explorer = Explorer(index, jobs=1)
        client = TestClient(application(explorer), base_url="http://127.0.0.1:8731/api/")
        hits = client.get("search", params={"audio": Recording(ALONE).id, "k": 3}).json()
        why = client.get("why", params={"audio": Recording(ALONE).id, "hit": f"{hits[0]['audio']}:0:2"}).json()
        explorer.close()
    assert sorted(hit["file"] for hit in hits) == KIN[:3]
    assert why["shift"] == 1
