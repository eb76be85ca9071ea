from itertools import combinations

import numpy as np
import pytest
from planted import classes
from sklearn.decomposition import PCA, FastICA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, SequentialFeatureSelector, VarianceThreshold, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from soundalike import learn
from soundalike.errors import SoundalikeError
from soundalike.learn.subset_search import Criterion, Separability

NAMES = [f"f{i}" for i in range(12)]
PLANTED = {"f2", "f5", "f9"}
SEARCHES = ["forward", "backward", "floating", "annealing"]


@pytest.mark.parametrize(
    "selector",
    [
        learn.Ranking(3),
        learn.Ranking(3, criterion="mutual_information"),
        learn.TreePruning(3, trees=20),
        learn.TreePruning(3, ensemble="boosting", trees=20),
        *(learn.SubsetSearch(3, search=search) for search in SEARCHES),
        learn.GroupLasso(0.3),
        SelectKBest(k=3),
        RFE(LogisticRegression(), n_features_to_select=3),
    ],
    ids=repr,
)
def test_a_selector_names_the_planted_features(selector):
    values, labels = classes()
    assert set(selector.fit(values, labels).get_feature_names_out(NAMES)) == PLANTED
    assert set(learn.importances(selector, NAMES)) == PLANTED


@pytest.mark.parametrize(
    "model",
    [PCA(2), FastICA(2, random_state=0), LinearDiscriminantAnalysis(), RandomForestClassifier(20, random_state=0)],
    ids=repr,
)
def test_projections_and_forests_weigh_named_features_past_a_dropped_constant(model):
    values, labels = classes(count=300)
    values[:, 0] = 1
    shares = learn.importances(make_pipeline(VarianceThreshold(), StandardScaler(), model).fit(values, labels), NAMES)
    assert set(list(shares)[:3]) == PLANTED
    assert "f0" not in shares
    assert sum(shares.values()) == pytest.approx(1)


def test_pruning_weighs_and_drops_as_scikit_learn_does():
    values, labels = classes()
    forest = RandomForestClassifier(300, random_state=0).fit(values, labels)
    found = learn.TreePruning(12, trees=300).fit(values, labels).feature_importances_
    np.testing.assert_allclose(found, forest.feature_importances_, atol=0.04)
    ours = learn.TreePruning(5, ensemble="boosting", trees=5).fit(values, labels)
    boosting = GradientBoostingClassifier(n_estimators=5, max_features="sqrt", random_state=ours._seed())
    theirs = RFE(boosting, n_features_to_select=5, step=0.25).fit(StandardScaler().fit_transform(values), labels)
    np.testing.assert_array_equal(ours.support_, theirs.support_)


def test_a_model_without_weights_says_so():
    with pytest.raises(SoundalikeError, match="SVC does not weigh"):
        learn.importances(SVC().fit(*classes()))


def test_fishers_score_is_the_anova_ratio_and_zero_for_a_constant():
    values, labels = classes()
    expected = f_classif(values, labels)[0] * 2 / 117
    values[:, 0], expected[0] = 0.1, 0
    np.testing.assert_allclose(learn.Ranking().fit(values, labels).feature_importances_, expected)


@pytest.mark.parametrize("groups", [np.arange(12), np.arange(12) % 5])
def test_quick_gains_and_losses_equal_the_criterion_worked_out_afresh(groups):
    values, labels = classes()
    criterion, subset = Separability(values - values.mean(axis=0), labels, groups), frozenset({0, 2, 3})
    assert criterion.gains(subset) == pytest.approx(Criterion.gains(criterion, subset))
    assert criterion.losses(subset) == pytest.approx(Criterion.losses(criterion, subset))


def test_all_but_forward_search_find_a_pair_that_works_only_together():
    random = np.random.default_rng(0)
    labels, values = np.arange(400) % 2, random.normal(size=(400, 6))
    values[:, 0] += 1.2 * labels
    values[:, 2] = 0.4 * values[:, 2] - 1.0 * labels + values[:, 1]
    values[:, 1] += 0.2 * labels
    found = {search: learn.SubsetSearch(2, search=search).fit(values, labels) for search in SEARCHES}
    best = max(learn.SubsetSearch(2).fit(values[:, pair], labels).score_ for pair in combinations(range(6), 2))
    assert found.pop("forward").score_ < best
    for search in found.values():
        assert search.get_support(indices=True).tolist() == [1, 2]
        assert search.score_ == pytest.approx(best)


def test_a_search_by_an_estimators_score_agrees_with_scikit_learn():
    values, labels = classes(width=6, informative=(1, 3, 4))
    ours = learn.SubsetSearch(2, search="forward", estimator=SVC(), cv=3).fit(values, labels)
    theirs = SequentialFeatureSelector(SVC(), n_features_to_select=2, cv=3).fit(values, labels)
    np.testing.assert_array_equal(ours.support_, theirs.support_)


CHANNELS = np.repeat(["left", "centre", "right", "rear"], 3)


@pytest.mark.parametrize(
    "selector",
    [
        learn.GroupLasso(0.3, groups=CHANNELS),
        learn.MultipleKernelSVM(groups=CHANNELS, C=0.3),
        learn.SubsetSearch(1, groups=CHANNELS),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_only_the_channel_that_hears_the_classes_is_kept(selector):
    selector.fit(*classes(count=240, informative=(3, 4, 5)))
    assert learn.importances(selector, CHANNELS) == {"centre": 1}


def test_the_group_lasso_reaches_its_optimum():
    values, labels = classes()
    model = learn.GroupLasso(0.2, groups=CHANNELS, tolerance=1e-8).fit(values, labels)
    slope = StandardScaler().fit_transform(values).T @ (model.predict_proba(values) - np.eye(3)[labels]) / len(values)
    for name in model.groups_:
        weights, pull = model.coef_.T[name == CHANNELS], slope[name == CHANNELS] / (model.penalty_ * np.sqrt(3))
        if weights.any():
            np.testing.assert_allclose(pull, -weights / np.linalg.norm(weights), atol=1e-5)
        else:
            assert np.linalg.norm(pull) <= 1


@pytest.mark.parametrize("norm", [1, 2])
def test_kernel_learning_finds_rings_that_no_line_separates(norm):
    values = np.random.default_rng(0).normal(size=(400, 8))
    labels = np.digitize(np.hypot(values[:, 2], values[:, 3]), [0.9, 1.5])
    model = learn.MultipleKernelSVM(groups=list("aabbccdd"), norm=norm).fit(values[:300], labels[:300])
    assert model.groups_[model.group_weights_.argmax()] == "b"
    assert model.score(values[300:], labels[300:]) > 0.85
    assert np.all(np.diff(model.costs_) < 1e-3 * model.costs_[0])
    assert model.costs_[-1] < model.costs_[0]


def test_kernel_learning_is_an_svm_on_the_weighted_gaussians():
    values, labels = classes()
    groups = np.arange(12) % 5
    model = learn.MultipleKernelSVM(groups=groups, norm=2, iterations=3).fit(values, labels)
    rows = StandardScaler().fit_transform(values)
    kernels = [rbf_kernel(rows[:, groups == group], gamma=0.5 / np.sum(groups == group)) for group in range(5)]
    kernel = np.tensordot(model.group_weights_, kernels, 1)
    expected = SVC(C=10, kernel="precomputed").fit(kernel, labels).decision_function(kernel)
    np.testing.assert_allclose(model.decision_function(values), expected, atol=1e-3)


def test_groups_of_the_wrong_length_are_named():
    with pytest.raises(SoundalikeError, match="each of 12 columns"):
        learn.GroupLasso(groups=["a", "b"]).fit(*classes())
