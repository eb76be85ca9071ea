"""`soundalike distances --method nmf` as one would script it with librosa, scikit-learn and SciPy.

Usage: python peer_distances.py FOLDER OUTPUT.csv
"""

import sys
import warnings
from pathlib import Path

import librosa
import numpy as np
from scipy.fft import dct
from scipy.spatial.distance import cdist
from sklearn.decomposition import NMF

RANK = 50

warnings.simplefilter("ignore")
warp = librosa.filters.mel(sr=22050, n_fft=1024, n_mels=40)
scenes = []
for path in sorted(Path(sys.argv[1]).rglob("*.ogg")):
    samples, _ = librosa.load(path, sr=22050)
    magnitudes = np.abs(librosa.stft(samples, n_fft=1024, hop_length=512)).T
    model = NMF(RANK, init="random", solver="mu", beta_loss="kullback-leibler", max_iter=15, tol=0, random_state=0)
    atoms = model.fit(magnitudes).components_
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True) + 1e-12
    scenes.append(dct(np.log(atoms @ warp.T + 1e-8), norm="ortho")[:, :13])
everything = np.concatenate(scenes)
rows = [cdist(scene, everything).reshape(RANK, len(scenes), RANK).min(axis=2).mean(axis=0) for scene in scenes]
np.savetxt(sys.argv[2], rows, delimiter=",")
