"""Every row of the table in docs/librosa.md."""

import re
from pathlib import Path

import numpy as np
import pytest
from measuring import mixture, relative_error, values

PAGE = (Path(__file__).parents[2] / "docs" / "librosa.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| `([^`]+)` \| `([^`]+)` \| ([\d.e-]+) \|$", PAGE, flags=re.MULTILINE)


def test_no_row_is_missed():
    assert len(ROWS) == PAGE.split("## Recipes")[1].split("\n## ")[0].count("\n| `") >= 20


@pytest.mark.parametrize(("call", "recipe", "tolerance"), ROWS, ids=[row[1] for row in ROWS])
def test_the_recipe_gives_librosas_numbers(call, recipe, tolerance):
    librosa = pytest.importorskip("librosa")
    y = mixture(2)
    names = {name: getattr(librosa, name) for name in re.findall(r"(?<![.\w])\w+", call) if name in dir(librosa)}
    given = {"y": y, "S": abs(librosa.stft(y)), "M": librosa.feature.melspectrogram(y=y)}
    expected = np.atleast_2d(eval(call, names | given)).T
    recipe = recipe.replace("M", "mel(S, bands=128)").replace("S", "spectrum(size=2048)")
    assert relative_error(values(y, recipe), expected) < float(tolerance)
