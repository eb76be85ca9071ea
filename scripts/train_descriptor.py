"""Train the keypoints' descriptor from a seed, on synthetic calls and openly licensed recordings.

    python scripts/train_descriptor.py DATA

DATA holds `jura`, `ambiences` and `esc10`. It needs PyTorch and about seven minutes of one core with bfloat16
instructions. The same seed gives the same weights on the same kind of processor. Afterwards, run calibrate_scores.py
and raise the version of `keypoint_descriptors`.
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr
import torch
from synthetic_calls import matching_patches
from threadpoolctl import threadpool_limits
from torch import nn

from soundalike.dsp.keypoints import peaks
from soundalike.dsp.keypoints.foreground import BANDS, RATE, Foreground, band_power, decibels
from soundalike.dsp.keypoints.likeness import averaged_with_like
from soundalike.dsp.keypoints.network import DIMENSIONS, WEIGHTS, describe, quantised
from soundalike.dsp.keypoints.patches import (
    BAND_CELLS,
    CENTRE,
    TIME_CELLS,
    channels,
    power_patches,
    seen,
    spectrum_patches,
)
from soundalike.io.audio import Clip, read

CALLS = 20_000
PAIRS_PER_CALL = 3
PAIRS_PER_PIECE = 80
"""Pairs of real keypoints that ten seconds of a recording give at most."""

STEPS = 4000
BATCH = 192
TEMPERATURE = 0.1
WIDTHS = (24, 48, 96, 96)
EMBEDDING = 128

FRESH_CALLS = 2000
KEYPOINTS_PER_PIECE = 30
RUN = 3

SURROUNDINGS = np.s_[:, 16:32, 12:20]
"""The cells near a patch's keypoint."""

PLACES_PER_BAND = 2
"""Patches of noise that each band of each background gives."""


class Patches(NamedTuple):
    """Power in the cells around keypoints. `steady` is the part of it that lasts, or for noise its ridges in dB."""

    power: np.ndarray
    steady: np.ndarray
    bands: np.ndarray


def recordings(folder):
    """The audio of a folder, in pieces of up to ten seconds at the keypoints' rate."""
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".wav", ".ogg", ".mp3", ".flac"):
            samples, rate = read(Clip(path, 0, 60))
            resampled = soxr.resample(samples, rate, RATE)
            yield from np.array_split(resampled, max(1, round(len(resampled) / RATE / 10)))


def background_patches(random, pieces):
    """Real noise, shaped (places, bands, ...): its power over its background, and its ridges in dB."""
    bands = np.tile(np.arange(BANDS), PLACES_PER_BAND)
    excess = []
    ridges = []
    for samples in pieces:
        foreground = Foreground.of(band_power(samples))
        frames = random.integers(len(foreground.excess), size=len(bands))
        excess.append(power_patches(foreground.excess, frames, bands))
        ridges.append(spectrum_patches(foreground.ridges, bands))
    power = np.reshape(excess, (-1, BANDS, TIME_CELLS, BAND_CELLS))
    return Patches(power, np.reshape(ridges, (-1, BANDS, BAND_CELLS)), bands)


def call_patches(random, calls):
    """Clean patches, shaped (pairs, 2, ...). Their power is kept as its fourth root."""
    noise = band_power(random.standard_normal(60 * RATE, dtype=np.float32))
    speckle = noise / noise.mean(axis=0)
    pairs = calls * PAIRS_PER_CALL
    power = np.empty((pairs, 2, TIME_CELLS, BAND_CELLS), np.float16)
    steady = np.empty((pairs, 2, BAND_CELLS), np.float32)
    bands = np.empty((pairs, 2), np.intp)
    for first in range(0, pairs, PAIRS_PER_CALL):
        own = slice(first, first + PAIRS_PER_CALL)
        for side, rendition in enumerate(matching_patches(random, speckle, PAIRS_PER_CALL)):
            patches = Patches(*rendition)
            power[own, side] = patches.power**0.25
            steady[own, side] = patches.steady
            bands[own, side] = patches.bands
    return Patches(power, steady, bands)


def real_pairs(random, pieces, count):
    """Like `call_patches`, of clear real keypoints that are near in time and band, and so likely from one animal."""
    power = []
    bands = []
    for samples in pieces:
        foreground = Foreground.of(band_power(samples))
        found = peaks.without_echoes(peaks.passing_peaks(peaks.salience(foreground)))
        found = found.chosen((found.strengths >= 9) & (found.bands >= 10))
        patches = np.maximum(power_patches(foreground.excess, found.frames, found.bands) - 2, 0)
        patches /= patches[CENTRE].mean(axis=(1, 2), keepdims=True) + 1
        is_near = np.abs(found.frames[:, None] - found.frames) <= 300
        is_near &= np.abs(found.bands[:, None] - found.bands) <= 3
        is_near &= np.abs(found.strengths[:, None] - found.strengths) <= 4
        pairs = random.permutation(np.argwhere(np.triu(is_near)))[:PAIRS_PER_PIECE]
        power.append((patches[pairs] ** 0.25).astype(np.float16))
        bands.append(found.bands[pairs])
    chosen = np.resize(random.permutation(sum(map(len, bands))), count)
    steady = np.zeros((count, 2, BAND_CELLS), np.float32)
    return Patches(np.concatenate(power)[chosen], steady, np.concatenate(bands)[chosen])


