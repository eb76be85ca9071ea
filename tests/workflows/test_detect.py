import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa
from soundalike.evaluation.detection import detection_scores
from soundalike.learn import frame_detector
from soundalike.recognition.predict import predict
from soundalike.recognition.train import train
from soundalike.regions import Label

RATE = 16000
PITCHES = {"hum": 400, "whistle": 3000}


@pytest.fixture(scope="module", autouse=True)
def _brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frame_detector, "STEPS", 150)
        yield


def scene(path, seconds, events, rate=RATE, pitches=PITCHES):
    samples = noise(seconds, seed=len(events), amplitude=0.02, rate=rate)
    for label, start, end in events:
        sound = tone(pitches[label], end - start, 0.1, rate)
        samples[round(start * rate) :][: len(sound)] += sound
    write(path, samples, rate)
    return [Label(path.name, label, start=start, end=end) for label, start, end in events]


def overlapping(seconds):
    hums = [("hum", at, at + 1.5) for at in range(2, seconds - 2, 7)]
    return [*hums, *(("whistle", at, at + 0.5) for at in np.arange(2.5, seconds - 2, 5).tolist())]


def save(folder, labels):
    rows = "".join(f"{each.file},{each.label},{each.start},{each.end}\n" for each in labels)
    (folder / "labels.csv").write_text(f"file,label,start,end\n{rows}")


@pytest.fixture(scope="module")
def training(tmp_path_factory, _brief_training):
    folder = tmp_path_factory.mktemp("spans")
    save(folder, scene(folder / "a.wav", 60, overlapping(60)))
    return train(folder, folds=2, jobs=1)


def test_one_recording_is_tested_in_stretches(training):
    assert training.validation == "2 stretches of each recording"
    assert training.scores.event.f1 > 0.9
    assert training.scores.segment.f1 > 0.7


def test_overlapping_events_are_found_whole_across_the_parts_of_a_long_file(training, cli, tmp_path):
    events = [("whistle", 20.2, 20.7), ("hum", 299.2, 300.8), ("whistle", 299.5, 300.2), ("hum", 330, 331.5)]
    truth = scene(tmp_path / "in" / "long.wav", 340, events)
    scene(tmp_path / "in" / "nothing.wav", 10, [])
    write(tmp_path / "in" / "silent.wav", np.zeros(RATE, "f4"), RATE)
    training.model.save(tmp_path / "m")
    found = predict(tmp_path / "m", tmp_path / "in", jobs=1)
    assert detection_scores(truth, found, collar=0.15).event.f1 == 1
    assert all(row.probability > 0.6 for row in found)
    assert cli.json("predict", tmp_path / "m", tmp_path / "in" / "nothing.wav") == []
    assert "takes no segment" in cli.error("predict", tmp_path / "m", tmp_path / "in", "--segment", 1)


def test_the_command_holds_out_whole_recordings_and_names_what_it_left_out(cli, tmp_path):
    labels = [
        label for seconds in (20, 25) for label in scene(tmp_path / f"{seconds}.wav", seconds, overlapping(seconds))
    ]
    scene(tmp_path / "unlabelled.wav", 5, [])
    save(tmp_path, [*labels, Label("20.wav", "hum", start=50, end=51)])
    assert "50 to 51 s lies past the end of 20.wav" in cli.error("train", tmp_path, "-o", tmp_path / "m")
    save(tmp_path, labels)
    result = cli.ok("train", tmp_path, "-o", tmp_path / "m", "-j", 1)
    assert "F1 in 2 folds of whole groups" in result.stdout
    assert "Left out 1 file" in result.stderr
    (report,) = cli.json("train", tmp_path, "-o", tmp_path / "m", "-j", 1, "--task", "classify")
    assert (report["task"], report["accuracy"]) == ("classify", 1)


def test_one_ultrasonic_class_widens_the_band(tmp_path):
    events = [("bat", at, at + 0.3) for at in range(1, 12, 2)]
    truth = scene(tmp_path / "a.wav", 12, events, 192000, {"bat": 45000})
    save(tmp_path, truth)
    model = train(tmp_path, folds=2, jobs=1).model
    assert detection_scores(truth, predict(model, tmp_path)).event.f1 == 1
    scene(tmp_path / "slow.wav", 2, [])
    with pytest.raises(sa.SoundalikeError, match="sampled at 16,000 Hz"):
        predict(model, tmp_path / "slow.wav")


def test_a_detector_needs_background(tmp_path):
    save(tmp_path, scene(tmp_path / "a.wav", 4, [("hum", 0, 4)]))
    with pytest.raises(sa.SoundalikeError, match="audio without them"):
        train(tmp_path, jobs=1)
