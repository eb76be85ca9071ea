"""How soon `predict` answers, and its time and memory on a long recording. Usage: python prediction_speed.py [HOURS]"""

import sys
import time
from subprocess import DEVNULL, Popen

import numpy as np
import psutil
from derived_sets import RATE
from detection import soundscapes
from harness import SOUNDALIKE, best_times, command, dataset, row, scratch

import soundalike as sa
from soundalike.io.audio import Clip, read, write_wav


def time_and_memory(*arguments):
    """Seconds, and the most memory that a command and its workers held together."""
    began, peak = time.perf_counter(), 0
    with Popen([*SOUNDALIKE, *map(str, arguments)], stdout=DEVNULL, stderr=DEVNULL) as run:
        while run.poll() is None:
            try:
                parent = psutil.Process(run.pid)
                peak = max(peak, sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)]))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.1)
    assert run.returncode == 0
    return time.perf_counter() - began, peak


if __name__ == "__main__":
    hours = float(sys.argv[1]) if len(sys.argv) > 1 else 24
    with scratch() as folder:
        soundscapes(folder / "spans", "tuning", 4)
        sa.train(dataset("esc10")).model.save(folder / "classifier")
        sa.train(folder / "spans", folds=2).model.save(folder / "detector")
        clip = next(dataset("esc10").glob("rain/*"))
        ours, peer = best_times(
            command(*SOUNDALIKE, "predict", folder / "classifier", clip),
            command(sys.executable, "-c", "import sklearn.svm"),
        )
        row(
            "predict one clip, the whole command", f"{ours:.2f} s", f"importing scikit-learn, {peer:.2f} s", ours < peer
        )
        minutes, lengths = [read(Clip(path))[0] for path in folder.glob("spans/*.wav")], (hours / 10, hours)
        for length in lengths:
            write_wav(folder / f"{length}.wav", (minutes[at % 4] for at in np.arange(round(60 * length))), RATE)
        for model in ("classifier", "detector"):
            (_, less), (taken, more) = (
                time_and_memory("predict", folder / model, folder / f"{h}.wav") for h in lengths
            )
            row(f"{model}, {hours:g} h", f"{taken:.0f} s, {3600 * hours / taken:,.0f}x real time")
            row(
                "its memory", f"{more / 2**20:.0f} MiB", f"{less / 2**20:.0f} MiB at a tenth, + 25%", more < 1.25 * less
            )