def roughly_by_pitch(random, calls):
    order = np.argsort(calls.bands[:, 0] + random.normal(0, 8, len(calls.bands)))
    return Patches(*(values[order] for values in calls))


def gains(random, count, low, high):
    return (10 ** (random.uniform(low, high, (count, 1, 1)) / 10)).astype(np.float32)


def clean(calls, pairs, sides):
    roots = torch.from_numpy(calls.power[pairs, sides]).float().numpy()  # NumPy converts float16 slowly
    return np.square(np.square(roots)), calls.steady[pairs, sides][:, None]


def heard(random, calls, backgrounds, pairs, sides):
    """What the network sees of some calls over real noise, some with another call near them or cut short."""
    count = len(pairs)
    places = (random.integers(len(backgrounds.power), size=count), calls.bands[pairs, sides])
    noise = backgrounds.power[places]
    ridge_power = 10 ** (backgrounds.steady[places][:, None] / 10)
    power, steady = clean(calls, pairs, sides)

    # A call that the noise buries would have no keypoint. A steady one shows even when it is faint.
    gain = gains(random, count, 3, 20) * np.maximum(noise[SURROUNDINGS].mean(axis=(1, 2), keepdims=True), 1)
    gain *= np.where(random.random((count, 1, 1)) < 0.3, gains(random, count, 0, 20), 1)
    is_steady = steady[:, :, BAND_CELLS // 2, None] > 0.15
    gain = np.where(is_steady, gains(random, count, -1, 25), gain)
    power *= gain
    steady *= gain

    crowded = np.flatnonzero(random.random(count) < 0.35)
    other_power, other_steady = clean(calls, random.integers(len(calls.bands), size=len(crowded)), 0)
    other_gain = gain[crowded] * gains(random, len(crowded), -15, 3) / other_power.max(axis=(1, 2), keepdims=True)
    for row, other, lasting in zip(crowded, other_power * other_gain, other_steady * other_gain, strict=True):
        times = shifted_cells(random, TIME_CELLS)
        bands = shifted_cells(random, BAND_CELLS)
        power[row] += other[times][:, bands]
        steady[row] += lasting[:, bands]

    excess = (power + noise) / (1 + steady)
    excess *= surviving_cells(random, count)
    return channels(excess, decibels(ridge_power + steady)[:, 0])


def shifted_cells(random, cells):
    """Indices that move a patch by a random number of cells, and wrap it round."""
    return np.arange(cells) - random.integers(cells)


def surviving_cells(random, count):
    """False where a clip has ended or not begun, or its sample rate is too low."""

    def limits(cells, chance):
        return np.where(random.random(count) < chance, random.integers(cells * 5 // 8, cells, count), cells)[:, None]

    times = np.arange(TIME_CELLS)
    in_time = (times < limits(TIME_CELLS, 0.1)) & (times[::-1] < limits(TIME_CELLS, 0.1))
    in_band = np.arange(BAND_CELLS) < limits(BAND_CELLS, 0.1)
    return in_time[:, :, None] & in_band[:, None, :]


def new_network():
    layers = []
    for before, after in zip((3, *WIDTHS), WIDTHS, strict=False):
        layers += [nn.Conv2d(before, after, 3, stride=2, padding=1, bias=False), nn.BatchNorm2d(after), nn.ReLU()]
    cells = TIME_CELLS * BAND_CELLS // 4 ** len(WIDTHS)
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(cells * WIDTHS[-1], EMBEDDING))
    return network.to(memory_format=torch.channels_last)


def contrastive_loss(projected):
    """InfoNCE as in SimCLR (Chen et al. 2020). Row i matches the row half the batch away."""
    unit = nn.functional.normalize(projected.float())
    logits = (unit @ unit.T / TEMPERATURE).fill_diagonal_(-1e4)
    return nn.functional.cross_entropy(logits, torch.arange(len(unit)).roll(len(unit) // 2))


class Muon(torch.optim.Optimizer):
    """Momentum whose step for each layer is made orthogonal (Jordan et al. 2024). It needs fewer steps than Adam."""

    def __init__(self, parameters, lr, weight_decay):
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for weight in group["params"]:
            velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
            velocity.mul_(0.9).add_(weight.grad)
            direction = orthogonalised((weight.grad + 0.9 * velocity).flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction.view(weight.shape), alpha=group["lr"])


def orthogonalised(matrix):
    """Five Newton-Schulz steps, with the coefficients of Jordan et al."""
    matrix = (matrix / (matrix.norm() + 1e-7)).bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix.float()


def optimisers_for(model):
    matrices = [each for each in model.parameters() if each.ndim > 1]
    vectors = [each for each in model.parameters() if each.ndim == 1]
    return [Muon(matrices, lr=0.02, weight_decay=0.03), torch.optim.Adam(vectors, lr=0.004)]


def trained_network(random, calls, backgrounds, steps):
    network = new_network()
    head = nn.Sequential(nn.BatchNorm1d(EMBEDDING), nn.ReLU(), nn.Linear(EMBEDDING, 64))
    model = nn.Sequential(network, head)
    optimisers = optimisers_for(model)
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.01, steps) for each in optimisers]
    losses = []
    sides = np.repeat([0, 1], BATCH)
    neighbourhood = len(calls.bands) // 5
    for _ in range(steps):
        # A batch holds calls of like pitch: matching tells the others apart by their frequency.
        first = random.integers(len(calls.bands))
        pairs = (first + random.choice(neighbourhood, BATCH, replace=False)) % len(calls.bands)
        batch = torch.from_numpy(heard(random, calls, backgrounds, np.tile(pairs, 2), sides))
        with torch.autocast("cpu", torch.bfloat16):
            projected = model(batch.permute(0, 3, 1, 2))
        loss = contrastive_loss(projected)
        model.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        losses.append(loss.item())
        if len(losses) % 100 == 0:
            print(f"step {len(losses)} of {steps}: loss {np.mean(losses[-100:]):.2f}", file=sys.stderr, flush=True)
    return network.eval()


def real_keypoints(pieces):
    """For each piece of real audio, what the network sees of its strongest keypoints, and their peaks."""
    for samples in pieces:
        foreground = Foreground.of(band_power(samples))
        found = peaks.strongest(peaks.all_peaks(peaks.salience(foreground), foreground.ridges), KEYPOINTS_PER_PIECE)
        yield seen(foreground, found), found


def fresh_calls(random, backgrounds):
    """What the network sees of calls that it was not trained on, so that the principal axes suit calls too."""
    calls = call_patches(random, FRESH_CALLS)
    pairs = np.arange(len(calls.bands))
    return np.concatenate([heard(random, calls, backgrounds, pairs, np.full_like(pairs, side)) for side in (0, 1)])


def everyday_sounds(keypoints, weights):
    """(runs, RUN, dimensions): the descriptors of runs of real keypoints, by which a query's scores are scaled."""
    weights = {name: values.astype(np.float32) for name, values in weights.items()}
    runs = []
    for patches, found in keypoints:
        descriptors = averaged_with_like(describe(patches, weights), found.bands, found.strengths)
        runs.append(descriptors[: len(patches) // RUN * RUN].reshape(-1, RUN, DIMENSIONS))
    return quantised(np.concatenate(runs))


def exported(network, samples, dimensions=DIMENSIONS):
    """Plain arrays, with the normalisations folded in, and the embedding reduced to the principal axes of `samples`."""
    weights = {}
    for layer in range(len(WIDTHS)):
        fused = nn.utils.fuse_conv_bn_eval(network[3 * layer], network[3 * layer + 1])
        weights[f"kernel{layer}"] = fused.weight.detach().permute(2, 3, 1, 0).numpy()
        weights[f"bias{layer}"] = fused.bias.detach().numpy()
    with torch.no_grad():
        batches = torch.from_numpy(samples).permute(0, 3, 1, 2).split(256)
        embedded = torch.cat([network(batch) for batch in batches]).numpy()
    variances, axes = np.linalg.eigh(np.cov(embedded.T))
    reduction = (axes / variances**0.25)[:, ::-1][:, :dimensions]
    linear = network[-1].weight.detach().numpy().reshape(EMBEDDING, WIDTHS[-1], -1)
    weights["projection"] = linear.transpose(2, 1, 0).reshape(-1, EMBEDDING) @ reduction
    weights["offset"] = (network[-1].bias.detach().numpy() - embedded.mean(axis=0)) @ reduction
    return {name: np.ascontiguousarray(values, np.float16) for name, values in weights.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calls", type=int, default=CALLS)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()

    threadpool_limits(1)  # more threads would round differently
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(options.seed)
    random = np.random.default_rng(options.seed)
    outdoors = [*recordings(options.data / "jura"), *recordings(options.data / "ambiences")]
    backgrounds = background_patches(random, outdoors)
    synthetic = call_patches(random, options.calls)
    real = real_pairs(random, outdoors, options.calls // 2)
    calls = roughly_by_pitch(random, Patches(*map(np.concatenate, zip(synthetic, real, strict=True))))
    network = trained_network(random, calls, backgrounds, options.steps)
    keypoints = list(real_keypoints([*outdoors, *recordings(options.data / "esc10")]))
    samples = [patches for patches, _ in keypoints]
    samples.append(fresh_calls(np.random.default_rng([options.seed, 1]), backgrounds))
    weights = exported(network, np.concatenate(samples))
    np.savez(options.output, **weights, everyday=everyday_sounds(keypoints, weights))


if __name__ == "__main__":
    main()
