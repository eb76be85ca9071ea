"""How well `search` finds sounds above 7.6 kHz by itself, beside the same search held to the usual band.

python benchmarks/high_search.py [crickets] [ordinary] [nips4b]
"""

import argparse
import csv
import wave

import numpy as np
import soxr
from harness import dataset, row, scratch

from soundalike.features.signatures import BAND
from soundalike.index import Index
from soundalike.index.search.high_band import band_of_high_sound
from soundalike.io.audio import Clip, read

SECONDS = 5
KIN = 8
BACKGROUNDS = 200

CRICKETS = {  # carrier in Hz, pulses a second, chirps a second (0 for a steady trill), and bandwidth in Hz
    "9k": (9000, 30, 2.0, 0),
    "11k": (11_000, 40, 3.0, 0),
    "11k-trill": (11_000, 70, 0, 0),
    "14k-buzz": (14_000, 15, 0.7, 4000),
    "17k": (17_000, 50, 1.5, 1000),
    "20k": (20_000, 25, 0, 0),
}

LEVELS = [-10, -5, 0, 5, 10, 20, 40, 80]
"""dB of each of a kind's singers over its background."""

INSECTS = ["Plaaff_song", "Tetpyg_song"]


def cricket(carrier, pulses, chirps, width, rate, random):
    times = np.arange(SECONDS * rate) / rate + random.uniform()
    carrier *= random.uniform(0.96, 1.04)
    tempo = random.uniform(0.9, 1.1)
    song = np.sin(2 * np.pi * carrier * times)
    if width:
        song *= soxr.resample(random.normal(size=(SECONDS + 1) * width), width, rate)[: len(song)]
    song *= np.maximum(np.sin(2 * np.pi * pulses * tempo * times), 0) ** 2
    if chirps:
        song *= np.clip(5 * np.sin(2 * np.pi * chirps * tempo * times), 0, 1)
    return song / song.std()


def background(rate, random):
    paths = (
        sorted(dataset("ambiences").glob("*.ogg")) if random.uniform() < 0.5 else sorted(dataset("jura").glob("*.wav"))
    )
    start = random.uniform(0, 4)
    samples, own_rate = read(Clip(random.choice(paths), start, start + SECONDS))
    samples = np.resize(soxr.resample(samples - samples.mean(), own_rate, rate), SECONDS * rate)
    return samples / samples.std()


def write(path, samples, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((30_000 * samples / np.abs(samples).max()).astype("<i2").tobytes())


def plant(folder):
    random = np.random.default_rng(0)
    for kind, song in CRICKETS.items():
        for number, level in enumerate(LEVELS):
            rate = (44_100, 48_000)[number % 2]
            mixture = background(rate, random) + 10 ** (level / 20) * cricket(*song, rate, random)
            write(folder / f"{kind}_{number}.wav", mixture, rate)
    for number in range(BACKGROUNDS):
        rate = (44_100, 48_000)[number % 2]
        write(folder / f"background_{number}.wav", background(rate, random), rate)


def share_found(index, query, kin, **options):
    """The share of its kin among as many hits."""
    others = set(kin) - {query}
    return len(others & {hit.file for hit in index.search(query, k=len(others), **options)}) / len(others)


def compare(name, index, queries, kin):
    usual = np.mean([share_found(index, query, kin, band=BAND) for query in queries])
    chosen = np.mean([share_found(index, query, kin) for query in queries])
    row(f"{name}: share of its kin found, in the usual band and by default", f"{usual:.2f}, {chosen:.2f}")


def crickets():
    with scratch() as folder, Index(folder) as index:
        plant(folder)
        index.update(["scene", "keypoints"])
        for kind in CRICKETS:
            kin = [f"{kind}_{number}.wav" for number in range(KIN)]
            compare(kind, index, [kin[LEVELS.index(0)], kin[-1]], kin)


def ordinary():
    for name in ("esc10", "jura"):
        paths = [path for path in dataset(name).rglob("*") if path.suffix in (".ogg", ".wav", ".flac")]
        high = sum(band_of_high_sound(*read(Clip(path))) is not None for path in paths)
        row(f"{name}: queries that leave the usual band", f"{high} of {len(paths)}")


def nips4b():
    def files(table, kind):
        with open(dataset("nips4b") / table) as file:
            return sorted({each["file"] for each in csv.DictReader(file) if each["label"] == kind})

    with scratch() as folder, Index(dataset("nips4b"), folder) as index:
        index.update(["scene", "keypoints"])
        for kind in INSECTS:
            compare(kind, index, files("examples.csv", kind), files("labels.csv", kind))


if __name__ == "__main__":
    parts = {each.__name__: each for each in (crickets, ordinary, nips4b)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for part in parser.parse_args().parts:
        parts[part]()
