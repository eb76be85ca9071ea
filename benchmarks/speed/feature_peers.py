"""For each feature, the ways in which other libraries do the same work on 22.05 kHz samples.

Plans and filterbanks are made once, outside the timing, wherever a library allows it. Where a library has a
feature's formula but not its framing, it gets frames from the fastest STFT at hand, audioFlux's.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE, SIZE, HOP = 22050, 1024, 512
HZ = np.fft.rfftfreq(SIZE, 1 / RATE).astype(np.float32)
FRAMES = {"n_fft": SIZE, "hop_length": HOP}


class Lazy:
    """A library that is imported on first use, so that a missing one costs only its own rows."""

    def __init__(self, name):
        self.name = name

    def __getattr__(self, attribute):
        return getattr(import_module(self.name), attribute)


af, librosa, essentia, pywt = map(Lazy, ["audioflux", "librosa", "essentia.standard", "pywt"])
fft, signal, stats = map(Lazy, ["scipy.fft", "scipy.signal", "scipy.stats"])
torch, skimage = Lazy("torch"), Lazy("skimage.feature")
maad_sound, maad = Lazy("maad.sound"), Lazy("maad.features")


@cache
def planned(make, *arguments, **options):
    return make(*arguments, **options)


def frames(x):
    return sliding_window_view(x, SIZE)[::HOP]


def af_plan(name, bands):
    return planned(getattr(af, name), num=bands, samplate=RATE, radix2_exp=10, slide_length=HOP)


def af_bands(name, bands):
    return lambda x: af_plan(name, bands).spectrogram(x)


af_mel = af_bands("MelSpectrogram", 40)


def af_mfcc(x):
    return af_plan("MelSpectrogram", 40).mfcc(af_mel(x), 13)


def af_spectrum(x):
    magnitudes = af.type.SpectralDataType.MAG
    plan = planned(af.spectrogram.Spectrogram, samplate=RATE, radix2_exp=10, slide_length=HOP, data_type=magnitudes)
    return plan.spectrogram(x)


def af_shape(*names):
    def measure(x):
        magnitudes = af_spectrum(x)
        spectral = af.Spectral(len(HZ), HZ)  # it remembers sums, so one kept from the last run would skip work
        spectral.set_time_length(magnitudes.shape[1])
        return magnitudes, [getattr(spectral, name)(magnitudes) for name in names]

    return measure


def af_temporal(x):
    return planned(af.Temporal, SIZE, HOP).temporal(x, has_rms=True, has_zcr=True)


def af_low_level(x):
    magnitudes, shape = af_shape("centroid", "spread", "rolloff", "flatness")(x)
    bands = planned(librosa.filters.mel, sr=RATE, n_fft=SIZE, n_mels=40) @ magnitudes**2
    return cepstrum(bands), shape, af_temporal(x)


def af_cqt(x):
    return np.abs(planned(af.CQT, 84, RATE, slide_length=HOP).cqt(x))


def levels(energies):
    return 10 * np.log10(np.maximum(energies, 1e-10))


def af_log_mel(x):
    return levels(af_bands("MelSpectrogram", 64)(x))


def torch_stft(x):
    window = planned(torch.hann_window, SIZE)
    return torch.stft(torch.from_numpy(x), SIZE, HOP, window=window, pad_mode="constant", return_complex=True)


def torch_bands(bands):
    """Any filterbank costs the same, as one dense product."""

    def energies(x):
        spectra = torch_stft(x)
        return (planned(torch.rand, bands, len(HZ)) @ (spectra.real.square() + spectra.imag.square())).numpy()

    return energies


def smile_mfcc(x):
    smile = planned(import_module("opensmile").Smile, str(Path(__file__).with_name("mfcc.conf")), "cepstra")
    return smile(x, RATE)


def essentia_mfcc(x):
    import_module("essentia").log.infoActive = False
    taper, spectrum = planned(essentia.Windowing), planned(essentia.Spectrum, size=SIZE)
    cepstra = planned(essentia.MFCC, inputSize=len(HZ), sampleRate=RATE)
    return [cepstra(spectrum(taper(frame))) for frame in frames(x)]


def hog(image):
    return skimage.hog(image, 8, (8, 8), (1, 1), block_norm="L2", feature_vector=False).mean(axis=1)


def lbp(image):
    codes = skimage.local_binary_pattern(image, 8, 1, "nri_uniform").astype(int)
    return [np.bincount(zone.ravel(), minlength=59) / zone.size for zone in np.split(codes, 4)]


def rosa_spectrum(x):
    return np.abs(librosa.stft(x, **FRAMES))


def rosa_mel(x, bands=40):
    return librosa.feature.melspectrogram(y=x, sr=RATE, n_mels=bands, **FRAMES)


def rosa_low_level(x):
    magnitudes, of = rosa_spectrum(x), librosa.feature
    bands = librosa.power_to_db(of.melspectrogram(S=magnitudes**2, sr=RATE, n_mels=40))
    centroid = of.spectral_centroid(S=magnitudes, sr=RATE)
    return [
        of.mfcc(S=bands, n_mfcc=13),
        of.spectral_bandwidth(S=magnitudes, sr=RATE, centroid=centroid),
        of.spectral_rolloff(S=magnitudes, sr=RATE),
        of.spectral_flatness(S=magnitudes),
        of.rms(y=x, frame_length=SIZE, hop_length=HOP),
        of.zero_crossing_rate(x, frame_length=SIZE, hop_length=HOP),
    ]


def essentia_frames(name, **options):
    def each(x):
        algorithm = planned(getattr(essentia, name), **options)
        return [algorithm(frame) for frame in frames(x)]

    return each


def gammatonegram(x):
    return import_module("gammatone.gtgram").gtgram(x, RATE, SIZE / RATE, HOP / RATE, 64, 50)


def kymatio(x):
    frontend = import_module("kymatio.scattering1d.frontend.numpy_frontend")
    return planned(frontend.ScatteringNumPy1D, 10, len(x), 8)(x)


def morlet_energies(x):
    scales = 6 / (2 * np.pi) * 2 ** (1.5 + np.arange(32) / 4)
    return [frames(np.abs(pywt.cwt(x, scale, "cmor2-0.955", method="fft")[0][0]) ** 2).mean(axis=1) for scale in scales]


def laplacian(x):
    energies, taps = [], np.array([1, 4, 6, 4, 1], np.float32) / 16
    for level in range(8):
        coarser = signal.upfirdn(taps, x, down=2)[1:-1]
        detail = x - signal.upfirdn(2 * taps, coarser, up=2)[2 : 2 + len(x)]
        energies.append(sliding_window_view(detail**2, SIZE >> level)[:: HOP >> level].mean(axis=1))
        x = coarser
    return energies


def maad_index(name, power=1, **options):
    def index(x):
        rows, _, hz, _ = maad_sound.spectrogram(x, RATE, mode="amplitude" if power == 1 else "psd")
        return getattr(maad, name)(rows, *([] if "complexity" in name or "entropy" in name else [hz]), **options)

    return index


def maad_soundscape(x):
    rows, _, hz, _ = maad_sound.spectrogram(x, RATE, mode="amplitude")
    of, power = maad, rows**2
    indices = [of.acoustic_complexity_index(rows), of.acoustic_diversity_index(rows, hz, fmax=10000)]
    indices += [of.soundscape_index(power, hz), of.bioacoustics_index(rows, hz, (2000, 8000))]
    return [*indices, of.frequency_entropy(power.mean(axis=1)), of.temporal_entropy(x)]


def doubled(x):
    return import_module("soxr").resample(x, RATE, 2 * RATE)


def a_weighted(x):
    poles = -2 * np.pi * np.array([20.6, 20.6, 107.7, 737.9, 12194, 12194])
    return signal.sosfilt(signal.zpk2sos(*signal.bilinear_zpk([0] * 4, poles, 7.39e9, 2 * RATE)), doubled(x)) ** 2


def fast(squares):
    weight = 1 / (0.125 * 2 * RATE)
    return 10 * np.log10(signal.lfilter([weight], [1, weight - 1], squares)[:: 2 * HOP] + 1e-20)


def third_octaves(x):
    x, edges = doubled(x), [(10 ** (band / 10 - 0.05), 10 ** (band / 10 + 0.05)) for band in range(14, 43)]
    bank = [planned(signal.butter, 4, band, "bandpass", fs=2 * RATE, output="sos") for band in edges]
    return [fast(signal.sosfilt(sections, x) ** 2) for sections in bank]


def cepstrum(energies):
    return fft.dct(np.log(energies + 1e-10), axis=0, norm="ortho")[:13]


def standardised(rows):
    return (rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, keepdims=True)


def spafe_lpcc(x):
    window = import_module("spafe.utils.preprocessing").SlidingWindow(SIZE / RATE, HOP / RATE, "hanning")
    return import_module("spafe.features.lpc").lpcc(x, RATE, order=13, pre_emph=False, window=window)


def sparse_nmf(x):
    options = {"init": "random", "solver": "mu", "beta_loss": "kullback-leibler", "max_iter": 10, "tol": 0}
    return import_module("sklearn.decomposition").NMF(50, alpha_W=0.001, l1_ratio=1, **options).fit(af_spectrum(x).T)


def gaussian_mixture(cepstra):
    model = import_module("sklearn.mixture").GaussianMixture(10, covariance_type="diag", reg_covar=0.01, random_state=0)
    return model.fit(cepstra.T.astype(np.float64))


def mean_and_spread(x):
    cepstra = af_plan("MelSpectrogram", 40).mfcc(af_mel(x), 20)
    return cepstra.mean(axis=1), cepstra.std(axis=1)


def bag_of_frames(x):
    plan = planned(af.MelSpectrogram, num=26, samplate=RATE, radix2_exp=11, slide_length=1024)
    return gaussian_mixture(plan.mfcc(plan.spectrogram(x), 21)[1:])


MFCC = {
    "audioFlux": af_mfcc,
    "essentia": essentia_mfcc,
    "librosa": lambda x: librosa.feature.mfcc(y=x, sr=RATE, n_mfcc=13, n_mels=40, **FRAMES),
    "openSMILE": smile_mfcc,
    "PyTorch": lambda x: cepstrum(torch_bands(40)(x)),
}

METHOD_PEERS = {
    "bof": {"scikit-learn": bag_of_frames},
    "mfcc": {"audioFlux": mean_and_spread},
    "nmf": {"scikit-learn": sparse_nmf},
}

PEERS = {
    "aci": {"scikit-maad": maad_index("acoustic_complexity_index")},
    "adi": {"scikit-maad": maad_index("acoustic_diversity_index", fmax=10000)},
    "atoms": {"scikit-learn": sparse_nmf},
    "autocorrelation": {"librosa": lambda x: librosa.autocorrelate(frames(x), max_size=13)},
    "bark": {"audioFlux": af_bands("BarkSpectrogram", 24), "PyTorch": torch_bands(24)},
    "bioacoustic_index": {"scikit-maad": maad_index("bioacoustics_index", flim=(2000, 8000))},
    "cepstrum": MFCC,
    "cmvn": {"audioFlux": lambda x: standardised(af_mfcc(x))},
    "covariance": {"NumPy": lambda x: np.cov(af_mfcc(x))},
    "cqcc": {"audioFlux": lambda x: cepstrum(af_cqt(x)), "librosa": lambda x: cepstrum(np.abs(librosa.cqt(x)))},
    "cqt": {"audioFlux": af_cqt, "librosa": lambda x: np.abs(librosa.cqt(x))},
    "decibels": {"audioFlux": lambda x: levels(af_mel(x))},
    "delta": {"librosa": lambda x: librosa.feature.delta(af_mfcc(x), mode="nearest")},
    "dynamic_range": {"audioFlux": lambda x: librosa.power_to_db(af_mel(x))},
    "energy": {"audioFlux": af_shape("energy")},
    "entropy": {"scikit-maad": lambda x: (maad_index("frequency_entropy", 2)(x), maad.temporal_entropy(x))},
    "envelope": {"audioFlux": af_temporal, "librosa": lambda x: librosa.feature.rms(y=x, frame_length=SIZE)},
    "erb": {"audioFlux": af_bands("ErbSpectrogram", 36), "PyTorch": torch_bands(36)},
    "exceedance": {"SciPy": lambda x: np.percentile(fast(a_weighted(x)), [90, 50, 10])},
    "flatness": {
        "audioFlux": af_shape("flatness"),
        "librosa": lambda x: librosa.feature.spectral_flatness(y=x, **FRAMES),
    },
    "flux": {"audioFlux": af_shape("flux")},
    "gammatone": {"gammatone": gammatonegram},
    "gfcc": {"gammatone": lambda x: cepstrum(gammatonegram(x))},
    "hog": {"scikit-image": lambda x: hog(af_log_mel(x))},
    "lbp": {"scikit-image": lambda x: lbp(af_log_mel(x))},
    "leq": {"SciPy": lambda x: 10 * np.log10(a_weighted(x).mean())},
    "linear_bands": {"PyTorch": torch_bands(16)},
    "log_bands": {"PyTorch": torch_bands(8)},
    "log_mel": {"audioFlux": af_log_mel},
    "low_level": {"audioFlux": af_low_level, "librosa": rosa_low_level},
    "loudness": {"audioFlux": lambda x: (af_bands("ErbSpectrogram", 36)(x) ** 0.23).sum(axis=0)},
    "lpc": {"essentia": essentia_frames("LPC", order=12), "librosa": lambda x: librosa.lpc(frames(x), order=12)},
    "lpcc": {"spafe": spafe_lpcc},
    "mel": {"audioFlux": af_mel, "librosa": rosa_mel, "PyTorch": torch_bands(40)},
    "mfcc": MFCC,
    "mixture": {"scikit-learn": lambda x: gaussian_mixture(af_mfcc(x))},
    "modulation": {"SciPy": lambda x: signal.welch(af_mfcc(x), nperseg=128)},
    "ndsi": {"scikit-maad": maad_index("soundscape_index", 2)},
    "pcen": {"librosa": lambda x: librosa.pcen(af_mel(x))},
    "preemphasis": {"librosa": lambda x: librosa.effects.preemphasis(x)},
    "pyramid": {"SciPy": laplacian},
    "rolloff": {"audioFlux": af_shape("rolloff"), "librosa": lambda x: librosa.feature.spectral_rolloff(y=x, **FRAMES)},
    "scattering": {"kymatio": kymatio},
    "slope": {"audioFlux": af_shape("slope")},
    "sound_level": {"SciPy": lambda x: fast(a_weighted(x))},
    "soundscape": {"scikit-maad": maad_soundscape},
    "spd": {"NumPy": lambda x: [np.histogram(band, 20, (-100, 20)) for band in af_log_mel(x)]},
    "spectral_moments": {"audioFlux": af_shape("centroid", "spread", "skewness", "kurtosis")},
    "spectrum": {"audioFlux": af_spectrum, "librosa": rosa_spectrum, "PyTorch": lambda x: torch_stft(x).abs()},
    "statistics": {"NumPy": mean_and_spread},
    "third_octaves": {"SciPy": third_octaves},
    "waveform_moments": {"essentia": lambda x: essentia_frames("CentralMoments")(np.abs(x))},
    "wavelets": {"PyWavelets": morlet_energies},
    "zero_crossings": {
        "audioFlux": af_temporal,
        "librosa": lambda x: librosa.feature.zero_crossing_rate(x, frame_length=SIZE),
    },
}
