"""Peak memory of `sa.stream` and of the `features` and `plot` commands, for six minutes of audio and for an hour.

Give a number of minutes to use in place of the hour. Each figure is the peak of the largest process.
"""

import os
import sys

import numpy as np
from harness import SOUNDALIKE, command, row, scratch

from soundalike.io.audio import write_wav

RATE = 22050
ALLOWED = 1.1

STREAM = "import sys, soundalike as sa\nfor block in sa.stream(*sys.argv[1:]): pass"
WHOLE_CLIP = "stack(statistics(spectrum), covariance(mel), autoregression, modulation(mel), rqa, hog, lbp)"

# A child starts with its parent's peak, so a bare interpreter is the parent. Its figure covers workers too.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def recordings(folder, minutes):
    """A folder of two recordings of noise, one for each worker."""
    folder.mkdir()
    random = np.random.default_rng(0)
    write_wav(folder / "a.wav", (0.1 * random.standard_normal(60 * RATE, np.float32) for _ in range(minutes)), RATE)
    os.link(folder / "a.wav", folder / "b.wav")
    return folder


def jobs(folder):
    one = folder / "a.wav"
    for name, text in {
        "mfcc": "mfcc",
        "10 s statistics": "statistics(low_level, seconds=10)",
        "whole-clip pooling": WHOLE_CLIP,
    }.items():
        yield f"`sa.stream`, {name}", [sys.executable, "-c", STREAM, one, text]
    for suffix in ("parquet", "csv", "npz"):
        export = [*SOUNDALIKE, "features", "-f", "log_mel", "-o", folder / f"out.{suffix}"]
        yield f"`features`, log-mel to {suffix}", [*export, one]
        yield f"`features`, log-mel to {suffix}, two workers", [*export, folder, "-j", 2]
    yield "`plot`, log-mel", [*SOUNDALIKE, "plot", one, "-f", "log_mel", "-o", folder / "out.png"]


if __name__ == "__main__":
    minutes = int(sys.argv[1]) if len(sys.argv) > 1 else 60
    with scratch() as root:
        short, long = recordings(root / "short", 6), recordings(root / "long", minutes)
        for (what, first), (_, second) in zip(jobs(short), jobs(long), strict=True):
            small, large = (float(command(sys.executable, "-c", PEAK, *each)()) for each in (first, second))
            measured = f"{small:.0f} MB for 6 min, {large:.0f} MB for {minutes}: {large / small:.2f}x"
            row(what, measured, f"{ALLOWED}x at most", large <= ALLOWED * small)
