"""Draw the pictures of docs/gallery.md from a synthesised scene."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import soundalike as sa
from soundalike.workflows.synthesis import RATE, TIME, synthesise

IMAGES = Path(__file__).parents[1] / "docs" / "images"

PICTURES = {
    "representations": ["audio", "spectrum", "mel", "cqt", "gammatone", "pcen"],
    "descriptors": ["mfcc", "delta", "rolloff", "flatness", "loudness", "flux"],
    "pooling": [
        "statistics(rolloff, measures=[min, mean, max], seconds=0.25)",
        "modulation(envelope, output=spectrum)",
        "hog(cell=(4, 64), seconds=0.25)",
        "rqa(size=32, seconds=0.75, hop=0.25)",
    ],
}


def scene():
    """Bells, then a siren, then birds over a crackling fire, two seconds each."""

    def during(start, end):
        return np.clip(np.minimum(TIME - start, end - TIME) / 0.1, 0, 1)

    last = 0.6 * synthesise("birds", 1) + 0.3 * synthesise("fire", 0)
    return synthesise("bells", 0) * during(0, 2) + 0.5 * synthesise("siren", 0) * during(2, 4) + last * during(4, 6)


def draw(recipes, path):
    figure = Figure((12, 1.3 * len(recipes)), dpi=80, layout="constrained")
    for recipe, axes in zip(recipes, figure.subplots(len(recipes) // 2, 2).flat, strict=True):
        sa.extract(scene(), recipe, rate=RATE).plot(axes)
    figure.savefig(path)
    with Image.open(path) as picture:  # a palette makes the file much smaller
        picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            path, optimize=True
        )


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for name, recipes in PICTURES.items():
        draw(recipes, IMAGES / f"gallery-{name}.png")
