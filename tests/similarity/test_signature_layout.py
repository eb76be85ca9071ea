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
    assert all(column.startswith("landmark") for column in layout.landmarks(columns))
    assert layout.event_vectors(columns)[0].tolist() == list(as_method("events").signature.columns)[:-320]


@given(st.integers(0, landmarks.FRAME_LIMIT - 1), st.integers(0, landmarks.BINS - 1))
def test_any_landmark_survives_float32(frame, bin):
    packed = landmarks.pack(np.array([frame]), np.array([bin]))
    assert packed.dtype == np.float32
    assert np.ravel(landmarks.unpack(packed)).tolist() == [frame, bin]
    assert frame >= 8192 or packed[0] == frame + bin / 2048


@pytest.mark.parametrize("offset", [100, 8150, 10_000, 30_000, 70_000])
def test_a_copy_is_found_as_surely_late_in_a_segment_as_early(offset):
    sound = np.random.default_rng(0).random((80, 60), np.float32)
    segment = np.pad(sound, ((offset, 50), (0, 0)))
    query, item = (landmarks.pick(each, np.ones(60), 320).astype(np.float32) for each in (sound, segment))
    (sureness,), (found,) = landmarks.agreement(query, item[None])
    (of_itself,), _ = landmarks.agreement(query, query[None])
    assert found in (offset - 1, offset)
    assert sureness == pytest.approx(of_itself)
