import shutil

import numpy as np
import pytest
from archives import contents
from calls import planted, sweep, trill, whistle
from recorders import triggered
from sounds import noise, write

import soundalike as sa
from soundalike.analysis import parts
from soundalike.index import Filter

RATE = 22050
DAWN = "north/20240501_045950.wav"
DUSK = "south/20240501_200000.wav"
WHISTLES = [(DAWN, 2), (DAWN, 9.8), (DAWN, 15), (DUSK, 4)]
EXAMPLE = f"{DAWN}@0:01.8-2.6@1.5k-4k"


@pytest.fixture(scope="module")
def _survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    write(folder / DAWN, planted(19, RATE, {2: whistle(RATE), 6: trill(RATE), 9.8: whistle(RATE), 15: whistle(RATE)}))
    write(folder / DUSK, planted(8, 48000, {1: trill(48000), 4: whistle(48000)}, seed=1), 48000)
    write(folder / "quiet.wav", planted(5, RATE, {}, seed=2))
    with sa.Index(folder) as index:
        index.update(jobs=1)
    return folder


@pytest.fixture
def survey(_survey, tmp_path):
    return shutil.copytree(_survey, tmp_path / "survey")


def places(calls):
    """Each call's file, and the middle of its box less half a whistle."""
    rows = [call if isinstance(call, dict) else call.to_dict() for call in calls]
    return sorted((row["file"], round((row["start"] + row["end"]) / 2 - 0.2, 1)) for row in rows)


def test_every_call_gets_one_box_with_its_band_and_time(survey, cli):
    found = cli.json("find", survey, EXAMPLE, "--not", f"{DAWN}@5.8-6.6")
    assert places(found) == WHISTLES
    assert list(found[0]) == ["file", "start", "end", "low", "high", "score", "site", "time"]
    assert all(1500 <= each["low"] < 2600 and 3000 < each["high"] < 4500 for each in found)
    assert [each["score"] for each in found] == sorted((each["score"] for each in found), reverse=True)
    assert max(each["time"] for each in found).startswith("2024-05-01T20:00:0")
    assert len(cli.json("find", survey, EXAMPLE, "-k", 6)) == 6


def test_a_clip_from_elsewhere_and_a_table_serve_as_examples(survey, tmp_path):
    clip = write(tmp_path / "whistle.wav", planted(0.8, 44100, {0.2: whistle(44100)}, seed=5), 44100)
    (table := tmp_path / "boxes.csv").write_text(f"file,label,start,end\n{DAWN},whistle,2,2.4\n{DUSK},trill,1,1.4\n")
    with sa.Index(survey) as index:
        assert places(index.find(clip, k=4)) == WHISTLES
        assert places(index.find(table, name="whistle", k=4)) == WHISTLES
        with pytest.raises(sa.SoundalikeError, match="choose one with --name: trill, whistle"):
            index.find(table)


def test_filters_apply_to_each_call_and_before_the_limit(survey, cli):
    assert places(cli.json("find", survey, EXAMPLE, "--folder", "south", "-k", 1)) == [(DUSK, 4)]
    assert places(cli.json("find", survey, EXAMPLE, "--hours", "05:00-06:00", "-k", 1)) == [(DAWN, 15)]
    assert "Left out 1 file with no time" in cli.ok("find", survey, EXAMPLE, "--hours", "5").stderr


def test_a_name_keeps_its_examples_and_obeys_verdicts(survey, tmp_path):
    clip = write(tmp_path / "whistle.wav", planted(0.8, RATE, {0.2: whistle(RATE)}, seed=5))
    with sa.Index(survey) as index:
        first = index.find(clip, unlike=sa.Clip(DAWN, 5.8, 6.6), name="wren")
        clip.unlink()
        assert index.find(name="wren") == first
        index.find(name="wren", where=Filter(folder="south"))
        assert (places(index.detections.all()), index.labels.all()) == (WHISTLES, [])
        index.labels.add(sa.Label(DUSK, "wren", start=3.9, end=4.5, present=False))
        assert (DUSK, 4) not in places(index.find(name="wren", k=10))
        index.labels.add(sa.Label(DUSK, "buzz", start=1, end=1.4))
        assert places(index.find(name="buzz", k=2)) == [(DAWN, 6), (DUSK, 1)]


