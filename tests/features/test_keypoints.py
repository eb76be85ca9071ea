import subprocess
import sys
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from calls import planted, sweep, trill, whistle
from scipy.ndimage import grey_opening, maximum_filter1d
from sounds import noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.dsp.keypoints import foreground, network, patches, peaks
from soundalike.features.salient_points import KEYPOINT, PER_TILE, audio_needed, boxes, find_keypoints

RATE = 22050


def strongest(keypoints):
    return keypoints[np.argmax(keypoints["strength"])]


@pytest.mark.parametrize(
    ("rate", "hz", "seconds", "expansion"),
    [(8000, 400, 0.08, 1), (44100, 5000, 0.05, 1), (48000, 19000, 0.05, 1), (500_000, 118_000, 0.005, 8)],
)
def test_a_pip_gives_a_keypoint_at_its_time_and_frequency(rate, hz, seconds, expansion):
    samples = planted(40 * seconds, rate, {20 * seconds: sweep(hz, hz, seconds, rate)})
    pip = strongest(find_keypoints([samples], rate))
    assert pip["time"] == pytest.approx(20.5 * seconds, abs=seconds / 3)
    assert pip["frequency"] == pytest.approx(hz, rel=0.03, abs=30)
    assert pip["expansion"] == expansion
    ((start, end, low, high),) = boxes(pip[None])
    assert (start, end) == pytest.approx((20 * seconds, 21 * seconds), abs=0.6 * seconds)
    assert low < hz < high


def test_speeding_up_reaches_a_whale():
    samples = planted(120, 2000, {60: sweep(20, 20, 2, 2000)})
    pulse = strongest(find_keypoints([samples], 2000, expansions=[1 / 32]))
    assert (pulse["time"], pulse["frequency"]) == pytest.approx((61, 20), abs=1)


def test_one_recording_holds_both_a_bird_and_a_bat():
    rate = 250_000
    found = find_keypoints([planted(2, rate, {0.5: whistle(rate), 1.5: whistle(rate, 16)})], rate)
    strong = found[found["strength"] > 12]
    assert {(each["expansion"], each["time"] > 1) for each in strong} == {(1, False), (8, True)}


def test_a_steady_tone_has_a_keypoint_each_second():
    found = find_keypoints([noise(6, amplitude=0.01) + tone(7000, 6, 0.02)], RATE)
    steady = found[np.abs(found["frequency"] - 7000) < 150]
    assert steady["time"].astype(int).tolist() == list(range(6))


def test_noise_has_few_keypoints_and_silence_none():
    assert len(find_keypoints([noise(10)], RATE)) < 10
    assert len(find_keypoints([np.zeros(RATE, np.float32)], RATE)) == 0
    assert find_keypoints([], RATE).dtype == KEYPOINT


def test_a_gap_of_digital_silence_does_not_make_noise_salient():
    samples = noise(10)
    samples[: 6 * RATE] = 0
    assert (find_keypoints([samples], RATE)["strength"] < 10).all()


def test_the_gain_does_not_matter():
    samples = planted(3, RATE, {1: whistle(RATE)})
    loud = find_keypoints([samples], RATE)
    quiet = find_keypoints([samples / 1000], RATE)
    np.testing.assert_array_equal(loud["time"], quiet["time"])
    np.testing.assert_allclose(loud["descriptor"], quiet["descriptor"], atol=1)


@pytest.mark.parametrize(("rate", "seconds", "expansion"), [(RATE, 31.3, 1), (44100, 20.4, 1), (192_000, 4, 8)])
def test_parts_give_exactly_the_keypoints_of_the_whole(rate, seconds, expansion):
    random = np.random.default_rng(rate)
    call = whistle(rate, expansion)
    samples = planted(seconds, rate, dict.fromkeys(np.arange(0.2, seconds - 1, 0.81 / expansion), call))
    whole = find_keypoints([samples], rate)
    edges = [0, *sorted([10 / expansion, 20 / expansion, *random.uniform(0, seconds, 2)]), seconds]
    parts = []
    for start, end in pairwise(edges):
        first, last = (round(each * rate) for each in audio_needed(start, end, rate))
        blocks = np.split(samples[first:last], np.sort(random.integers(0, last - first, 5)))
        parts.append(find_keypoints(blocks, rate, offset=first / rate, start=start, end=end))
    assert len(whole) > 20
    assert np.concatenate(parts).tobytes() == whole.tobytes()


