"""A clip as the similarity methods get it."""

from soundalike.analysis.segments import Heard
from soundalike.io.audio import Clip, read


def as_analysed(clip: Clip) -> Heard:
    """A clip as one segment, exactly as it is analysed: its channel or mix, with ultrasound slowed down."""
    return Heard.of(*read(clip))
