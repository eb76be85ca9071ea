import numpy as np
import pytest
from encoders import encode
from sounds import noise

from soundalike.io import source
from soundalike.io.audio import Decoder


@pytest.mark.parametrize("room", [0, 2**19, 2**26])
@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.mp3", "libmp3lame")])
def test_a_decoder_that_remembers_gives_the_same_samples(tmp_path, monkeypatch, room, name, codec):
    monkeypatch.setattr(source, "REMEMBERED", room)
    path = encode(tmp_path / name, [noise(30), noise(30, 1)], 22050, codec)
    with Decoder(path) as plain, Decoder(path) as remembering:
        remembering.remember()
        for span in [(15, 22), (11, 27), (0, None), (29, None)]:
            expected, found = (np.concatenate(list(each.blocks(*span))) for each in (plain, remembering))
            np.testing.assert_array_equal(found, expected)
