"""Why a hit matched a query: which aspects agreed, and which parts of the two clips."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from soundalike.analysis.segments import Heard
from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.io.audio import Clip, write_wav
from soundalike.io.output import replacing
from soundalike.similarity.analysis import as_analysed
from soundalike.similarity.components import Component, Match, match_atoms, match_events
from soundalike.similarity.events import SURE, EventSpace
from soundalike.similarity.method import Method, Space
from soundalike.similarity.nmf import AtomSpace
from soundalike.similarity.scene import VectorSpace

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Aspect:
    name: str
    agreement: float
    """The share of the collection that is no nearer to the query, in this respect, than the hit is."""


@dataclass(frozen=True, eq=False)
class Explanation:
    query: Clip
    hit: Clip
    aspects: list[Aspect]
    """Best first."""
    matches: list[Match]
    """Best first. Methods that compare whole clips have none."""
    is_same_sound: bool
    """Whether the query itself is heard in the hit, and not only something like it."""
    heard: tuple[Heard, Heard]

    @property
    def text(self) -> str:
        """The explanation in words, a line for each point."""
        groups = {
            "Agrees in": [each for each in self.aspects if each.agreement >= 0.9],
            "Partly agrees in": [each for each in self.aspects if 0.6 <= each.agreement < 0.9],
            "Differs in": [each for each in self.aspects if each.agreement < 0.6],
        }
        lines = [
            f"{verdict} {', '.join(f'{each.name} ({each.agreement:.0%})' for each in aspects)}."
            for verdict, aspects in groups.items()
            if aspects
        ]
        verb = "is itself heard as" if self.is_same_sound else "matches"
        lines += [
            f"{letter}: the query's sound {_where(match.query)} {verb} the hit's {_where(match.hit)}."
            for letter, match in self.lettered.items()
        ]
        return "\n".join(lines)

    @property
    def lettered(self) -> dict[str, Match]:
        return dict(zip("ABCDEFGH", self.matches, strict=False))

    def to_dict(self) -> dict[str, Any]:
        """Everything but the audio, as plain values."""

        def plain(component: Component) -> dict[str, Any]:
            return {"spans": component.spans, "low": component.low, "high": component.high}

        return {
            "text": self.text,
            "aspects": {each.name: each.agreement for each in self.aspects},
            "matches": [{"query": plain(m.query), "hit": plain(m.hit), "distance": m.distance} for m in self.matches],
            "is_same_sound": self.is_same_sound,
        }

    def plot(self) -> "Figure":
        """Both spectrograms with the matched components outlined, and the aspects as bars."""
        from soundalike.similarity.explanation_figure import draw

        return draw(self)

    def save(self, folder: str | os.PathLike[str], name: str = "why") -> list[Path]:
        """Write the picture, and each matched component as a WAV file, into a folder."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        written = [Path(folder) / f"{name}.png"]
        with replacing(written[0]) as scratch:
            self.plot().savefig(scratch, dpi=110)
        for letter, match in self.lettered.items():
            for side, component in (("query", match.query), ("hit", match.hit)):
                written.append(Path(folder) / f"{name}-{letter}-{side}.wav")
                with replacing(written[-1], audio=True) as scratch:
                    write_wav(
                        scratch, [component.samples * 0.7 / np.abs(component.samples).max(initial=1e-9)], component.rate
                    )
        return written

    def __str__(self) -> str:
        return self.text


def explain(method: Method, space: Space, query: Clip, hit: Clip, signatures: tuple[Array, Array]) -> Explanation:
    """`signatures` are those of the two clips, and `space` is the collection that they are judged against."""
    heard = as_analysed(query), as_analysed(hit)
    require(heard[0].shift == heard[1].shift, f"{hit.path}: ultrasound and audible sound cannot be compared")
    sample = np.linspace(0, len(space.signatures) - 1, min(len(space.signatures), 2000)).astype(int)
    judged = space.over(np.concatenate([signatures[1][None], space.signatures[sample]]), np.arange(len(sample) + 1))
    aspects = [
        Aspect(name, float(np.mean(distances[1:] >= distances[0] - 1e-4)))
        for name, distances in judged.aspects(signatures[0]).items()
    ]
    clips, matches, at = [(heard[0], query.start), (heard[1], hit.start)], [], None
    if isinstance(space, EventSpace):
        (sureness,), (seconds,) = space.over(signatures[1][None], np.zeros(1)).occurrences(signatures[0])
        at = float(seconds) if sureness > SURE + 1 else None
    if isinstance(space, VectorSpace):
        matches = match_events(method, space, clips, at)
    elif isinstance(space, AtomSpace):
        matches = match_atoms(method, clips)
    return Explanation(query, hit, sorted(aspects, key=lambda each: -each.agreement), matches, at is not None, heard)


def _where(component: Component) -> str:
    digits = 1 if component.spans[0][1] - component.spans[0][0] > 0.2 else 2
    spans = ", ".join(f"{start:.{digits}f}-{end:.{digits}f}" for start, end in component.spans[:3])
    more = f" and {len(component.spans) - 3} more" if len(component.spans) > 3 else ""
    return f"at {spans} s{more} ({round(component.low, -1):,.0f}-{round(component.high, -1):,.0f} Hz)"
