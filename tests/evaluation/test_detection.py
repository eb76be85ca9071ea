import numpy as np
import pytest

from soundalike.evaluation.detection import are_real, detection_scores
from soundalike.regions import Detection, Label


def event(label, start, end, file="a.wav"):
    return Label(file, label, start=float(start), end=float(end))


def test_a_worked_example():
    truth = [event("dog", 1, 2), event("dog", 5, 9), event("cat", 1.5, 2.5)]
    found = [event("dog", 1.1, 2), event("dog", 5.1, 6), event("cat", 1.5, 2.5, "b.wav")]
    scores = detection_scores(truth, found)
    assert (scores.segment.precision, scores.segment.recall) == (2 / 4, 2 / 7)
    assert (scores.event.f1, scores.onset.f1, scores.onset.macro_f1) == (1 / 3, 2 / 3, 0.5)
    assert are_real(truth, [*found, event("dog", 1.9, 4)]).tolist() == [True, True, False, False]


def test_detections_are_scored_and_an_absent_label_is_no_event():
    absent = [Label("a.wav", "dog", start=5.0, end=6.0, present=False), Label("b.wav", "", present=False)]
    truth = [event("dog", 1, 2), *absent]
    found = [Detection("a.wav", start, start + 1, "dog", 0.9, "predict") for start in (1.0, 5.0)]
    scores = detection_scores(truth, found).event
    assert (scores.precision, scores.recall) == (0.5, 1)
    assert are_real(truth, found).tolist() == [True, False]


def test_finding_nothing_scores_nothing():
    assert detection_scores([event("dog", 1, 2)], []).event.f1 == 0


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_sed_evals(seed):
    peer = pytest.importorskip("sed_eval").sound_event
    random, names, files = np.random.default_rng(seed), list("abc"), ["a.wav", "b.wav"]
    starts = random.uniform(1, 12, 60)  # crowded, so that greedy matching would differ
    ends = starts + random.uniform(0.5, 2, 60)
    truth = [event(random.choice(names), *span, random.choice(files)) for span in zip(starts, ends, strict=True)]
    found = [
        event(each.label, each.start + random.uniform(-0.3, 0.3), each.end + random.uniform(-0.2, 1), each.file)
        for each in random.choice(truth, 50)
    ]
    ours = detection_scores(truth, found)
    for measure, theirs in [
        (ours.segment, peer.SegmentBasedMetrics(names, time_resolution=1.0)),
        (ours.event, peer.EventBasedMetrics(names, t_collar=0.2, percentage_of_length=0.5)),
        (ours.onset, peer.EventBasedMetrics(names, t_collar=0.2, evaluate_offset=False)),
    ]:
        for file in files:
            theirs.evaluate(
                *(
                    [{"event_label": str(a.label), "onset": a.start, "offset": a.end} for a in side if a.file == file]
                    for side in (truth, found)
                )
            )
        expected = theirs.results()
        overall = {"f_measure": measure.f1, "precision": measure.precision, "recall": measure.recall}
        assert overall == pytest.approx(expected["overall"]["f_measure"])
        assert measure.macro_f1 == pytest.approx(expected["class_wise_average"]["f_measure"]["f_measure"])
