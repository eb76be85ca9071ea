import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import skops.io
from planted import classes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sounds import streamed

import soundalike as sa
from soundalike import features as F
from soundalike import learn
from soundalike.io.audio import read
from soundalike.io.model_file import MANIFEST, ModelFile


@pytest.fixture
def files(scenes):
    return sorted(scenes.rglob("*.wav"))


@pytest.fixture
def dictionary(files, tmp_path):
    frames = np.concatenate(learn.Extractor("mel", frames=True, jobs=1).transform(files))
    model = make_pipeline(FunctionTransformer(np.sqrt), learn.NMF(8, iterations=30), FunctionTransformer(np.sqrt))
    learn.save(model.fit(frames), tmp_path / "atoms.model", recipe="mel", details={"by": "a test"})
    return tmp_path / "atoms.model"


def test_a_model_of_frames_is_a_feature_that_streams(dictionary, files):
    result = sa.extract(files[0], f"learned(model={str(dictionary)!r})")
    assert result.columns == [f"nmf{i}" for i in range(8)]
    np.testing.assert_allclose(
        result.values, learn.load(dictionary).transform(sa.extract(files[0], "mel").values), atol=1e-3
    )
    samples, rate = read(sa.Clip(files[0]))
    np.testing.assert_allclose(streamed(result.node, samples, [700, 20_000], rate), result.values, atol=1e-3)
    assert ModelFile(dictionary).details == {"by": "a test"}


@pytest.mark.parametrize(
    "steps",
    [
        [learn.Extractor(F.mfcc(), frames=True, jobs=1), learn.BagOfFeatures(8)],
        [learn.Extractor(["mfcc", F.rolloff], jobs=1), learn.Ranking(4), PCA(2)],
        [learn.Extractor(jobs=1), StandardScaler(), LogisticRegression()],
    ],
)
def test_a_pipeline_from_files_is_a_feature_of_clips(steps, files, tmp_path):
    pipeline = make_pipeline(*steps).fit(files, [file.parent.name for file in files])
    learn.save(pipeline, tmp_path / "model")
    verb = "transform" if hasattr(pipeline, "transform") else "predict_proba"
    expected = getattr(pipeline, verb)(files[:1])
    np.testing.assert_allclose(sa.extract(files[0], F.learned(model=tmp_path / "model")).values, expected, atol=1e-4)
    np.testing.assert_array_equal(getattr(learn.load(tmp_path / "model"), verb)(files[:1]), expected)
    if steps[0].frames:
        assert len(sa.extract(files[0], F.learned(model=tmp_path / "model", seconds=1))) == 3


def test_the_key_follows_the_files_content(dictionary):
    before = F.learned(model=dictionary)
    learn.save(PCA(2).fit(np.eye(40)), dictionary, recipe="mel")
    after = F.learned(model=dictionary)
    assert before.key != after.key
    assert after.columns == ("pca0", "pca1")


def test_a_model_searches_from_the_command_line_through_workers(dictionary, scenes, cli):
    cli.ok("index", scenes, "--method", f"learned(model={str(dictionary)!r})", "--jobs", 2)
    hits = cli.json("search", scenes, scenes / "crickets/0.wav", "--method", "learned", "-k", 2)
    assert {hit["file"] for hit in hits} == {"crickets/1.wav", "crickets/2.wav"}


def test_planning_a_saved_feature_imports_no_scikit_learn(dictionary):
    script = "import sys, soundalike as sa; sa.features.learned(model=sys.argv[1]); print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, dictionary], text=True) == "False\n"


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(3),
        GradientBoostingClassifier(n_estimators=2),
        CalibratedClassifierCV(SVC()),
        LinearDiscriminantAnalysis(),
    ],
    ids=repr,
)
def test_scikit_learns_classifiers_survive(model, tmp_path):
    values, labels = classes()
    learn.save(model.fit(values, labels), tmp_path / "model")
    np.testing.assert_array_equal(learn.load(tmp_path / "model").predict_proba(values), model.predict_proba(values))


def rewritten(path, estimator=None, **changes):
    """The model at `path` with other manifest entries, or another estimator."""
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read(MANIFEST))
    skops.io.dump(estimator or PCA(1).fit(np.eye(40)), path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(MANIFEST, json.dumps(manifest | changes))
    return path


def test_a_damaged_or_foreign_file_is_named(dictionary, tmp_path):
    whole = dictionary.read_bytes()
    contents = [
        (b"", "not a soundalike model"),
        (pickle.dumps(PCA()), "not a soundalike model"),
        (skops.io.dumps(PCA()), "not a soundalike model"),
        (whole[: len(whole) // 2], "damaged"),
        (whole[:200] + bytes(50) + whole[250:], "damaged"),
        (rewritten(dictionary, recipe=[3]).read_bytes(), "damaged"),
        (rewritten(dictionary, recipe=["melody"]).read_bytes(), "its recipe fails"),
        (rewritten(dictionary, version=99).read_bytes(), "newer"),
    ]
    for content, cause in contents:
        (tmp_path / "bad.model").write_bytes(content)
        with pytest.raises(sa.SoundalikeError, match=rf"bad\.model: .*{cause}"):
            learn.load(tmp_path / "bad.model")
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(sa.SoundalikeError, match=path.name):
            learn.load(path)


@pytest.mark.parametrize("function", [print, learn.load])
def test_a_function_is_neither_saved_nor_loaded(function, dictionary, tmp_path):
    with pytest.raises(sa.SoundalikeError, match="only data and known estimators"):
        learn.save(FunctionTransformer(function), tmp_path / "new")
    assert not (tmp_path / "new").exists()
    with pytest.raises(sa.SoundalikeError, match="only data and known estimators"):
        learn.load(rewritten(dictionary, FunctionTransformer(function)))


def test_a_tree_that_points_outside_itself_is_refused(dictionary):
    forest = RandomForestClassifier(2).fit(*classes())
    forest.estimators_[1].tree_.children_left[0] = 10**6
    with pytest.raises(sa.SoundalikeError, match="damaged tree"):
        learn.load(rewritten(dictionary, make_pipeline(forest)))


def test_changed_features_are_reported(dictionary):
    with pytest.warns(UserWarning, match="fit it again"):
        learn.load(rewritten(dictionary, keys=["older"]))


def test_what_could_not_be_used_is_not_saved(dictionary, tmp_path):
    fitted = PCA(1).fit(np.eye(8))
    for model, path, recipe, cause in [
        (PCA(), tmp_path / "new", None, "only a fitted"),
        (fitted, tmp_path / "new", "mel", "takes 8 columns, but its recipe gives 40"),
        (fitted, dictionary, F.learned(model=dictionary), "needs that file"),
    ]:
        with pytest.raises(sa.SoundalikeError, match=cause):
            learn.save(model, path, recipe=recipe)
