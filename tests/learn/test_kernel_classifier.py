import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from soundalike import learn
from soundalike.evaluation.classification import calibration_error
from soundalike.learn.solvers.calibration import fit_scales, log_softmax
from soundalike.learn.solvers.kernel_ridge import fit_exactly
from soundalike.learn.solvers.smoothing import smooth_activity, smooth_labels

VIEWS = ["signal"] * 20 + ["noise"] * 20


def blobs(count, seed=0, apart=0.4):
    """Four classes that differ in the first 20 of 40 columns."""
    truth, centres = np.arange(count) % 4, np.random.default_rng(9).standard_normal((4, 20))
    rows = np.random.default_rng(seed).standard_normal((count, 40))
    rows[:, :20] += apart * centres[truth]
    return rows, truth


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_accepts_it():
    check_estimator(learn.KernelClassifier())


def test_it_can_be_tuned_and_saved(tmp_path):
    rows, truth = blobs(80)
    search = GridSearchCV(learn.KernelClassifier(views=VIEWS), {"fusion": ["early", "late"]}, cv=2).fit(rows, truth)
    learn.save(search, tmp_path / "model")
    np.testing.assert_array_equal(learn.load(tmp_path / "model").predict_proba(rows), search.predict_proba(rows))


def test_held_out_scores_equal_those_of_fitting_again():
    random = np.random.default_rng(0)
    rows, targets, groups = random.normal(size=(30, 40)), random.normal(size=(30, 2)), random.integers(0, 12, 30)
    votes, held = fit_exactly(rows @ rows.T, targets, groups, 0.1)
    np.testing.assert_allclose(votes, KernelRidge(alpha=0.1).fit(rows, targets).dual_coef_)
    for own in groups == np.unique(groups)[:, None]:
        np.testing.assert_allclose(held[own], KernelRidge(alpha=0.1).fit(rows[~own], targets[~own]).predict(rows[own]))


def test_the_scales_that_made_the_labels_are_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(0, 0.3, (2, 5000, 3))
    truth = (log_softmax(2 * scores[0] + 6 * scores[1]) + random.gumbel(size=(5000, 3))).argmax(axis=1)
    np.testing.assert_allclose(fit_scales(scores, truth), [2, 6], rtol=0.1)


@pytest.mark.parametrize("anchors", [2000, 150])
def test_it_finds_the_useful_view_and_is_calibrated(anchors):
    model = learn.KernelClassifier(views=VIEWS, anchors=anchors).fit(*blobs(600))
    rows, truth = blobs(3000, seed=1)
    found = model.predict_proba(rows)
    assert dict(zip(model.views_, model.weights_, strict=True))["signal"] > 0.8
    assert len(model.machine_.anchors) == min(anchors, 600)
    assert model.score(rows, truth) > 0.65
    assert calibration_error(found.max(axis=1), found.argmax(axis=1) == truth) < 0.06


def test_copies_within_a_group_do_not_make_it_sure_of_noise():
    rows, truth = blobs(60, apart=0)
    model = learn.KernelClassifier().fit(rows.repeat(3, axis=0), truth.repeat(3), np.arange(60).repeat(3))
    assert model.predict_proba(blobs(200, seed=1, apart=0)[0]).max(axis=1).mean() < 0.35


def test_frames_vote():
    def clips(seed):
        return np.stack([blobs(60, seed + frame, 0.25)[0] for frame in range(12)], axis=1)

    truth = np.arange(60) % 4
    model = learn.KernelClassifier(views=VIEWS).fit(clips(0), truth)
    assert model.score(clips(50), truth) > 0.9 > 0.7 > model.score(clips(50)[:, 0], truth)


@pytest.mark.filterwarnings("error")
def test_constant_features_give_even_chances():
    model = learn.KernelClassifier().fit(np.ones((8, 3)), [0, 1] * 4)
    np.testing.assert_allclose(model.predict_proba(np.ones((1, 3))), 0.5, atol=0.01)


def test_smoothing_mends_a_doubtful_segment_and_keeps_a_sure_one():
    first = np.array([0.9] * 5 + [0.4] + [0.9] * 5 + [0.002] + [0.9] * 5)
    smoothed = smooth_labels(np.column_stack([first, 1 - first]), np.arange(17) == 0)
    assert np.flatnonzero(smoothed.argmax(axis=1)).tolist() == [11]
    np.testing.assert_allclose(smoothed.sum(axis=1), 1)


def test_smoothing_leaves_a_label_that_keeps_changing():
    given = np.tile([[0.9, 0.1], [0.1, 0.9]], (20, 1))
    np.testing.assert_allclose(smooth_labels(given, np.arange(40) == 0), given, atol=0.02)


def test_activity_is_the_sum_over_all_paths():
    ratios, switch = np.random.default_rng(0).normal(size=(6, 1)), 0.2
    paths = (np.arange(64)[:, None] >> np.arange(6)) & 1
    chances = np.exp(paths @ ratios[:, 0]) * np.where(np.diff(paths), switch, 1 - switch).prod(axis=1)
    np.testing.assert_allclose(smooth_activity(ratios, np.array([switch]))[:, 0], chances @ paths / chances.sum())
