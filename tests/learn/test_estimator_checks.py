from importlib.util import find_spec

import numpy as np
import pytest
from planted import classes
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from soundalike import learn
from soundalike.errors import SoundalikeError
from soundalike.learn.base import ClipLearner

NETWORKS = [
    learn.DenoisingAutoencoder((6, 4), epochs=2),
    learn.RBM((6, 4), epochs=2),
    *(
        learn.SupervisedNetwork(kind, layers=(12,), bottleneck=6, epochs=12, batch_size=128, rate=0.03)
        for kind in ("dense", "convolutional", "recurrent")
    ),
]
ESTIMATORS = [
    learn.NMF(3, iterations=10),
    learn.OnlineNMF(3, epochs=1),
    learn.ConvolutiveNMF(2, lags=2, iterations=10),
    learn.PLCA(3, iterations=10),
    learn.ShiftInvariantPLCA(2, states=2, shift=1, iterations=3),
    learn.ClassNMF(2, iterations=10),
    learn.CoupledNMF(3, iterations=10),
    learn.TaskDrivenNMF(3, epochs=1),
    learn.SphericalKMeans(4),
    learn.BagOfFeatures(4),
    learn.SparseCoding(4, epochs=1),
    learn.Supervectors(2),
    learn.IVectors(3, components=2, iterations=2),
    learn.Pooled(PCA(1), context=2),
    learn.Ranking(2),
    learn.Ranking(2, criterion="mutual_information"),
    learn.TreePruning(2, trees=2, step=0.5),
    learn.TreePruning(2, ensemble="boosting", trees=2, step=0.5),
    *(learn.SubsetSearch(2, search=search, steps=30) for search in ("forward", "backward", "floating", "annealing")),
    learn.GroupLasso(),
    learn.MultipleKernelSVM(iterations=3),
    *NETWORKS,
]


@pytest.fixture(params=ESTIMATORS, ids=lambda estimator: " ".join(repr(estimator).split())[:60])
def estimator(request):
    if isinstance(request.param, learn.SupervisedNetwork) and not find_spec("torch"):
        pytest.skip("it needs PyTorch")
    return clone(request.param)


def test_every_estimator_is_checked_here():
    public = {each for name in learn.__all__ if isinstance(each := getattr(learn, name), type)}
    ours = {each for each in public if each.__module__ in {type(known).__module__ for known in ESTIMATORS}}
    assert ours == set(map(type, ESTIMATORS))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_accepts_it(estimator):
    estimator_checks.check_estimator(estimator)
    name = type(estimator).__name__
    estimator_checks.check_transformer_get_feature_names_out(name, estimator)
    estimator_checks.check_get_feature_names_out_error(name, estimator)
    estimator_checks.check_transformer_get_feature_names_out_pandas(name, estimator)
    estimator_checks.check_set_output_transform_pandas(name, estimator)
    estimator_checks.check_global_output_transform_pandas(name, estimator)
    estimator_checks.check_dataframe_column_names_consistency(name, estimator)


def examples(estimator):
    values, labels = classes(count=45, width=5, informative=(0, 2, 4))
    values = np.exp(values / 2).astype("f4")
    if isinstance(estimator, ClipLearner):
        return [np.tile(row, (2 + i % 4, 1)) for i, row in enumerate(values)], labels
    return values, labels


def test_it_can_be_tuned_in_a_pipeline_and_saved(estimator, tmp_path):
    values, labels = examples(estimator)
    pipeline = make_pipeline(estimator, StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1, 10]}, cv=2, error_score="raise").fit(values, labels)
    assert search.best_score_ > 0.45
    learn.save(search, tmp_path / "model")
    np.testing.assert_array_equal(learn.load(tmp_path / "model").predict_proba(values), search.predict_proba(values))


@pytest.mark.filterwarnings("error::RuntimeWarning:soundalike")
@pytest.mark.parametrize("fault", ["zeros", "all zero", "constant", "lone example", "few rows"])
def test_awkward_input_gives_finite_features(estimator, fault):
    values, labels = classes(count=12, width=4, informative=(0, 1, 2))
    values = np.abs(values).astype("f4")
    if fault == "zeros":
        values[:4] = values[:, 3] = 0
    elif fault == "lone example":
        labels[0] = 7
    elif fault == "few rows":
        values, labels = values[[0, 1, 3]], labels[[0, 1, 3]]
    else:
        values[:] = fault == "constant"
    features = estimator.fit(values, labels).transform(values)
    assert features.shape == (len(values), len(estimator.get_feature_names_out()))
    assert np.isfinite(features).all()


def test_a_count_below_one_is_named(estimator):
    counts = {"rank", "count", "epochs", "components", "context", "iterations"} & set(estimator.get_params(deep=False))
    assert counts
    for name in counts:
        with pytest.raises(SoundalikeError, match=f"{name} must be"):
            clone(estimator).set_params(**{name: -1}).fit(*examples(estimator))
