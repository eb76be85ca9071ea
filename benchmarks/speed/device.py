"""What `--device` runs, beside NumPy on one core and torchnmf on the same device.

Every time includes the copies to and from the device.
"""

from functools import partial

import numpy as np
import torch
import torchnmf
from harness import SOUNDALIKE, command, seconds

import soundalike as sa
from soundalike.dsp import nmf
from soundalike.features import salient_atoms
from soundalike.graph.batching import on_device
from soundalike.parallel import cores
from speed.commands import clear
from speed.encoders import saved
from speed.factorisation import to_the_cost, verdict
from speed.material import RATE
from speed.timing import USUAL_ENVIRONMENT, best, shown, table

TARGET = 2
JOBS = sorted({1, min(4, cores()), cores()})


def segments(material, rank=50, sparsity=0.99, iterations=10):
    """The `nmf` method's factorisations of one part of a long recording."""
    stretches = np.concatenate(material.clips[:60]).reshape(30, -1)
    spectra = [sa.extract(each, "spectrum", rate=RATE).values for each in stretches]

    def ours(place):
        return next(salient_atoms.factorise(spectra, rank, sparsity, 0, [iterations], place))

    def peer():
        for frames in spectra:
            target = torch.from_numpy(frames).to(material.device)
            model = torchnmf.nmf.NMF(target.shape, rank).to(material.device)
            model.fit(target / target.mean(), tol=-1, max_iter=iterations, alpha=sparsity, l1_ratio=1)
            model.W.cpu(), model.H.cpu()

    pairs = zip(ours(material.device), ours(None), strict=True)
    error = max(np.abs(there.atoms - here.atoms).max() for there, here in pairs)
    plain, our_time, peer_time = best(partial(ours, None), partial(ours, material.device), peer, budget=4)
    yield "`nmf` of 30 segments of 10 s", f"atoms {error:.0e}", shown(plain), *verdict(our_time, peer_time, TARGET)


def dictionaries(material):
    """One dictionary for a minute and for the long recording, to the cost of torchnmf's 200 iterations."""
    for minutes in (1, material.minutes):
        frames = sa.extract(material.long[: minutes * 60 * RATE], "spectrum", rate=RATE).values
        frames = np.maximum(frames / frames.mean(), 1e-4)
        for beta, rank, lags in [(0, 50, None), (1, 50, None), (2, 50, None), (1, 16, 8)]:
            peer = partial(fitted_by_torchnmf, frames, beta, rank, lags, material.device)
            goal, peer_time = peer()[0](), best(peer, budget=1)[0]
            ours = partial(nmf.factorise, frames, rank, lags=lags, cost=nmf.Cost(beta))
            there, here = ours(iterations=10, device=material.device), []
            plain = seconds(lambda: here.append(ours(iterations=10)))  # noqa: B023
            yield (
                f"{'convolutive' if lags else f'beta {beta}'}, {minutes} min",
                f"cost {abs(there.costs[-1] / here[0].costs[-1] - 1):.0e}",
                f"{shown(plain)} for 10 iterations",
                *to_the_cost(goal, partial(ours, device=material.device), peer_time, TARGET),
            )


def fitted_by_torchnmf(frames, beta, rank, lags, device):
    """A function that gives the cost reached, and the factors."""
    torch.manual_seed(0)
    target = torch.from_numpy(frames).to(device)
    target = target.T.contiguous()[None] if lags else target
    model = torchnmf.nmf.NMFD(target.shape, rank, lags) if lags else torchnmf.nmf.NMF(target.shape, rank)
    model.to(device).fit(target, beta=beta, tol=-1, max_iter=200)

    def cost():
        return float(torchnmf.metrics.beta_div(model().detach().double(), target.double(), beta))

    return cost, model.W.cpu(), model.H.cpu()


def encoder(material):
    node = sa.features.embedding(model=saved(material, "CLAP"), seconds=10)
    runs = [partial(sa.extract, material.long[: 60 * RATE], rate=RATE, recipe=node)]
    runs.append(partial(runs[0], recipe=on_device([node], material.device)[0]))
    error = np.abs(runs[0]().values - runs[1]().values).max()
    yield "CLAP of 1 min", f"{error:.0e}", *(shown(*best(run, budget=2)) for run in runs)


def commands(material):
    for what, folder in [(f"{material.minutes} min", material.long_file.parent), ("80 files of 5 s", material.folder)]:
        cells = []
        for device in ([], ["--device", material.device]):
            for jobs in JOBS:
                clear("index", [folder])
                options = ["-m", "nmf", "-j", jobs, *device]
                cells.append(shown(seconds(command(*SOUNDALIKE, "index", folder, *options, env=USUAL_ENVIRONMENT))))
        yield what, *cells


def report(material):
    if material.device is None:
        return

    def rows(*parts):
        return (row for part in parts if material.wants(part.__name__) for row in part(material))

    header = ["job", "differs by", "one core", f"`{material.device}`"]
    table("NMF on a device, beside torchnmf", [*header, "target", ""], rows(segments, dictionaries))
    table("An encoder on a device", header, rows(encoder))
    columns = [f"`-j {jobs}`{place}" for place in ("", " and the device") for jobs in JOBS]
    table("`index --method nmf`, as a new process", ["audio", *columns], rows(commands))
