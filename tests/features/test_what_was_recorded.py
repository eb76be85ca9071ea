"""Levels and indices measure what a recording holds, whatever its rate, channels, length and gaps."""

import csv
import warnings
from functools import cache

import numpy as np
import pytest
import soxr
from encoders import wav_bytes
from measuring import mixture, values
from sounds import RATE, noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike import learn
from soundalike.graph.parts import PartPlan
from soundalike.graph.run import run_whole
from soundalike.io.audio import Clip, Decoder, read
from soundalike.io.blocks import Blocks, Origin, Sound

RATES = [8000, 11025, 16000, 22050, 32000, 44100, 48000, 96000, 192000, 384000]
LEVELS = [
    "leq",
    "leq(weighting=Z)",
    "exceedance",
    "sound_level",
    "sound_level(response=None)",
    "third_octaves(low=400)",
]


@cache
def scene(rate):
    """One sound, as a recorder at `rate` hears it."""
    return soxr.resample(mixture(3, 48000), 48000, rate, "VHQ")


def with_notices(samples, recipe, rate):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return values(samples, recipe, rate), [str(each.message) for each in caught]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(
    ("recipe", "least_rate", "tolerance"),
    [
        ("soundscape(seconds=None)", 22050, {"rtol": 0.01}),
        ("stack(aci(high=3500), adi(high=3000), ndsi(biophony=[2000, 3500]))", 8000, {"rtol": 0.001}),
        ("bioacoustic_index(high=3500)", 8000, {"rtol": 0.001}),
        ("stack(leq, leq(weighting=C), exceedance)", 8000, {"atol": 0.1}),
        ("third_octaves(high=3150)", 8000, {"atol": 0.2}),
        ("leq(thirds=True)", 44100, {"atol": 0.05}),
    ],
)
def test_a_sound_measures_the_same_at_every_rate_or_the_lack_is_named(recipe, least_rate, tolerance, rate):
    found, notices = with_notices(scene(rate), recipe, rate)
    assert len(notices) == (rate < least_rate)
    assert np.isfinite(found).all()
    if rate >= least_rate:
        np.testing.assert_allclose(found[-3:], values(scene(48000), recipe, 48000)[-3:], **tolerance)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("analysis_rate", [16000, 22050])
def test_the_resampler_shapes_no_index_of_white_noise(rate, analysis_rate):
    spectrum = F.spectrum(F.audio(rate=analysis_rate))
    (found,), _ = with_notices(noise(4, rate=rate), F.stack(F.bioacoustic_index(spectrum), F.aci(spectrum)), rate)
    assert 1 < found[0] < 30
    assert found[1] == pytest.approx(297, rel=0.02)


def test_a_band_that_a_recording_lacks_gives_no_measurement():
    with pytest.warns(UserWarning, match="too little above 2000 Hz for ndsi"):
        assert np.isnan(values(noise(1, rate=4000), "ndsi", 4000)).all()
    node = F.leq(thirds=True, weighting="Z")
    with pytest.warns(UserWarning, match="nothing above 8000 Hz"):
        (levels,) = values(noise(1, rate=16000), node, 16000)
    np.testing.assert_array_equal(levels == -200, node.frequencies > 7000)


def channels_of(kind, seconds=8):
    left = noise(seconds)
    other = noise(seconds, seed=1)
    is_late = np.arange(len(left)) > 0.63 * len(left)
    others = {
        "unrelated": [other],
        "opposed": [-left],
        "dead": [0 * other],
        "hissing": [1e-3 * other],
        "late": [other * is_late],
        "early": [other * ~is_late],
        "four": [other, 0 * other, -left],
    }
    return np.array([left, *others[kind]])


@pytest.mark.parametrize("kind", ["unrelated", "opposed", "dead", "hissing", "late", "early", "four"])
@pytest.mark.filterwarnings("ignore:.*holds nothing above")
def test_channels_of_equal_level_give_that_level(kind):
    channels = channels_of(kind)
    for recipe in LEVELS:
        errors = values(channels, recipe) - values(channels[0], recipe)
        assert np.abs(errors.mean(axis=0)).max() < 0.3
    np.testing.assert_allclose(values(channels, "leq(weighting=Z, seconds=1)"), -20.2, atol=0.2)


def test_unequal_channels_give_the_mean_of_their_energies():
    channels = [tone(1000, amplitude=1), tone(1000, amplitude=0.1)]
    for node in (F.leq(), F.leq(F.preemphasis(F.audio(rate=44100), coefficient=0))):
        assert values(channels, node)[0] == pytest.approx(10 * np.log10(1.01 / 4), abs=0.02)


