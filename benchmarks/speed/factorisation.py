"""The NMF solvers, timed to the cost that a peer reaches."""

from functools import partial

import numpy as np
import torch
import torchnmf
from harness import dataset, seconds
from sklearn import decomposition

import soundalike as sa
from soundalike.dsp import nmf
from speed.material import RATE
from speed.timing import best, table, versus


def spectrograms(material, length):
    """A run of events and one ambience, of mean 1 and floored alike for both sides."""
    events = sa.extract(np.concatenate(material.clips[3::7][: length // 5]), "spectrum", rate=RATE).values
    ambience = sa.extract(sa.Clip(dataset("ambiences") / "blanket-storm.ogg", 0, length), "spectrum").values
    for name, frames in [("events", events), ("a storm", ambience)]:
        yield f"{length} s of {name}", np.maximum(frames / frames.mean(), 1e-4)


def verdict(our_time, peer_time, target):
    return versus(our_time, peer_time), f"{target}x", "met" if peer_time >= target * our_time else "MISSED"


def to_the_cost(goal, factorise, peer_time, target):
    """Time as many iterations as it takes to reach `goal`."""
    for limit in (100, 400):
        costs = factorise(iterations=limit).costs
        if costs[-1] <= goal:
            iterations = 10 * (1 + int(np.argmax(costs <= goal)))
            return verdict(*best(partial(factorise, iterations=iterations), budget=0.3), peer_time, target)
    return f"another minimum, {costs[-1] / goal - 1:.1%} higher", f"{target}x", "MISSED"


def beta(material, rank=50):
    for name, frames in spectrograms(material, 60):
        for value, solver in [(0, "mu"), (1, "mu"), (2, "mu"), (2, "cd")]:
            peer = decomposition.NMF(rank, solver=solver, beta_loss=value, tol=0, max_iter=200, random_state=0)
            found = []
            peer_time = seconds(lambda: found.append(peer.fit_transform(frames)))  # noqa: B023
            goal = nmf.Cost(value).total(frames, found[0], peer.components_[:, None])
            ours = partial(nmf.factorise, frames, rank, cost=nmf.Cost(value))
            yield f"beta {value}, {name}", f"scikit-learn ({solver})", *to_the_cost(goal, ours, peer_time, 2.5)


def convolutive(material, rank=16, lags=8):
    for name, frames in spectrograms(material, 10):
        torch.manual_seed(0)
        target = torch.from_numpy(frames.T.copy())[None]
        peer = torchnmf.nmf.NMFD(target.shape, rank, lags)
        peer_time = seconds(partial(peer.fit, target, tol=-1, max_iter=100))
        goal = float(torchnmf.metrics.kl_div(peer().detach().double(), target.double()))
        ours = partial(nmf.factorise, frames, rank, lags=lags)
        yield f"convolutive, {name}", "torchnmf", *to_the_cost(goal, ours, peer_time, 2)


def report(material):
    rows = (row for part in (beta, convolutive) if material.wants(part.__name__) for row in part(material))
    table("NMF", ["factorisation", "peer", "measured", "target", ""], rows)
