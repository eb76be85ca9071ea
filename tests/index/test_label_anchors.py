"""Labels stay with their audio, and never pass to another recording."""

import os
import shutil

import numpy as np
import pytest
import soxr
from encoders import encode
from scipy.signal import butter, sosfilt
from sounds import RATE, noise, write

import soundalike as sa
from soundalike.io.audio import read
from soundalike.io.fingerprints import are_alike, fingerprint
from soundalike.workflows.synthesis import synthesise

NAME = "20240501_050000.wav"
OWL = sa.Label(NAME, "owl", start=1, end=2)
GUESS = sa.Detection(NAME, 0, 3, "wren", 0.4, "BirdNET")


def annotated(index):
    return [(each.file, each.label) for each in [*index.labels.all(), *index.detections.all()]]


@pytest.mark.parametrize("is_indexed_first", [True, False])
def test_a_second_card_takes_no_labels_and_the_first_gets_them_back(tmp_path, is_indexed_first):
    folder = tmp_path / "survey"
    path = write(folder / NAME, noise(4, seed=1))
    with sa.Index(folder) as index:
        if is_indexed_first:
            index.update("mfcc", jobs=1)
        index.labels.add(OWL)
        index.detections.add(GUESS)
        first = path.rename(tmp_path / NAME)
        write(path, noise(4, seed=2))
        os.utime(path, ns=(0, first.stat().st_mtime_ns))  # two recorders on one schedule
        assert (annotated(index), index.labels.displaced()) == ([], [OWL])
        index.update("mfcc", jobs=1, prune=True)
        assert (annotated(index), index.labels.displaced()) == ([], [OWL])
        index.labels.add(sa.Label(NAME, "frog"))
        (folder / "card1").mkdir()
        shutil.copy(first, folder / "card1")
        index.update("mfcc", jobs=1)
        assert annotated(index) == [(NAME, "frog"), (f"card1/{NAME}", "owl"), (f"card1/{NAME}", "wren")]


def test_two_files_that_swap_names_keep_their_labels(tmp_path):
    one, other = (write(tmp_path / f"{seed}.wav", noise(2, seed)) for seed in (1, 2))
    with sa.Index(tmp_path) as index:
        index.update("mfcc", jobs=1)
        index.labels.add([sa.Label("1.wav", "one"), sa.Label("2.wav", "two")])
        one.rename(tmp_path / "spare")
        other.rename(one)
        (tmp_path / "spare").rename(other)
        index.update("mfcc", jobs=1)
        assert annotated(index) == [("1.wav", "two"), ("2.wav", "one")]


EDITS = {
    "quieter": lambda path, sound: write(path, sound / 4),
    "cut short": lambda path, sound: write(path, sound[: 2 * RATE]),
    "longer": lambda path, sound: write(path, np.append(sound, noise(3))),
    "filtered": lambda path, sound: write(path, sosfilt(butter(4, 800, "high", fs=RATE, output="sos"), sound)),
    "resampled": lambda path, sound: write(path, soxr.resample(sound, RATE, 16000), 16000),
    "encoded": lambda path, sound: encode(path.with_suffix(".mp3"), [sound], RATE, "libmp3lame").replace(path),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_file_keeps_its_labels_even_beside_a_backup(tmp_path, edit):
    sound = synthesise("birds", 0)[: 4 * RATE]
    path = write(tmp_path / NAME, sound)
    with sa.Index(tmp_path) as index:
        index.labels.add(OWL)
        index.update("mfcc", jobs=1)
        shutil.copy(path, tmp_path / "0-backup.wav")
        EDITS[edit](path, sound)
        index.update("mfcc", jobs=1)
        assert index.labels.all() == [OWL]


def test_no_two_recordings_of_one_forest_pass_for_each_other(data, tmp_path):
    paths = sorted(path for path in (data / "jura").rglob("*") if path.suffix not in (".txt", ".csv", ""))[:40]
    prints = [fingerprint(path) for path in paths]
    alike = np.array([[are_alike(one, other) for other in prints] for one in prints])
    np.testing.assert_array_equal(alike, np.eye(40))
    samples, rate = read(sa.Clip(paths[0]))
    assert are_alike(prints[0], fingerprint(write(tmp_path / "louder.wav", 2 * samples, rate)))


def test_absent_labels_and_detections_never_pass_for_labels(tmp_path):
    write(tmp_path / NAME, noise(4))
    checked = sa.Label(NAME, "owl", start=2, end=3, present=False)
    with sa.Index(tmp_path) as index:
        index.labels.add([OWL, checked])
        assert index.detections.add([GUESS, GUESS]) == [GUESS]
        assert (index.labels.all(), index.labels.absent(), index.detections.all()) == ([OWL], [checked], [GUESS])
