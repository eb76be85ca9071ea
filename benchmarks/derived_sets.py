"""Further labelled sets, made from `esc10` and `ambiences`, for questions that those two do not ask.

Each comes as a tuning part and a held-out part that share no source recording, except `places`.
Usage: python derived_sets.py FOLDER
"""

import csv
import sys
from pathlib import Path

import numpy as np
import soxr
from harness import dataset
from scipy.signal import fftconvolve

from soundalike.io.audio import Clip, read, write_wav

RATE = 22050
FOLDS = {"tuning": "123", "held-out": "45"}
EVENT_CLASSES = [
    "baby_cry",
    "chainsaw",
    "clock_tick",
    "dog_bark",
    "fire_crackling",
    "helicopter",
    "person_sneeze",
    "rooster",
]


def load(path, end=None):
    samples, rate = read(Clip(path, end=end))
    return soxr.resample(samples, rate, RATE)


def table(name):
    with (dataset(name) / "labels.csv").open() as file:
        return list(csv.DictReader(file))


def rms(samples):
    return np.sqrt(np.mean(samples**2))


def loudest(samples, seconds):
    """The stretch with the most energy, faded in and out."""
    length = round(seconds * RATE)
    energy = np.cumsum(samples.astype(float) ** 2)
    start = np.argmax(energy[length:] - energy[:-length])
    start = max(0, start - RATE // 50)
    edge = np.minimum(np.arange(length), np.arange(length)[::-1])
    return samples[start : start + length] * np.minimum(1, edge / (0.01 * RATE))


def reverberant(random, samples):
    """As heard in a room with a decay of 0.2 to 1 s and a direct sound 0 to 12 dB above it."""
    decay = random.uniform(0.2, 1.0)
    time = np.arange(round(decay * RATE)) / RATE
    response = random.standard_normal(len(time)) * 10 ** (-3 * time / decay)
    response *= 10 ** (-random.uniform(0, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)


def events(part):
    return [row for row in table("esc10") if row["fold"] in FOLDS[part] and row["label"] in EVENT_CLASSES]


def isolated(random, part):
    """Clean events of 0.3 to 3 s, of eight classes."""
    for row in events(part):
        seconds = np.exp(random.uniform(np.log(0.3), np.log(3)))
        yield loudest(load(dataset("esc10") / row["file"]), seconds), row["label"], row["group"]


def mixtures(random, part):
    """10 s of background with an event of 0.5 to 2 s, once or twice, -3 to 12 dB above it; half are reverberant."""
    names = sorted(row["file"] for row in table("ambiences"))[part == "held-out" :: 2]
    backgrounds = [each for name in names if len(each := load(dataset("ambiences") / name, 120)) > 10 * RATE]
    for row in events(part):
        event = loudest(load(dataset("esc10") / row["file"]), random.uniform(0.5, 2))
        level = rms(event)
        event = reverberant(random, event) if random.random() < 0.5 else event
        background = backgrounds[random.integers(len(backgrounds))]
        start = random.integers(len(background) - 10 * RATE)
        scene = background[start : start + 10 * RATE] / rms(background[start : start + 10 * RATE])
        for half in random.permutation(2)[: random.integers(1, 3)]:
            at = half * 5 * RATE + random.integers(5 * RATE - len(event))
            scene[at : at + len(event)] += event / level * 10 ** (random.uniform(-3, 12) / 20)
        yield scene, row["label"], row["group"]


def places(random, part):
    """Up to six 10 s excerpts of each ambience, which must find other recordings of its kind."""
    for row in table("ambiences"):
        samples = load(dataset("ambiences") / row["file"], 180)
        count = len(samples) // (10 * RATE)
        for position in np.sort(random.permutation(count)[:6]):
            yield samples[position * 10 * RATE : (position + 1) * 10 * RATE], row["label"], row["group"]


SETS = {
    "isolated-tuning": (isolated, "tuning"),
    "mixtures-tuning": (mixtures, "tuning"),
    "places-tuning": (places, "tuning"),
    "isolated-held-out": (isolated, "held-out"),
    "mixtures-held-out": (mixtures, "held-out"),
}


def make(name, parent):
    """Write one set, with its labels.csv, into a new folder of `parent`."""
    folder = Path(parent) / name
    folder.mkdir(parents=True)
    kind, part = SETS[name]
    with (folder / "labels.csv").open("w", newline="") as file:
        labels = csv.writer(file)
        labels.writerow(["file", "label", "group"])
        for number, (samples, label, group) in enumerate(kind(np.random.default_rng(list(name.encode())), part)):
            write_wav(folder / f"{number:03}.wav", [0.9 * samples / np.abs(samples).max()], RATE)
            labels.writerow([f"{number:03}.wav", label, group])
    return folder


if __name__ == "__main__":
    for each in SETS:
        print(make(each, sys.argv[1]))
