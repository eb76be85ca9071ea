"""The index gives each recording its true time, or says that it has none."""

import csv
import shutil

import pytest
from sounds import noise, write

import soundalike as sa


def times(cli, folder):
    return {each["file"]: each["time"] for each in cli.json("status", folder)}


def test_recorders_files_get_their_right_times(data, tmp_path, cli):
    expected = {}
    sites = ["folder,timezone"]
    with (data / "recorders/expected.csv").open() as table:
        for row in csv.DictReader(table):
            site = row["site_timezone"].replace("/", "-") or "none"
            (tmp_path / site).mkdir(exist_ok=True)
            shutil.copy(data / "recorders" / row["file"], tmp_path / site)
            sites.append(f"{site},{row['site_timezone']}")
            expected[f"{site}/{row['file']}"] = row["time"]
    (tmp_path / "sites.csv").write_text("\n".join(sites))
    cli.ok("index", tmp_path, "-m", "mfcc", "-j", 1, "--deployments", tmp_path / "sites.csv")
    assert times(cli, tmp_path) == expected
    with sa.Index(tmp_path) as index:  # as for a search's hits
        assert {file: index.recordings([file])[file].time.isoformat() for file in expected} == expected


def test_status_counts_files_with_no_time_until_a_pattern_reads_them(tmp_path, cli):
    for seed, name in enumerate(["pond 10.05.22 04h30.wav", "pond.wav", "20220511_043000Z.wav"]):
        write(tmp_path / name, noise(seed=seed))
    cli.ok("index", tmp_path, "-m", "mfcc", "-j", 1)
    assert "no time: 2 files" in cli.ok("status", tmp_path).stdout
    assert "pattern" in cli.error("index", tmp_path, "--time-pattern", "%H%M")
    assert "0 analysed" in cli.ok("index", tmp_path, "-m", "mfcc", "-j", 1, "--time-pattern", "%d.%m.%y %Hh%M").stderr
    assert list(times(cli, tmp_path).values()) == ["2022-05-11T04:30:00+00:00", "2022-05-10T04:30:00", None]
    report = cli.ok("status", tmp_path).stdout
    assert "no time: 1 file, such as pond.wav" in report
    assert "no time zone: 1 file" in report


def test_what_cannot_be_opened_is_named_and_costs_no_analysis(tmp_path, cli, monkeypatch):
    write(tmp_path / "card/a.wav", noise())
    write(tmp_path / "b.wav", noise(seed=1))
    (tmp_path / "bats.wac").write_bytes(b"WAac")
    assert "bats.wac" in cli.ok("index", tmp_path, "-m", "mfcc", "-j", 1).stderr
    with monkeypatch.context() as patch:
        patch.setattr("soundalike.index.index.find_audio", lambda _: ["b.wav", "card/"])
        assert (
            "card/: is a folder that cannot be read"
            in cli.ok("index", tmp_path, "--prune", "-m", "mfcc", "-j", 1).stderr
        )
    assert "0 analysed" in cli.ok("index", tmp_path, "-m", "mfcc", "-j", 1).stderr
    assert [each["file"] for each in cli.json("status", tmp_path) if each["problem"]] == ["bats.wac"]


@pytest.mark.parametrize("command", ["index", "status"])
def test_labels_that_are_set_aside_are_reported(tmp_path, cli, command):
    write(tmp_path / "a.wav", noise(2))
    with sa.Index(tmp_path) as index:
        index.labels.add(sa.Label("a.wav", "owl"))
    write(tmp_path / "a.wav", noise(2, seed=1))
    assert "Set aside: 1 label of recordings, such as a.wav" in cli.ok(command, tmp_path).stderr
    cli.ok("labels", tmp_path, "--reattach")
    assert [label["label"] for label in cli.json("labels", tmp_path)] == ["owl"]
    assert "Set aside" not in cli.ok(command, tmp_path).stderr
