"""How well `clusters --calls` lists the kinds of call in a folder, and how long it takes.

    python benchmarks/kinds_of_call.py [nips4b] [pitta] [noise] [season]

Settings were chosen on the first half of nips4b's kinds (every other one by name), so both halves are reported.
"""

import argparse
import shutil
import time
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import soxr
from finding import labels, recordings
from harness import dataset, row, scratch

from soundalike.index import Index
from soundalike.io.audio import Clip, read, write_wav
from soundalike.regions import by_file
from soundalike.workflows.kinds import kinds_of_call, sample

WEATHER = ["blanket-rain", "muges-forest-rain", "muges-heavy-rain"]


@contextmanager
def indexed(folder):
    with scratch() as place, Index(folder, place) as index:
        index.update("keypoints")
        yield index


def names_in(box, labels_of):
    """The labels that fill a box at least half as much as the one that fills it most."""
    seconds = Counter()
    for label in labels_of.get(box.file, ()):
        if label.overlaps(box):
            seconds[label.label] += label.within(box).seconds if label.within(box) else 0
    return {name for name, own in seconds.items() if own >= max(seconds.values()) / 2}


def nips4b():
    names = sorted({label.label for label in labels("nips4b", "examples.csv")})
    labels_of = by_file(labels("nips4b"))
    with indexed(dataset("nips4b")) as index:
        for k in (20, 50):
            kinds = kinds_of_call(index, k)
            named = []
            for kind in kinds:
                votes = Counter(name for box in kind.examples for name in sorted(names_in(box, labels_of)))
                commonest = [(name, count) for name, count in votes.most_common() if name in names][:1]
                named += [(name, count / len(kind.examples)) for name, count in commonest]
            row(f"nips4b, -k {k}: listed, and those with a labelled kind in an example", f"{len(kinds)}, {len(named)}")
            for title, half in (("first half", names[::2]), ("second half", names[1::2])):
                purities = [purity for name, purity in named if name in half]
                pure = [name for name, purity in named if name in half and purity > 0.5]
                found = f"{len(set(pure))} of {len(half)} in {len(pure)} entries, {np.mean(purities):.2f}"
                row(f"{title}: kinds that most of an entry's examples are, and purity", found)
        estimates(index)


def estimates(index):
    """Counts from half of the audio, beside those of `find`."""
    seconds = sum(each.seconds for each in index.recordings().values())
    with patch.object(sample, "SAMPLED", seconds / 2):
        kinds = kinds_of_call(index, 20)
    ratios = [kind.count / len(index.find(kind.examples)) for kind in kinds]
    row("counts from half of it, over find's: quartiles", np.round(np.quantile(ratios, [0.25, 0.5, 0.75]), 2))


def pitta():
    calls = labels("pitta")
    with indexed(dataset("pitta")) as index:
        kinds = kinds_of_call(index)
        own = [kind for kind in kinds if sum(any(map(box.overlaps, calls)) for box in kind.examples) > 1]
        row("pitta: kinds listed, and those that are the pitta", f"{len(kinds)}, {len(own)}", "one", len(own) == 1)
        for kind in own:
            right = sum(any(map(call.overlaps, index.find(kind.examples))) for call in calls)
            row("its count, and the boxed calls among them", f"{kind.count}, {right} of {len(calls)}")


def noise():
    with scratch() as folder:
        for path in [*dataset("esc10").glob("rain/*"), *(dataset("ambiences") / f"{name}.ogg" for name in WEATHER)]:
            shutil.copyfile(path, folder / path.name)
        with indexed(folder) as index:
            count = len(kinds_of_call(index))
    row("kinds in 43 recordings of rain", count, 0, count == 0)


def season(copies=1000):
    """Links to one hour, of nips4b and jura. Past the sample's size, only the reading of keypoints grows."""
    with scratch() as folder:
        pieces = (read(Clip(path)) for name in ("nips4b", "jura") for path in recordings(name))
        write_wav(folder / "hour.wav", (soxr.resample(*piece, 16_000) for piece in pieces), 16_000)
        for copy in range(1, copies):
            (folder / f"{copy}.wav").symlink_to(folder / "hour.wav")
        with indexed(folder) as index:
            hours = sum(each.seconds for each in index.recordings().values()) / 3600
            began = time.process_time()
            kinds = kinds_of_call(index)
            row(f"{len(kinds)} kinds in {hours:.0f} hours", f"{time.process_time() - began:.1f} s of CPU")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (nips4b, pitta, noise, season)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for part in parser.parse_args().parts:
        parts[part]()