def test_every_way_in_gives_the_same_levels(tmp_path, cli):
    channels = channels_of("late", 20)
    path = tmp_path / "late.wav"
    path.write_bytes(wav_bytes(channels, RATE))
    node = F.leq(seconds=2)
    expected = values(channels, node)
    cli.ok("features", path, "-f", "leq(seconds=2)", "-o", tmp_path / "out.csv", "-j", 1)
    exported = [[float(row["LAeq_dBFS"])] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())]
    parts = []
    for start, end in [(0, 7), (7, None)]:
        part = PartPlan([node], RATE, start, end)
        with Decoder(path) as decoder:
            parts += [rows for (rows,) in part.run(decoder.blocks(part.first_sample / RATE))]
    for found in (
        sa.extract(path, node).values,
        np.concatenate([each.values for each in sa.stream(path, node)]),
        learn.Extractor(node, frames=True, jobs=1).transform([path])[0],
        exported,
        np.concatenate(parts),
    ):
        np.testing.assert_allclose(found, expected, atol=0.01)
    assert sa.extract(Clip(path, 0, 10, channel=2), "leq").values == -200


def test_the_mix_is_the_mean_once_a_late_channel_has_started(tmp_path):
    channels = channels_of("late", 25)
    (tmp_path / "a.wav").write_bytes(wav_bytes(channels, RATE))
    mixed, _ = read(Clip(tmp_path / "a.wav"))
    np.testing.assert_allclose(mixed[: 14 * RATE], channels[0, : 14 * RATE], atol=1e-4)
    np.testing.assert_allclose(mixed[18 * RATE :], channels[:, 18 * RATE :].mean(axis=0), atol=1e-4)
    np.testing.assert_array_equal(read(Clip(tmp_path / "a.wav", 20))[0], mixed[20 * RATE :])


def test_a_dead_channels_hiss_does_not_halve_a_quiet_passage():
    left = np.append(noise(15), 1e-3 * noise(15))
    right = 1e-3 * noise(30, seed=1)
    np.testing.assert_allclose(values([left, right], "audio")[:, 0], left + right, atol=1e-7)


POOLED = [
    name
    for name, definition in F.FEATURES.items()
    if definition.function.__module__.startswith("soundalike.")
    and name not in ("embedding", "learned")
    and "seconds" in definition.options
    and definition(seconds=2).clock.period == 2
]


@pytest.mark.parametrize("name", POOLED)
def test_a_remainder_gives_no_row(name):
    node = F.FEATURES[name](seconds=2)
    for seconds, starts in [(2.1, [0]), (3.5, [0]), (3.98, [0, 2]), (1.5, [0])]:
        assert np.unique(sa.extract(noise(seconds), node, rate=RATE).times).tolist() == starts


def test_a_clip_far_shorter_than_its_stretch_is_named():
    with pytest.warns(UserWarning, match="less than half as long"):
        assert len(values(noise(0.1), "leq(seconds=60)")) == 1


@pytest.mark.parametrize("recipe", ["leq", "exceedance(response=slow)", "statistics(envelope)", "aci", "entropy"])
def test_gaps_are_not_averaged_in(recipe):
    sound = noise(6)
    samples = np.concatenate([sound[: 3 * RATE], np.zeros(20 * RATE, np.float32), sound[3 * RATE :]])
    blocks = Blocks(iter([Sound(samples, samples[None])]), Origin(RATE, gaps=np.array([[3.0, 23.0]])))
    (found,) = run_whole([F.FEATURES.parse(recipe)], blocks, RATE)
    np.testing.assert_allclose(found, values(sound, recipe), rtol=0.01, atol=0.005)


def test_a_triggered_recording_gives_true_times_and_no_rows_for_its_gap(data):
    clip = Clip(data / "recorders" / "20230510_050000T.WAV", 2900)
    with Decoder.of(clip) as decoder:
        gap_end = decoder.gaps[-1, 1] - clip.start
    frames = sa.extract(clip, "envelope")
    assert frames.times[0] == pytest.approx(gap_end, abs=0.03)
    assert frames.times[np.argmax(frames.values > frames.values.max() / 2)] == pytest.approx(102, abs=0.05)
    np.testing.assert_array_equal(np.concatenate([each.times for each in sa.stream(clip, "envelope")]), frames.times)
    seconds = sa.extract(clip, "leq(seconds=1)")
    assert seconds.times[0] == pytest.approx(gap_end, abs=1)
    assert seconds.values.min() > -120
    with pytest.warns(UserWarning, match="has gaps, so some rows cover only"):
        assert sa.extract(clip, "leq(seconds=60)").times.tolist() == [60]
    recorded = Clip(clip.path, clip.start + gap_end)
    assert sa.extract(clip, "leq").values == pytest.approx(sa.extract(recorded, "leq").values, abs=0.1)


def test_only_true_units_are_claimed():
    assert F.loudness().unit == F.sharpness().unit == F.cepstrum(F.pcen()).unit == ""
    quiet, loud = (values(gain * noise(), "loudness").mean() for gain in (1, 10**0.5))
    assert loud / quiet == pytest.approx(1.7, abs=0.01)
