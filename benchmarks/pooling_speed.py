"""Speed of the image and pooling features against their peers: 30 s of noise at 22.05 kHz, on one core.

Peers get their spectrogram from librosa. "Alone" times only the image step, on a spectrogram that is given.
"""

import warnings

import librosa
import numpy as np
from harness import best_times, row
from scipy import signal, stats
from skimage import feature as skimage
from threadpoolctl import threadpool_limits

import soundalike as sa
from soundalike import features as F
from soundalike.graph.recipe import Definition

RATE = 22050


def log_mel(samples, bands=64):
    energies = librosa.feature.melspectrogram(y=samples, sr=RATE, n_fft=1024, hop_length=512, n_mels=bands)
    return librosa.power_to_db(energies, top_db=None)


def mfcc(samples):
    return librosa.feature.mfcc(S=log_mel(samples, 40), n_mfcc=13)


def hog(image):
    return skimage.hog(image, 8, (8, 8), (1, 1), block_norm="L2", feature_vector=False).mean(axis=1)


def lbp(image):
    with warnings.catch_warnings(action="ignore"):  # about images of floats
        codes = skimage.local_binary_pattern(image, 8, 1, "nri_uniform").astype(int)
    return [np.bincount(zone.ravel(), minlength=59) / zone.size for zone in np.split(codes, 4)]


PEERS = {
    "hog": ("scikit-image", lambda samples: hog(log_mel(samples))),
    "lbp": ("scikit-image", lambda samples: lbp(log_mel(samples))),
    "spd": ("NumPy", lambda samples: [np.histogram(band, 20, (-100, 20)) for band in log_mel(samples)]),
    "delta": ("librosa", lambda samples: librosa.feature.delta(mfcc(samples), mode="nearest")),
    "statistics": ("SciPy", lambda samples: stats.describe(mfcc(samples), axis=1)),
    "covariance": ("NumPy", lambda samples: np.cov(mfcc(samples))),
    "modulation": ("SciPy", lambda samples: signal.welch(mfcc(samples), nperseg=128)),
}


def compare(what, ours, peer, target=None):
    our_time, peer_time = best_times(ours, peer, repeats=9)
    ratio = peer_time / our_time
    measured = f"{1000 * our_time:.2f} ms against {1000 * peer_time:.2f} ms: {ratio:.1f}x"
    row(what, measured, *((f"{target}x", ratio >= target) if target else ()))


def alone(image):
    def stored():
        return F.audio().map(lambda _: image, columns=[str(band) for band in range(image.shape[1])])

    given, sample, by_band = Definition(stored)(), np.zeros(1), image.T.copy()
    for node, peer in ((F.hog(given), hog), (F.lbp(given), lbp), (F.lbp(given, ring="circle"), lbp)):
        ours = lambda node=node: sa.extract(sample, node, rate=RATE)  # noqa: E731
        ring = dict(node.call.options).get("ring")
        compare(
            f"`{node.name}`{f' on a {ring}' if ring else ''} alone, scikit-image", ours, lambda p=peer: p(by_band), 2
        )


if __name__ == "__main__":
    samples = 0.1 * np.random.default_rng(0).standard_normal(30 * RATE, dtype=np.float32)
    with threadpool_limits(1):
        for name, (library, peer) in PEERS.items():
            compare(
                f"`{name}`, {library}",
                lambda name=name: sa.extract(samples, name, rate=RATE),
                lambda peer=peer: peer(samples),
                2 if library == "scikit-image" else None,
            )
        alone(sa.extract(samples, F.decibels(F.mel(bands=64)), rate=RATE).values)
