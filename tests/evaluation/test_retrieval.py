import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from soundalike.evaluation.retrieval import GroundTruth

RANDOM = np.random.default_rng(0)
GROUPS = RANDOM.integers(25, size=60)
LABELS = np.array(list("abc"))[GROUPS % 3]
TRUTH = GroundTruth(LABELS.tolist(), GROUPS.tolist())


def test_scores_match_scikit_learn_with_the_querys_group_left_out():
    distances = np.random.default_rng(1).random((60, 60))
    for query, (p_at_5, average_precision) in enumerate(TRUTH.score(distances)):
        others = GROUPS[query] != GROUPS
        right, row = LABELS[others] == LABELS[query], distances[query, others]
        assert average_precision == pytest.approx(average_precision_score(right, -row))
        assert p_at_5 == right[np.argsort(row)[:5]].mean()


def test_chance_is_the_mean_over_random_orders():
    random = np.random.default_rng(2)
    scores = TRUTH.summarise(np.mean([TRUTH.score(random.random((60, 60))) for _ in range(200)], axis=0))
    assert (scores.p_at_5, scores.map) == pytest.approx((scores.chance_p_at_5, scores.chance_map), abs=0.005)
    assert scores.map_interval[0] < scores.map < scores.map_interval[1]


def test_ties_do_not_reward_files_that_are_sorted_by_label():
    truth = GroundTruth(["a"] * 50 + ["b"] * 450)
    assert truth.by_class(truth.score(np.zeros((500, 500))))["a"].map < 0.25


def test_an_item_with_no_right_answer_is_not_a_query():
    truth = GroundTruth(["a", "a", "b"])
    scores = truth.score(np.array([[0, 1, 2], [2, 0, 1], [1, 1, 0]]))
    assert (truth.summarise(scores).map, truth.summarise(scores).queries) == (0.75, 2)
    assert list(truth.by_class(scores)) == ["a"]


def test_labels_and_groups_may_be_arrays():
    truth = GroundTruth(np.array(list("aabb")), np.array([1, 2, 3, 3]))
    assert truth.is_query.tolist() == [True, True, False, False]
