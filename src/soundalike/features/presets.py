"""Features joined side by side, and the usual sets of them."""

from soundalike.features.bands import decibels, mel
from soundalike.features.cepstral import mfcc
from soundalike.features.representations import spectrum
from soundalike.features.spectral import flatness, rolloff, spectral_moments
from soundalike.features.temporal import envelope, zero_crossings
from soundalike.graph import Node, feature


@feature
def stack(*frames: Node) -> Node:
    """The columns of several features side by side (Serizel et al. 2017, 3.2).

    The features must share a clock. Steps that they have in common run once, and a column name that
    repeats is numbered, as in `mel_0.2`.
    """
    return frames[0].stack(*frames[1:])


@feature
def low_level(audio: Node, *, size: int = 1024, hop: int = 512) -> Node:
    """The usual low-level set, in 19 columns from one spectrum (Serizel et al. 2017, 3.2).

    13 of `mfcc`, the centroid and width of `spectral_moments`, `rolloff`, `flatness`, `envelope` and
    `zero_crossings`, each over `size` samples, every `hop`.
    """
    magnitudes = spectrum(audio, size=size, hop=hop)
    shape = spectral_moments(magnitudes, count=2), rolloff(magnitudes), flatness(magnitudes)
    waveform = envelope(audio, size=size, hop=hop), zero_crossings(audio, size=size, hop=hop)
    return stack(mfcc(magnitudes), *shape, *waveform)


@feature
def log_mel(spectrum: Node, *, bands: int = 64, low: float = 0.0, high: float | None = None) -> Node:
    """Mel bands in decibels, the usual input of a network (Serizel et al. 2017, 3.2).

    `decibels(mel(...))` with `bands` bands from `low` to `high` Hz (by default the Nyquist frequency).
    """
    return decibels(mel(spectrum, bands=bands, low=low, high=high))
