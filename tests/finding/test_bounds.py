"""The bounds and threads that make finding quick change no result."""

import numpy as np
import pytest
from calls import planted, trill, whistle

from soundalike import SoundalikeError
from soundalike.features.salient_points import find_keypoints
from soundalike.finding import Example, Query, detections, find_calls, score_of
from soundalike.finding.points import Points
from soundalike.regions import Detection, Region, suppressed

RATE = 22050


@pytest.fixture(scope="module")
def stretches():
    """Whistles and trills, from clear in the first recording to beyond recognition in the last."""
    random = np.random.default_rng(0)
    calls = dict.fromkeys([1, 5, 6, 12], whistle(RATE)) | dict.fromkeys([3, 9, 13], trill(RATE))
    clear = find_keypoints([planted(15, RATE, calls, seed=1)], RATE)
    found = []
    for number in range(12):
        keypoints = clear.copy()
        blurred = clear["descriptor"] + random.normal(0, 5 * number, clear["descriptor"].shape)
        keypoints["descriptor"] = np.clip(250 * blurred / np.linalg.norm(blurred, axis=1, keepdims=True), -127, 127)
        keypoints["frequency"] *= random.uniform(0.9, 1.1)
        found.append((f"{number}.wav", keypoints))
    return found


@pytest.fixture(scope="module")
def query(stretches):
    def example(number, start):
        file, keypoints = stretches[number]
        inside = keypoints[(start <= keypoints["time"]) & (keypoints["time"] <= start + 0.5)]
        return Example(inside, Region(file, start, start + 0.5, low=1000, high=8000))

    return Query([example(0, 1), example(2, 5)], [example(1, 3)])


def fitted_everywhere(query, stretches):
    (only,) = query.passes
    found = []
    for file, keypoints in stretches:
        points = Points.of(keypoints)
        fits, boxes = only.calls(points, np.arange(len(keypoints)), np.zeros(len(keypoints), int))
        scores = score_of(np.minimum(fits, only.affinity(points)))
        found += [Detection(file, *box[:2], "", score, "find") for box, score in zip(boxes, scores, strict=True)]
    return list(suppressed(sorted(found, key=lambda each: (-each.score, each.start))))


@pytest.mark.parametrize("threshold", [0, 0.1, 0.5, 0.9])
def test_the_calls_are_those_of_a_fit_at_every_keypoint(query, stretches, threshold, monkeypatch):
    monkeypatch.setattr(detections, "BOUNDS_AT_ONCE", 7)
    expected = [each for each in fitted_everywhere(query, stretches) if each.score >= threshold]
    found = find_calls(query, stretches, threshold=threshold)
    assert expected
    assert sorted(each.score for each in found) == pytest.approx(sorted(each.score for each in expected), abs=1e-5)


@pytest.mark.parametrize("limit", [None, 5])
def test_any_number_of_threads_gives_the_same_calls(query, stretches, limit, monkeypatch):
    monkeypatch.setattr(detections, "BATCH", 30)
    found = []
    for threads in (1, 4):
        monkeypatch.setattr(detections, "cores", lambda threads=threads: threads)
        found.append(find_calls(query, stretches, threshold=0.1, limit=limit))
    assert found[0] == found[1] != []


def test_a_failure_to_read_is_not_taken_for_the_end(query, stretches, monkeypatch):
    def failing():
        yield from stretches
        raise SoundalikeError("damaged")

    monkeypatch.setattr(detections, "BATCH", 30)
    with pytest.raises(SoundalikeError, match="damaged"):
        find_calls(query, failing())
