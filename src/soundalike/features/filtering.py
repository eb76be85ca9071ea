"""Energy at the outputs of recursive filters (Serizel et al. 2017, 2.3)."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.filters import gammatone_bank
from soundalike.dsp.running_filters import RunningBank
from soundalike.dsp.scales import erb_to_hz, hz_to_erb
from soundalike.dsp.summaries import ratio
from soundalike.errors import require
from soundalike.features.bands import band_limits
from soundalike.features.framing import check_frames, numbered
from soundalike.graph import Block, Clock, Node, feature
from soundalike.graph.node import Axis


def filtered_sums(audio: Node, bank: Array, period: Fraction, offsets: Sequence[int] = (0,)) -> Node:
    """Each filter's energy, and then the number of samples, from each cut to the next.

    Cuts lie at `offsets` samples, the first of them 0, after each multiple of `period` samples, rounded up.
    The last row ends with the audio, and may have no samples.
    """
    above, below = period.limit_denominator(10**6).as_integer_ratio()

    def compute(block: Block, state: Any, last: bool) -> tuple[Array, Any]:
        running, begun, start = state or (RunningBank(bank), 0, 0)
        stop = start + len(block)
        multiples = np.arange(start * below // above, stop * below // above + 1)
        cuts = np.add.outer(-(-multiples * above // below), offsets).ravel()
        bounds = np.concatenate([[start], cuts[(start < cuts) & (cuts <= stop)], [stop]]) - start
        sums = np.column_stack([running.energies(block[:, 0], bounds[1:]), np.diff(bounds)])
        sums[0] += begun
        return sums if last else sums[:-1], (running, sums[-1], stop % above)

    columns = [*numbered("energy", len(bank)), "samples"]
    return audio.scan(compute, clock=Clock(period / len(offsets) / audio.clock.rate), columns=columns)


def per_sample(sums: Array) -> Array:
    """Mean squares from rows of `filtered_sums`, or from their totals."""
    return ratio(sums[..., :-1], sums[..., -1:])


def framed_sums(sums: Callable[[Fraction, Sequence[int]], Node], size: int, hop: int, **axis: Unpack[Axis]) -> Node:
    """Mean squares over the part of each frame that lies within the recording.

    `sums(period, offsets)` gives rows as `filtered_sums` does.
    """
    edges = -(size // 2), size - size // 2
    offsets = sorted({0, *(edge % hop for edge in edges)})
    first, stop = (edge // hop * len(offsets) + offsets.index(edge % hop) for edge in edges)  # in cuts from the centre
    reach = max(-first, stop)

    def compute(windows: Block) -> Array:
        return per_sample(windows[:, reach + first : reach + stop].sum(axis=1))

    return sums(Fraction(hop), offsets).slide(compute, size=2 * reach, step=len(offsets), **axis)


@feature
def gammatone(
    audio: Node, *, bands: int = 64, low: float = 50.0, high: float | None = None, size: int = 1024, hop: int = 512
) -> Node:
    """Energy at the outputs of fourth-order gammatone filters, a model of the cochlea (Serizel et al. 2017, eq. 5).

    Each of `bands` recursive filters has the impulse response `t ** 3 exp(-2 pi b t) cos(2 pi f t)` in Slaney's
    digital form, with `b = 1.019 ERB(f)` and a gain of 1 at f. The centres f are evenly spaced in ERBs, from `low`
    Hz to one step below `high` (by default the Nyquist frequency). A row is the mean square of `size` samples,
    every `hop`.
    """
    check_frames(size, hop, least=1)
    require(1 <= bands <= 512, "bands must be between 1 and 512")
    ends = hz_to_erb(band_limits(audio, low, high))
    centres = erb_to_hz(np.linspace(ends[0], ends[1], bands, endpoint=False))
    sums = partial(filtered_sums, audio, gammatone_bank(centres, audio.rate))
    return framed_sums(sums, size, hop, columns=numbered("gammatone", bands), frequencies=centres, kind="energies")
