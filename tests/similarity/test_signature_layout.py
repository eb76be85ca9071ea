import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from soundalike.dsp import landmarks
from soundalike.features.signatures import EVENT_LAYOUT, SCENE_LAYOUT
from soundalike.similarity import as_method


@pytest.mark.parametrize(("method", "layout"), [("scene", SCENE_LAYOUT), ("events", EVENT_LAYOUT)])
def test_a_layout_describes_its_signature(method, layout):
    columns = np.array(as_method(method).signature.columns)[None]
    assert [column.rpartition("_")[0] for column in layout.vectors(columns)] == layout.block_names.tolist()
    assert layout.cutoffs(columns) == "cutoff"


@given(st.integers(0, landmarks.FRAME_LIMIT - 1), st.integers(0, landmarks.BINS - 1))
def test_any_landmark_survives_float32(frame, bin):
    packed = landmarks.pack(np.array([frame]), np.array([bin]))
    assert packed.dtype == np.float32
    assert np.ravel(landmarks.unpack(packed)).tolist() == [frame, bin]
    assert frame >= 8192 or packed[0] == frame + bin / 2048


@pytest.mark.parametrize("offset", [100, 8150, 10_000, 30_000, 70_000])
def test_landmarks_are_the_same_late_in_a_segment_as_early(offset):
    sound = np.random.default_rng(0).random((80, 60), np.float32)
    segment = np.pad(sound, ((offset, 50), (0, 0)))
    early, late = (landmarks.unpack(landmarks.pick(each, np.ones(60), 320)) for each in (sound, segment))
    assert set(zip(early[0] + offset, early[1], strict=True)) == set(zip(*late, strict=True))
