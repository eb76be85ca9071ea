"""The audio that every section shares, made from ESC-10 when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr
from harness import dataset

import soundalike as sa
from soundalike.io.audio import write_wav

RATE = 22050
CLIPS = 20


@dataclass
class Material:
    scratch: Path
    minutes: int
    only: list[str] | None
    device: str | None

    def wants(self, name):
        return not self.only or name.lower() in map(str.lower, self.only)

    @cached_property
    def sources(self):
        return sorted(dataset("esc10").rglob("*.ogg"))[::5]

    @cached_property
    def clips(self):
        """80 clips of 5 s. A faint hiss fills their digital silence, which some features would skip."""
        hiss = 1e-3 * np.random.default_rng(0).standard_normal(5 * RATE, dtype=np.float32)
        return [0.9 * np.resize(sa.extract(path, "audio").values, 5 * RATE) + hiss for path in self.sources]

    @cached_property
    def second(self):
        return self.clips[0][:RATE].copy()

    @cached_property
    def long(self):
        return np.resize(np.concatenate(self.clips), self.minutes * 60 * RATE)

    @property
    def columns(self):
        return ["1 s clip", f"{CLIPS} files of 5 s", f"{self.minutes} min"]

    @cached_property
    def files(self):
        """WAV files at the rate of analysis, in a folder for each class."""
        return self._write("files", len(self.clips) // CLIPS, RATE)

    @cached_property
    def folder(self):
        """All the clips as users have them, at 44.1 kHz."""
        return self._write("folder", 1, 2 * RATE)[0].parents[1]

    @cached_property
    def second_file(self):
        (self.scratch / "second").mkdir()
        write_wav(path := self.scratch / "second" / "second.wav", [doubled(self.second)], 2 * RATE)
        return path

    @cached_property
    def long_file(self):
        (self.scratch / "long").mkdir()
        clips = [doubled(clip) for clip in self.clips]
        blocks = (clips[i % len(clips)] for i in range(12 * self.minutes))
        write_wav(path := self.scratch / "long" / "long.wav", blocks, 2 * RATE)
        return path

    def _write(self, name, step, rate):
        paths = [self.scratch / name / each.parent.name / f"{each.stem}.wav" for each in self.sources[::step]]
        for path, clip in zip(paths, self.clips[::step], strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_wav(path, [clip if rate == RATE else doubled(clip)], rate)
        return paths


def doubled(samples):
    return soxr.resample(samples, RATE, 2 * RATE)
