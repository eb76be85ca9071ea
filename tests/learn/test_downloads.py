"""A model that a file names is downloaded only with the user's consent."""

import io
import shutil

import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sounds import noise

import soundalike as sa
from soundalike import features as F
from soundalike import learn
from soundalike.graph.recipe import forget_plans
from soundalike.io.model_file import ModelFile

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
huggingface_hub = pytest.importorskip("huggingface_hub")

NAME = "someone/encoder"
RECIPE = f"embedding(model={NAME!r})"
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}


class Hub:
    """Stands in for Hugging Face, with one published model and a cache of its own."""

    def __init__(self, folder):
        self.published = folder / "published"
        self.cache = folder / "cache"
        self.fetched = []
        transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(conv_dim=[8] * 7, **SMALL)).save_pretrained(
            self.published
        )
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(self.published)
        self.empty_cache()

    def empty_cache(self):
        shutil.rmtree(self.cache, ignore_errors=True)
        self.cache.mkdir()
        self.fetched.clear()
        forget_plans()

    def cached(self, name, file):
        return str(self.cache / file) if (self.cache / file).exists() else None

    def download(self, name, file):
        self.fetched.append(file)
        return shutil.copy(self.published / file, self.cache)

    def loader(self, load):
        def from_pretrained(name, local_files_only=False, **options):
            if not local_files_only:
                self.download(name, "model.safetensors")
            return load(self.cache, **options)

        return from_pretrained


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.delenv("SOUNDALIKE_DOWNLOAD", raising=False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", hub.cached)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    for kind in (transformers.AutoModel, transformers.AutoFeatureExtractor):
        monkeypatch.setattr(kind, "from_pretrained", hub.loader(kind.from_pretrained))
    yield hub
    forget_plans()


@pytest.fixture
def files(hub, scenes, tmp_path):
    """What someone else made with the model, on a machine that lacks it."""
    sa.train(scenes, features=RECIPE, jobs=1).model.save(tmp_path / "trained.model")
    pipeline = make_pipeline(learn.Extractor(RECIPE, jobs=1), StandardScaler())
    learn.save(pipeline.fit(sorted(scenes.glob("bells/*"))), tmp_path / "saved.model")
    sa.export_features(scenes / "bells/0.wav", RECIPE, tmp_path / "export.parquet", jobs=1)
    (tmp_path / "recipe.txt").write_text(f"statistics(mfcc)\nstack({RECIPE})")
    hub.empty_cache()
    return tmp_path


def test_nothing_that_a_file_names_is_fetched_unasked(hub, files, scenes, cli):
    for opening in [
        lambda: sa.load_model(files / "trained.model"),
        lambda: learn.load(files / "saved.model"),
        lambda: F.learned(model=files / "saved.model"),
        lambda: ModelFile(files / "saved.model").estimator,
        lambda: sa.load_recipe(files / "export.parquet"),
        lambda: sa.load_recipe(files / "recipe.txt"),
    ]:
        with pytest.raises(sa.SoundalikeError, match=f"{NAME}.*SOUNDALIKE_DOWNLOAD=yes"):
            opening()
    line = cli.error("predict", files / "trained.model", scenes)
    assert "trained.model" in line
    assert "SOUNDALIKE_DOWNLOAD=yes" in line
    assert hub.fetched == []


def test_an_index_fetches_nothing_unasked(hub, scenes, cli):
    cli.ok("index", scenes, "--method", RECIPE, "--jobs", 1)
    hub.empty_cache()
    assert "SOUNDALIKE_DOWNLOAD=yes" in cli.error("index", scenes, "--jobs", 1)
    assert "SOUNDALIKE_DOWNLOAD=yes" in cli.error("search", scenes, "bells/0.wav")
    assert hub.fetched == []


def test_consent_fetches_it_whole_and_then_it_needs_no_question(hub, files, scenes, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SOUNDALIKE_DOWNLOAD", "yes")
        sa.load_model(files / "trained.model")
    assert "model.safetensors" in hub.fetched
    hub.fetched.clear()
    forget_plans()
    assert len(sa.predict(files / "trained.model", scenes, jobs=1)) == 9
    assert hub.fetched == []


def test_settings_without_weights_are_not_a_model_on_disk(hub, files):
    F.embedding(model=NAME, layer=0)
    assert hub.fetched == ["config.json", "preprocessor_config.json"]
    with pytest.raises(sa.SoundalikeError, match="SOUNDALIKE_DOWNLOAD"):
        sa.load_model(files / "trained.model")


def test_a_terminal_is_asked(hub, files, monkeypatch, capsys):
    keyboard = io.StringIO("\nn\ny\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    monkeypatch.setattr("os.isatty", lambda descriptor: True)
    for _ in range(2):
        with pytest.raises(sa.SoundalikeError, match="not on this machine"):
            sa.load_model(files / "trained.model")
    assert hub.fetched == []
    assert sa.load_model(files / "trained.model").classes == ["bells", "crickets", "engine"]
    assert capsys.readouterr().err.count("trained.model, is not on this machine. Download it") == 3


def test_a_model_that_the_user_names_is_downloaded(hub):
    assert sa.extract(noise(0.5, rate=16000), RECIPE, rate=16000).values.shape == (1, 16)
    assert "model.safetensors" in hub.fetched
