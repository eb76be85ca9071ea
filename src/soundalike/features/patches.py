"""Events as time-frequency patches: the next step that Cauchi et al. (2013, section 5) propose."""

from itertools import product
from pathlib import Path

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp import nmf
from soundalike.errors import require
from soundalike.features.extraction import extract
from soundalike.features.saliency import TINY, background, emphasis
from soundalike.graph import Block, Node, feature
from soundalike.io.audio import Clip

COST = nmf.Cost(beta=2, sparsity=3)
"""Squared error, unlike KL, lets a sound that fits no patch go unexplained."""

PATCH_SECONDS = 0.1
EXAMPLE_SECONDS = 30
EXAMPLE_LIMIT = 100
PATCHES_PER_EXAMPLE = 4


def parametric_shapes(lags: int, bands: int) -> Array:
    """(patches, lags, bands): steady, rising and falling partials, and clicks and broad bursts."""
    time = np.linspace(0, 1, lags)[:, None]
    band = np.arange(bands)
    swell = np.hanning(lags + 2)[1:-1, None]

    def ridge(centre: float | Array, width: float) -> Array:
        return np.asarray(np.exp(-0.5 * ((band - centre) / width) ** 2))

    partials = [swell * ridge(centre, 0.8) for centre in range(0, bands, 2)]
    sweeps = [swell * ridge(centre + way * (time - 0.5), 1.0) for centre, way in product(range(2, bands, 4), (-5, 5))]
    zones = np.linspace(0, bands - 1, 5)
    bursts = [np.exp(-time / decay) * ridge(centre, bands / 8) for centre, decay in product(zones, (0.1, 0.6))]
    return np.array(partials + sweeps + bursts, np.float32)


def _rise(rows: Block, energies: Node) -> tuple[Array, Array]:
    """Magnitudes above the background, and the background's energy."""
    tilted = rows * emphasis(energies.frequencies)
    steady = background(tilted, energies.rate)
    return np.sqrt(np.maximum(tilted - steady, 0)), steady


def learn_patches(energies: Node, examples: tuple[Path, ...], lags: int) -> Array:
    """A few patches from the start of each example."""
    learnt = []
    for example in examples:
        frames, _ = _rise(extract(Clip(example, end=EXAMPLE_SECONDS), energies).values, energies)
        require(frames.any(), f"{example}: holds nothing that stands out in this band")
        frames = np.pad(frames, ((lags, lags), (0, 0)))
        learnt.append(
            nmf.factorise(frames, PATCHES_PER_EXAMPLE, lags=lags, cost=nmf.Cost(sparsity=0.5), iterations=40).atoms
        )
    return np.concatenate(learnt)


@feature
def patch_prominence(
    energies: Node, *, shapes: bool = True, examples: tuple[Path, ...] = (), seconds: float | None = None
) -> Node:
    """Share of each band's energy that time-frequency patches explain (Cauchi et al. 2013, 5).

    Convolutive NMF fits each stretch of `seconds`, or the whole clip, beyond its median spectrum, with patches
    of 0.1 s. `shapes` gives parametric ones: partials, sweeps, clicks and bursts. `examples` names up to 100 sound
    files, and four patches are learned from the first 30 s of each.
    """
    require(shapes or examples, "needs shapes=True or some examples")
    require(len(examples) <= EXAMPLE_LIMIT, f"takes at most {EXAMPLE_LIMIT} examples")
    lags = max(2, round(PATCH_SECONDS * energies.rate))
    priors = [parametric_shapes(lags, len(energies.columns))] if shapes else []
    patches = np.concatenate([*priors, learn_patches(energies, examples, lags)] if examples else priors)
    patches = patches / np.linalg.norm(patches, axis=(1, 2), keepdims=True)

    def compute(segment: Block) -> Block:
        rise, steady = _rise(segment, energies)
        if not rise.any():
            return rise
        fit = nmf.factorise(rise, 0, lags=lags, fixed=patches, cost=COST, iterations=10)
        events = np.square(nmf.reconstruct(fit.activations, fit.atoms))
        return np.asarray(np.minimum(1, events / (np.square(rise) + steady + TINY)))

    return energies.pool(compute, seconds=seconds, rows="same", kind="shares")
