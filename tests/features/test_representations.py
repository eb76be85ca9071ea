import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measuring import frames_of, mixture, values
from scipy import signal
from scipy.fft import next_fast_len
from sounds import noise, streamed

import soundalike as sa
from soundalike import features as F
from soundalike.dsp.fourier import fast_size
from soundalike.dsp.stft import istft, stft
from soundalike.features.framing import in_tiles, smoothed

SLOW = F.audio(rate=100)


@pytest.mark.parametrize("window", ["hann", "hamming", "blackman", "blackmanharris", "rectangular"])
def test_spectrum_is_the_windowed_dft(window):
    samples = mixture(0.1)
    waves = np.exp(-2j * np.pi * np.outer(np.arange(200), np.arange(101)) / 200)
    expected = (frames_of(samples, 200, 77) * signal.get_window(window.replace("rectangular", "boxcar"), 200)) @ waves
    np.testing.assert_allclose(values(samples, F.spectrum(size=200, hop=77, window=window)), abs(expected), atol=1e-5)
    np.testing.assert_allclose(stft(samples, size=200, hop=77, window=window), expected, atol=1e-5)


@given(st.integers(1, 900), st.integers(8, 65), st.integers(4, 8), st.sampled_from(["hann", "hamming", "blackman"]))
def test_the_inverse_stft_gives_the_samples_back(length, size, overlap, window):
    samples, options = noise()[:length], {"size": size, "hop": max(1, size // overlap), "window": window}
    np.testing.assert_allclose(istft(stft(samples, **options), length=length, **options), samples, atol=1e-5)


def test_the_inverse_of_edited_spectra_is_librosas():
    librosa = pytest.importorskip("librosa")
    edited = stft(mixture()) * np.random.default_rng(0).random((44, 513), dtype=np.float32)
    np.testing.assert_allclose(istft(edited), librosa.istft(edited.T, hop_length=512), atol=1e-5)


def test_preemphasis_is_a_first_order_filter_whose_result_is_audio():
    samples = mixture()
    expected = signal.lfilter([1, -0.9], 1, samples)
    np.testing.assert_allclose(values(samples, F.preemphasis(coefficient=0.9))[:, 0], expected, atol=1e-6)
    found = values(samples, "spectrum(preemphasis(coefficient=0.9))")
    np.testing.assert_allclose(found, values(expected, "spectrum"), atol=1e-4)


def test_stack_joins_columns_and_reads_from_text():
    node = F.stack(F.mfcc(), F.rolloff())
    assert node == F.FEATURES.parse("stack(mfcc, rolloff())")
    assert node.columns[-2:] == ("mfcc_12", "rolloff")
    np.testing.assert_array_equal(
        values(noise(), node), np.hstack([values(noise(), "mfcc"), values(noise(), "rolloff")])
    )


@pytest.mark.parametrize("length", [1, 511, 512, 513, 5000])
def test_all_frame_features_stack_without_losing_a_row(length):
    mine = """spectrum mel bark erb linear_bands log_bands band_ratios gammatone cqt pyramid wavelets scattering denoise
        pcen cmvn envelope zero_crossings waveform_moments autocorrelation energy lpc spectral_envelope spectral_moments
        flatness slope rolloff flux irregularity mfcc lpcc gfcc cqcc loudness sharpness perceptual_spread sound_level
        third_octaves low_level log_mel"""
    assert len(values(noise()[:length], f"stack({', '.join(mine.split())})")) == 1 + length // 512


@given(st.integers(1, 200), st.integers(0, 9), st.integers(2, 12), st.integers(1, 9), st.lists(st.integers(0, 200)))
def test_a_trimmed_last_tile_holds_just_the_rows_that_are_left(length, margin, hop, tile, cuts):
    samples = noise()[:length]

    def sums(rows, count):
        assert len(rows) == 2 * margin + 1 + (count - 1) * hop
        counts.append(count)
        return np.array([rows[i * hop :][: 2 * margin + 1].sum() for i in range(count)])

    counts = []
    found = streamed(in_tiles(SLOW, sums, margin=margin, hop=hop, tile=tile), samples, cuts, 100)
    np.testing.assert_allclose(found[:, 0], frames_of(samples, 2 * margin + 1, hop).sum(axis=1), atol=1e-6)
    assert sum(counts) == len(found)


@given(st.integers(1, 200), st.floats(0.01, 1), st.lists(st.integers(0, 200)))
def test_smoothing_is_a_one_pole_filter_that_starts_settled(length, weight, cuts):
    samples = noise()[:length]
    start = samples[: round(1 / weight)].mean()
    expected = signal.lfilter([weight], [1, weight - 1], samples, zi=[(1 - weight) * start])[0]
    np.testing.assert_allclose(streamed(smoothed(SLOW, weight), samples, cuts, 100)[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stack(mfcc(), mfcc(spectrum(hop=256)))", "share a clock"),
        ("cqt(bins=108)", "Nyquist"),
        ("cqt(low=0.001)", "too low"),
        ("bark(high=12000)", "Nyquist"),
        ("energy(low=12000)", "Nyquist"),
        ("gammatone(high=12000)", "Nyquist"),
        ("ndsi(spectrum(audio(rate=16000)))", "Nyquist"),
        ("third_octaves(high=20000)", "Nyquist"),
        ("envelope(mel())", "must hold audio"),
        ("pcen(mfcc())", "needs energies or magnitudes"),
        ("rolloff(envelope())", "frequency axis"),
        ("scattering(statistics())", "sequence in time"),
        ("scattering(orders=[])", "orders"),
        ("wavelets(wavelet='harr')", "did you mean 'haar'"),
        ("pyramid(hop=441)", "multiples of 256"),
        ("sound_level(weighting='B')", "unknown weighting"),
        ("leq(seconds=-1)", "seconds"),
    ],
)
def test_impossible_recipes_fail_before_any_audio_is_read(text, message):
    with pytest.raises(sa.SoundalikeError, match=message):
        F.FEATURES.parse(text)


def test_only_a_first_run_compiles_and_it_says_so(tmp_path):
    (tmp_path / "loops.py").write_text(
        "from soundalike.dsp.compiled import compiled\n"
        "@compiled\ndef inner(x): return x + 1\n"
        "@compiled\ndef outer(x): return 2 * inner(x)\n"
        "import sys; assert 'numba' not in sys.modules\n"
    )
    command = [sys.executable, "-c", "import loops; print(loops.outer(3))"]
    first, second = (subprocess.run(command, cwd=tmp_path, capture_output=True, text=True) for _ in range(2))
    assert first.stdout == second.stdout == "8\n"
    assert first.stderr == "compiling outer; later runs will not need to\n"
    assert second.stderr == ""


@pytest.mark.parametrize("rate", [8000, 44100, 48000, 384000])
def test_one_sample_at_any_rate_gives_a_row(rate):
    assert values(np.ones(1), "low_level", rate).shape == (1, 19)


def test_the_features_that_search_uses_load_no_slow_library():
    script = (
        "import sys, numpy, soundalike as sa\n"
        "sa.extract(numpy.ones(999), 'stack(low_level, log_mel, pcen, cqt)', rate=16000)\n"
        "print({'numba', 'scipy.signal'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_fast_sizes_are_scipys():
    sizes = [*range(1, 700), 2**20 + 1, 3**13 - 1, 5**9]
    assert [fast_size(size) for size in sizes] == [next_fast_len(size, real=True) for size in sizes]
