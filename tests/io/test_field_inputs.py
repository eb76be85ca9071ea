"""Names, tables and folders as they come back from the field."""

import numpy as np
import pytest
from recorders import triggered

import soundalike as sa
from soundalike.io.audio import write_wav
from soundalike.io.names import name_metadata
from soundalike.regions import Label

RAVEN = "Selection\tBegin Time (s)\tEnd Time (s)\tAnnotation"


@pytest.fixture
def index(tmp_path):
    (tmp_path / "survey").mkdir()
    write_wav(tmp_path / "survey" / "dawn.wav", [np.random.default_rng(0).normal(0, 0.1, 5 * 8000)], 8000)
    with sa.Index(tmp_path / "survey") as index:
        index.update("mfcc", jobs=1)
        yield index


@pytest.fixture
def imported(index, tmp_path):
    def imported(text):
        (tmp_path / "dawn.txt").write_text(text, encoding="utf-8")
        return index.labels.import_tables(tmp_path / "dawn.txt")

    return imported


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2023-05-10-birdnet-05:00:07.wav", "2023-05-10T05:00:07"),
        ("Robin-85-2023-05-10-birdnet-05_00_07.mp3", "2023-05-10T05:00:07"),
        ("20230510_take_000123.wav", None),
        ("2023-05-10T05-00-07-03-30.wav", "2023-05-10T05:00:07-03:30"),
        ("2023-05-10T05_00_07-05_00.wav", "2023-05-10T05:00:07-05:00"),
        ("2023-05-10T05-00-07-06-00-00.wav", "2023-05-10T05:00:07"),
    ],
)
def test_times_in_names(name, time):
    found = name_metadata(name).time
    assert (found and found.isoformat()) == time


@pytest.mark.parametrize("title", ["Species Name", "Species (English)", "Taxon", "Sp."])
def test_a_note_never_displaces_a_species(imported, title):
    with pytest.raises(sa.SoundalikeError, match="could each be the label column"):
        imported(f"{RAVEN}\t{title}\n1\t1\t2\tfaint\towl")


def test_a_label_is_stored_as_ending_with_its_recording(imported):
    assert [label.span for label in imported("1\t5.05\towl\n4\t7\towl")] == [(1, 5.05), (4, 5)]
    assert imported("4\t7\towl") == []


def test_a_stored_label_that_runs_over_imports_back_as_itself(index, tmp_path):
    index.labels.add(Label("dawn.wav", "owl", start=4, end=7))
    index.labels.export(tmp_path / "all.txt")
    assert index.labels.import_tables(tmp_path / "all.txt") == []


def test_distances_says_why_no_file_is_usable(cli, tmp_path):
    (tmp_path / "a.wac").write_bytes(b"WAac" * 100)
    assert "a.wac: is in Wildlife Acoustics' WAC" in cli.error("distances", tmp_path, "-o", tmp_path / "d.csv")


def test_a_second_cards_triggered_file_takes_no_labels(index):
    def record(seed):
        call = np.random.default_rng(seed).normal(0, 0.1, 16000)
        triggered(index.folder / "20230510_050000T.WAV", [3000, call, 100 + seed])
        index.update(jobs=1)

    record(0)
    added = index.labels.add(Label("20230510_050000T.WAV", "owl"))
    record(1)
    assert index.labels.all() == []
    record(0)
    assert index.labels.all() == added


@pytest.mark.parametrize(
    ("titles", "cells"),
    [("Anfang,Dauer", "12,2"), ("minute", "3"), ("begin_utc,finish_utc", "2024-05-01T05:00:12,2024-05-01T05:00:14")],
)
def test_one_row_with_unfamiliar_times_is_no_label_of_a_whole_file(scenes, cli, titles, cells):
    (scenes / "table.csv").write_text(f"file,species,{titles}\nbells/0.wav,owl,{cells}\n")
    assert "may hold times" in cli.error("labels", scenes, "--import", scenes / "table.csv")
