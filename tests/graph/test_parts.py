from itertools import pairwise, product

import numpy as np
import pytest
from sounds import noise, streamed

from soundalike import features as F
from soundalike.graph.parts import PartPlan

RECIPES = [
    "mfcc",
    "low_level",
    "delta(mfcc)",
    "stack(flux, cqt(bins=24), zero_crossings)",
    "spectrum(size=64, hop=700)",
    "statistics(delta(mel), seconds=2)",
    "statistics(mel, seconds=3, hop=0.7)",
    "dynamic_range(seconds=1.5)",
    "atoms(rank=3, keep=2, iterations=2, seconds=2)",
    "stack(mel, pcen)",
    "statistics(mel)",
]


def in_parts(nodes, samples, rate, bounds):
    found = []
    for start, end in pairwise([0, *bounds, None]):
        part = PartPlan(nodes, rate, start, end)
        blocks = np.array_split(samples[part.first_sample :], 7)
        found += part.run(blocks)
    return [np.concatenate(rows) for rows in zip(*found, strict=True)]


@pytest.mark.parametrize(("recipe", "rate"), [*product(RECIPES, [22050, 48000]), ("audio", 8000), ("audio", 44101)])
def test_parts_join_to_the_whole(recipe, rate):
    node, samples = F.FEATURES.parse(recipe), noise(20.01, rate=rate)
    whole = streamed(node, samples, rate=rate)
    (joined,) = in_parts([node], samples, rate, [7, 13, 20, 40])
    assert joined.shape == whole.shape
    np.testing.assert_allclose(joined, whole, rtol=2e-3, atol=2e-4 * np.abs(whole).max())


def test_tables_on_different_clocks_share_a_part():
    nodes, samples = [F.mel(), F.statistics(F.mel(), seconds=3), F.envelope(F.audio(rate=8000))], noise(12)
    for node, joined in zip(nodes, in_parts(nodes, samples, 22050, [5, 10]), strict=True):
        np.testing.assert_allclose(joined, streamed(node, samples), rtol=1e-3, atol=1e-5)


def test_a_part_needs_only_the_audio_near_it_unless_a_step_has_memory():
    assert 0 < 600 - PartPlan([F.delta(F.mfcc())], 44100, 600).first_sample / 44100 < 0.3
    assert PartPlan([F.pcen()], 44100, 600).first_sample == 0
