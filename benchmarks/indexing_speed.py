"""Default indexing of 44.1 kHz WAV: per core, beside librosa's load and MFCC, and on two cores against one.

    python benchmarks/indexing_speed.py [BIRDNET_2.4.tflite]

Given that model, and with ai-edge-litert installed, it also times BirdNET's network alone on one core.
"""

import shutil
import sys

import librosa
import numpy as np
import soxr
from derived_sets import RATE, load
from harness import SOUNDALIKE, best_times, command, dataset, row, scratch
from threadpoolctl import threadpool_limits

from soundalike.io.audio import write_wav

MINUTES = 60


def indexing(folder, jobs):
    def work():
        shutil.rmtree(folder / ".soundalike", ignore_errors=True)
        command(*SOUNDALIKE, "index", folder, "--jobs", jobs)()

    return work


def peer(folder):
    with threadpool_limits(1):
        for path in folder.glob("*.wav"):
            librosa.feature.mfcc(y=librosa.load(path)[0], n_fft=1024, hop_length=512, n_mfcc=13, n_mels=40)


def birdnet_speed(model):
    """Seconds of audio for each second of work."""
    from ai_edge_litert.interpreter import Interpreter

    network = Interpreter(model, num_threads=1)
    network.allocate_tensors()
    window = np.random.default_rng(0).normal(0, 0.1, (1, 3 * 48000)).astype(np.float32)
    network.set_tensor(network.get_input_details()[0]["index"], window)
    (spent,) = best_times(lambda: [network.invoke() for _ in range(40)], repeats=3)
    return 40 * 3 / spent


if __name__ == "__main__":
    ambience = np.concatenate([load(path, 120) for path in sorted(dataset("ambiences").glob("*.ogg"))])
    minutes = np.split(np.resize(soxr.resample(ambience, RATE, 44100) / 2, MINUTES * 60 * 44100), MINUTES)
    with scratch() as many, scratch() as one:
        for number, clip in enumerate(clip for minute in minutes for clip in np.split(minute, 6)):
            write_wav(many / f"{number}.wav", [clip], 44100)
        write_wav(one / "long.wav", minutes, 44100)
        for what, folder in [(f"{6 * MINUTES} files of 10 s", many), (f"one file of {MINUTES} minutes", one)]:
            single, double, theirs = best_times(
                indexing(folder, 1), indexing(folder, 2), lambda f=folder: peer(f), repeats=2
            )
            speed = MINUTES * 60 / single
            measured = f"{speed:.0f}x real time; {single / theirs:.1f}x the time of librosa's load and MFCC"
            row(f"{what}, one core, whole process", measured)
            for theirs in map(birdnet_speed, sys.argv[1:]):
                row(
                    f"the same beside BirdNET, at {theirs:.0f}x",
                    f"{speed / theirs:.2f}x",
                    "2.5x",
                    speed >= 2.5 * theirs,
                )
            row(f"{what}, two cores against one", f"{single / double:.2f}x", "1.8x", single / double >= 1.8)
