"""Segment and event F1 of `train` on soundscapes mixed from `esc10` events and `ambiences`.

The test recordings share no event and no background with the training ones.
"""

import csv

import numpy as np
from derived_sets import RATE, events, load, loudest, rms, table
from harness import dataset, row, scratch, seconds

import soundalike as sa
from soundalike.evaluation.classification import calibration_error
from soundalike.evaluation.detection import are_real, detection_scores
from soundalike.io.audio import write_wav
from soundalike.regions import Label

CLASSES = ["baby_cry", "chainsaw", "dog_bark", "person_sneeze", "rooster"]
LENGTH = 60


def trimmed(samples):
    """Without the ends that lie 25 dB below the loudest 20 ms."""
    size = RATE // 50
    power = np.square(samples[: len(samples) // size * size]).reshape(-1, size).mean(axis=1)
    loud = np.flatnonzero(power > 10**-2.5 * power.max())
    return samples[loud[0] * size : (loud[-1] + 1) * size]


def soundscapes(folder, part, count):
    """Minutes of background, each with 12 events 0 to 15 dB above it. Those of different classes may overlap."""
    random, labels = np.random.default_rng(list(part.encode())), []
    names = sorted(each["file"] for each in table("ambiences"))[part == "held-out" :: 2]
    backgrounds = [load(dataset("ambiences") / name, LENGTH) for name in names]
    sources = [each for each in events(part) if each["label"] in CLASSES]
    folder.mkdir()
    for number in range(count):
        scene = np.resize(backgrounds[number % len(backgrounds)], LENGTH * RATE)
        scene, own = scene / rms(scene), []
        for source in random.choice(sources, 12):
            event = trimmed(loudest(load(dataset("esc10") / source["file"]), random.uniform(0.5, 2)))
            at = random.integers(len(scene) - len(event))
            label = Label(f"{number}.wav", source["label"], start=at / RATE, end=(at + len(event)) / RATE)
            if not any(each.label == label.label and abs(each.start - label.start) < 3 for each in own):
                scene[at : at + len(event)] += event / rms(event) * 10 ** (random.uniform(0, 15) / 20)
                own.append(label)
        write_wav(folder / f"{number}.wav", [0.9 * scene / np.abs(scene).max()], RATE)
        labels += own
    with (folder / "labels.csv").open("w", newline="") as file:
        rows = [[each.file, each.label, each.start, each.end] for each in labels]
        csv.writer(file).writerows([["file", "label", "start", "end"], *rows])
    return labels


def describe(scores):
    return f"segment {scores.segment.f1:.3f}, event {scores.event.f1:.3f}, onset {scores.onset.f1:.3f}"


if __name__ == "__main__":
    with scratch() as parent:
        soundscapes(parent / "train", "tuning", 24)
        truth, made = soundscapes(parent / "test", "held-out", 24), []
        row("training on 24 minutes", f"{seconds(lambda: made.append(sa.train(parent / 'train'))):.1f} s")
        row(f"F1 in {made[0].validation}, whose sources recur", describe(made[0].scores))
        found = sa.predict(made[0].model, parent / "test")
        row("F1 on new sources and backgrounds", describe(detection_scores(truth, found)))
        error = calibration_error(np.array([each.probability for each in found]), are_real(truth, found))
        row("calibration error of those events", f"{error:.3f}")