@pytest.mark.parametrize(("name", "format"), [("a.csv", "csv"), ("a.txt", "raven"), ("tracks", "audacity")])
def test_exports_hold_true_boxes_and_come_back_as_detections(survey, tmp_path, cli, name, format):
    found = cli.json("find", survey, EXAMPLE, "-o", tmp_path / name, "--format", format)
    cli.ok("labels", survey, "--import", tmp_path / name)
    box = ("file", "start", "end", "low", "high")
    stored = cli.json("labels", survey, "--detections")
    assert sorted([each[key] for key in box] for each in stored) == sorted([each[key] for key in box] for each in found)
    assert cli.json("labels", survey) == []


@pytest.mark.parametrize(
    ("example", "cause"),
    [
        ("silent.wav", "silent"),
        ("empty.wav", "empty"),
        (f"{DAWN}@30-31", "ends at 19.00 s"),
        (f"{DAWN}@2-3@12k-15k", "holds nothing above 11025 Hz"),
        (f"{DAWN}@2-3@4k-2k", "from low to high"),
        (f"{DAWN}@2-3@loud", "is not a band"),
        (f"{DAWN}@2-3@15-30", "--calls 15-30"),
        ("lost.wav", "no such file"),
    ],
)
def test_a_bad_example_gets_one_line(survey, cli, example, cause):
    write(survey / "silent.wav", np.zeros(RATE))
    (survey / "empty.wav").touch()
    assert cause in cli.error("find", survey, example)


def test_no_detections_is_an_answer(survey, cli):
    result = cli.ok("find", survey, EXAMPLE, "--folder", "quiet.wav", "--json")
    assert (result.stdout, "No detections" in result.stderr) == ("[]\n", True)


def test_keypoints_come_with_the_default_methods_and_can_be_dropped(scenes, cli):
    cli.ok("index", scenes, "-m", "mfcc", "-j", 1)
    assert "has no keypoints yet" in cli.error("find", scenes, "bells/0.wav")
    cli.ok("index", scenes, "-m", "keypoints", "-j", 1)
    assert cli.json("find", scenes, "bells/0.wav")[0]["file"] == "bells/0.wav"
    cli.ok("index", scenes, "--drop", "keypoints", "-j", 1)
    cli.ok("index", scenes, "-j", 1)
    assert "has no keypoints yet" in cli.error("find", scenes, "bells/0.wav")


def test_neither_the_parts_nor_the_workers_change_a_result(tmp_path, monkeypatch):
    folder = write(tmp_path / "in/a.wav", planted(31, RATE, dict.fromkeys([3, 9.8, 19.9, 30.3], whistle(RATE)))).parent
    example = sa.Clip("a.wav", 2.8, 3.6)
    with sa.Index(folder, tmp_path / "whole") as whole:
        whole.update("keypoints", jobs=1)
        expected = whole.find(example)
    monkeypatch.setattr(parts, "PART", 7.0)
    with sa.Index(folder, tmp_path / "cut") as cut:
        cut.update("keypoints", segment=7, jobs=1)
        assert len(contents(cut.path)[1]) > 3
        assert cut.find(example) == expected
    assert len(expected) == 4


def test_a_whale_is_found_once_its_band_is_indexed(tmp_path, cli):
    moan = sweep(28, 17, 4, 2000)
    write(tmp_path / "sea.wav", planted(700, 2000, dict.fromkeys([50, 298, 610], moan)), 2000)
    cli.ok("index", tmp_path, "-m", "keypoints", "--calls", "15-30", "-j", 1)
    found = cli.json("find", tmp_path, "sea.wav@49-55@15-30")
    assert sorted(each["start"] for each in found) == pytest.approx([50, 298, 610], abs=1.5)


def test_calls_in_a_triggered_file_have_their_true_times(tmp_path):
    heard = planted(2.048, 8000, {1: whistle(8000)})
    triggered(tmp_path / "20230510_050000T.WAV", [heard, 93750, heard + noise(2.048, 3, 0.002, 8000), 1000])
    with sa.Index(tmp_path) as index:
        index.update(jobs=1)
        found = index.find(sa.Clip("20230510_050000T.WAV", 0.8, 1.6))
    assert sorted(call.start for call in found) == pytest.approx([1, 3003.05], abs=0.2)