def test_a_din_stays_within_two_megabytes_an_hour():
    din = planted(20, RATE, dict.fromkeys(np.arange(0, 19.5, 0.5), trill(RATE)))
    din += planted(20, RATE, dict.fromkeys(np.arange(0, 19.5, 0.3), whistle(RATE, 2.5)))
    found = find_keypoints([din], RATE)
    assert len(found) == 2 * PER_TILE
    assert found.nbytes * 180 <= 2e6


def test_memory_does_not_grow_with_the_recording():
    def peak(seconds):
        tracemalloc.start()
        find_keypoints((noise(1, seed, rate=8000) for seed in range(seconds)), 8000)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    short = peak(25)
    assert peak(100) < short + 1e6


def test_the_features_hold_the_same_keypoints():
    samples = planted(13, 48000, {1: whistle(48000), 11: trill(48000)})
    found = find_keypoints([samples], 48000)
    places = sa.extract(samples, F.keypoints(), rate=48000)
    descriptors = sa.extract(samples, "keypoint_descriptors", rate=48000).values
    is_used = places.values[:, 2] > 0
    np.testing.assert_allclose((places.times + places.values[:, 0])[is_used], found["time"], atol=1e-5)
    np.testing.assert_allclose(descriptors[is_used] * network.SCALE, found["descriptor"], atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(descriptors[is_used], axis=1), 1, atol=0.06)
    assert not descriptors[~is_used].any()


def test_an_expansion_must_be_a_power_of_two():
    with pytest.raises(sa.SoundalikeError, match="power of two"):
        find_keypoints([noise()], RATE, expansions=[10])


def test_the_network_is_pytorchs():
    torch = pytest.importorskip("torch")
    weights = network.shipped_weights()
    channels = np.random.default_rng(0).random((20, patches.TIME_CELLS, patches.BAND_CELLS, 3), np.float32)
    maps = torch.from_numpy(channels).permute(0, 3, 1, 2)
    for layer in range(network.LAYERS):
        kernel = torch.from_numpy(weights[f"kernel{layer}"]).permute(3, 2, 0, 1)
        maps = torch.conv2d(maps, kernel, torch.from_numpy(weights[f"bias{layer}"]), stride=2, padding=1).relu()
    expected = maps.permute(0, 2, 3, 1).flatten(1).numpy() @ weights["projection"] + weights["offset"]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(network.describe(channels, weights), expected, atol=1e-4)


def test_the_weights_are_small_and_need_no_heavy_library():
    assert network.WEIGHTS.stat().st_size < 2e6
    code = (
        "import sys, numpy; from soundalike.features.salient_points import find_keypoints;"
        "assert len(find_keypoints([numpy.eye(1, 20000, 9000, dtype='f4')[0]], 8000));"
        "assert not {'torch', 'scipy', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_running_maximum_and_the_opening_are_scipys():
    values = np.random.default_rng(0).random(foreground.BANDS)
    for reach in (1, 3, 8, 12):
        np.testing.assert_array_equal(peaks._running_maximum(values, reach), maximum_filter1d(values, 2 * reach + 1))
    inner = slice(foreground.WIDEST_RIDGE, -foreground.WIDEST_RIDGE)
    np.testing.assert_array_equal(foreground._opened(values)[inner], grey_opening(values, 49)[inner])


def test_a_patch_holds_the_mean_of_each_cell():
    ramp = np.tile(np.arange(400, dtype=np.float32)[:, None], foreground.BANDS)
    (patch,) = patches.power_patches(ramp, np.array([200]), np.array([70]))
    np.testing.assert_allclose(patch[23:25], [[199] * 32, [200] * 32], rtol=1e-5)
    np.testing.assert_allclose(patch + patch[::-1], 399, rtol=1e-5)
