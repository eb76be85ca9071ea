"""Speed of every registered feature through `sa.extract`, on one core, beside the fastest installed peer.

A feature with no peer stands beside the bare Fourier transforms of its frames. A ratio above 1 means that soundalike
is the faster.

    python benchmarks/feature_speed.py [NAME ...] [--seconds 1 30 3600]
"""

import argparse
import warnings
from functools import partial

import numpy as np
from feature_peers import HOP, PEERS, RATE, SIZE
from harness import best_times, row, seconds
from scipy import fft
from threadpoolctl import threadpool_limits

import soundalike as sa
from soundalike import features as F

TARGETS = {
    "cqt": ("librosa", 2),
    "gammatone": ("gammatone", 15),
    "hog": ("scikit-image", 2),
    "lbp": ("scikit-image", 2),
    "low_level": ("librosa", 3),
    "mel": ("audioFlux", 1),
    "mfcc": ("librosa", 2),
    "scattering": ("kymatio", 4),
}
NEED_A_MODEL = {"embedding", "learned"}

PEER_SECONDS = 60
"""Peers hold a whole recording at once, up to 40 GB for an hour, so they get it in pieces of this length."""


def peers_of(name):
    if name in PEERS:
        return PEERS[name]
    try:
        from pooling_speed import PEERS as POOLING
    except ImportError:
        return {}
    return dict([POOLING[name]]) if name in POOLING else {}


def recording(duration):
    """Noise with a chirp three times a second, so that features of events have some to find."""
    time = np.arange(RATE) / RATE
    chirps = 0.3 * np.sin(2 * np.pi * (2000 + 900 * time) * time) * (time * 3 % 1 < 0.3)
    noise = np.random.default_rng(0).standard_normal(round(duration * RATE), dtype=np.float32)
    return 0.05 * noise + np.resize(chirps.astype(np.float32), len(noise))


def bare_transforms(samples):
    frames, count = np.ones((64, SIZE), np.float32), 1 + len(samples) // HOP
    for first in range(0, count, len(frames)):
        fft.rfft(frames[: count - first])


def in_pieces(peer, samples):
    for first in range(0, len(samples), PEER_SECONDS * RATE):
        peer(samples[first : first + PEER_SECONDS * RATE])


def measure(name, samples):
    """Seconds for soundalike, and for each peer that is installed."""
    works = {"ours": partial(sa.extract, samples, F.FEATURES[name](), rate=RATE)}
    warm = samples[: PEER_SECONDS * RATE]
    sa.extract(warm, name, rate=RATE)
    for library, peer in peers_of(name).items():
        try:
            peer(warm)
        except ImportError:
            continue
        works[library] = partial(in_pieces, peer, samples)
    if len(works) == 1:
        works["FFTs alone"] = partial(bare_transforms, samples)
    with threadpool_limits(1):  # only now, as it cannot limit a library that is not yet loaded
        times = [seconds(work) for work in works.values()]
        if repeats := min(15, int(0.5 / sum(times))):
            times = np.minimum(times, best_times(*works.values(), repeats=repeats))
    return times[0], dict(zip(list(works)[1:], times[1:], strict=True))


def report(name, samples):
    try:
        ours, others = measure(name, samples)
    except sa.SoundalikeError as error:
        return row(f"`{name}`", f"refused: {error}")
    library, target = TARGETS.get(name, (None, None))
    shown = dict.fromkeys([min(others, key=others.get), *([library] if library in others else [])])
    against = "; ".join(f"{each} {1000 * others[each]:.2f} ms: {others[each] / ours:.2f}x" for each in shown)
    verdict = (f"{target}x {library}", others[library] / ours >= target) if library in others else ()
    return row(f"`{name}`", f"{1000 * ours:.2f} ms; {against}", *verdict)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="features to time (default: all that need no model)")
    parser.add_argument("--seconds", type=float, nargs="+", default=[30], help="lengths of audio (default: 30)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in F.FEATURES]:
        parser.error(f"unknown features: {', '.join(unknown)}")
    warnings.simplefilter("ignore")  # peers complain of short signals
    for duration in arguments.seconds:
        print(f"\n| {duration:g} s of audio | measured | target | |\n|---|---|---|---|")
        samples = recording(duration)
        for name in arguments.names or [name for name in F.FEATURES if name not in NEED_A_MODEL]:
            report(name, samples)
