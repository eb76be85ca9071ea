import numpy as np
import pytest
from feature_rows import apply
from sounds import RATE, noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.dsp import images

IMAGE = np.random.default_rng(0).standard_normal((96, 32)).cumsum(axis=0).astype(np.float32)


@pytest.mark.parametrize(("orientations", "cell"), [(8, (8, 8)), (9, (4, 16)), (1, (96, 32))])
def test_hog_is_the_time_mean_of_scikit_images_cells(orientations, cell):
    peer = pytest.importorskip("skimage.feature").hog
    cells = peer(IMAGE.T.astype(float), orientations, cell[::-1], (1, 1), block_norm="L2", feature_vector=False)
    ours = apply(F.hog, IMAGE, orientations=orientations, cell=cell)
    np.testing.assert_allclose(ours[0], cells.mean(axis=1).ravel(), atol=1e-5)


def test_signed_weighted_gradients_in_ragged_cells_match_the_formula():
    image, weights = np.rint(IMAGE[:21, :11]), np.linspace(0, 1, 21)
    expected = np.zeros((3, 3, 14))
    for t, f in np.ndindex(image.shape):
        dt = image[t + 1, f] - image[t - 1, f] if 0 < t < 20 else 0
        df = image[t, f + 1] - image[t, f - 1] if 0 < f < 10 else 0
        angle = np.degrees(np.arctan2(float(df) + 0, float(dt))) % 360
        expected[t // 8, f // 4, int(angle * 7 / 180)] += np.hypot(dt, df) * weights[t]
    ours = images.gradient_histograms(image, (8, 4), 7, signed=True, weights=weights)
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


def test_hog_tells_a_tone_from_clicks():
    def angles(samples):
        return sa.extract(samples, F.hog(orientations=3, normalise=False), rate=RATE).values.reshape(-1, 3).sum(axis=0)

    assert angles(tone(1000, 5)).argmax() == 1
    assert angles((np.arange(5 * RATE) % 4000 == 0).astype(float)).argmin() == 1


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize("radius", [1, 2, 3])
def test_patterns_on_a_circle_are_scikit_images(radius):
    peer = pytest.importorskip("skimage.feature").local_binary_pattern
    inner = np.s_[radius:-radius, radius:-radius]
    codes = images.binary_patterns(IMAGE, radius, "circle")[inner]
    np.testing.assert_array_equal(codes, peer(IMAGE.T[::-1], 8, radius)[::-1].T[inner])
    for patterns, method, classes in (("invariant", "uniform", 10), ("uniform", "nri_uniform", 59)):
        counts = np.bincount(peer(IMAGE.T, 8, radius, method)[inner].astype(int).ravel(), minlength=classes)
        np.testing.assert_array_equal(np.sort(images.pattern_histograms(codes, 99, patterns)[0]), np.sort(counts))


def test_lbp_on_a_square_matches_the_formula():
    image = IMAGE[:20, :7]
    padded, expected = np.pad(image, 2, mode="edge"), np.zeros((2, 256))
    for t, f in np.ndindex(image.shape):
        steps = [(round(np.cos(p * np.pi / 4)), round(np.sin(p * np.pi / 4))) for p in range(8)]
        code = sum(2**p for p, (i, j) in enumerate(steps) if padded[t + 2 + 2 * i, f + 2 + 2 * j] > image[t, f] + 0.5)
        expected[f // 4, code] += 1 / (20 * (4, 3)[f // 4])
    ours = apply(F.lbp, image, patterns="all", radius=2, threshold=0.5, bands=4)
    np.testing.assert_allclose(ours[0], expected.ravel(), atol=1e-7)


@pytest.mark.parametrize("limits", [None, (-3, 4)])
def test_spd_is_a_histogram_of_each_band(limits):
    span = limits or (float(IMAGE.min()), float(IMAGE.max()))
    expected = [np.histogram(np.clip(band, *span), 7, span)[0] / len(IMAGE) for band in IMAGE.T.astype(float)]
    np.testing.assert_allclose(apply(F.spd, IMAGE, bins=7, limits=limits)[0], np.ravel(expected), atol=1e-7)


@pytest.mark.parametrize("feature", [F.hog, F.lbp, F.spd])
def test_gain_does_not_matter_and_energies_count_as_their_levels(feature):
    quiet = sa.extract(noise(3), feature(), rate=RATE).values
    np.testing.assert_allclose(sa.extract(4 * noise(3), feature(F.mel(bands=64)), rate=RATE), quiet, atol=0.01)
