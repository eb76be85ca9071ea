import json
import shutil
import string

import numpy as np
import pytest
from sounds import noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.graph.batching import on_device
from soundalike.similarity import as_method
from soundalike.similarity.embedding import text_signature

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}


@pytest.fixture(scope="module")
def clap(tmp_path_factory):
    """A folder with a very small CLAP model of random weights."""
    folder = tmp_path_factory.mktemp("clap")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "\u0120", *string.ascii_lowercase]
    tokenizer = transformers.RobertaTokenizer(vocab={token: i for i, token in enumerate(tokens)}, merges=[])
    audio = {"patch_embeds_hidden_size": 4, "hidden_size": 32, "depths": [1] * 4, "num_attention_heads": [1] * 4}
    text = SMALL | {"vocab_size": len(tokens), "max_position_embeddings": 40}
    torch.manual_seed(0)
    config = transformers.ClapConfig(text_config=text, audio_config=audio, projection_dim=12)
    transformers.ClapModel(config).save_pretrained(folder)
    extractor = transformers.ClapFeatureExtractor(truncation="rand_trunc")
    transformers.ClapProcessor(feature_extractor=extractor, tokenizer=tokenizer).save_pretrained(folder)
    return folder


def test_clap_distances_are_those_of_the_model_itself(clap):
    clips, method = [tone(900, rate=48000), noise(2, rate=48000)], as_method(f"embedding(model={str(clap)!r})")
    signatures = np.array([sa.extract(clip, method.signature, rate=48000).values for clip in clips])
    distances = method.space(signatures, np.arange(2)).search(text_signature(method, "dog barking"))
    processor, model = transformers.ClapProcessor.from_pretrained(clap), transformers.ClapModel.from_pretrained(clap)
    with torch.no_grad():
        output = model(**processor(text=["dog barking"], audio=clips, sampling_rate=48000, return_tensors="pt"))
    np.testing.assert_allclose(signatures[:, 0], output.audio_embeds, atol=1e-5)
    np.testing.assert_allclose(distances, 1 - (output.audio_embeds @ output.text_embeds[0]).numpy(), atol=1e-5)
    assert text_signature(method, "a very long text " * 50).shape == (1, 1, 12)


def test_an_encoder_on_a_device_agrees_with_the_cpu(clap, device, caplog):
    samples, node = noise(5, rate=48000), F.embedding(model=clap, seconds=2)
    here, there = (sa.extract(samples, each, rate=48000).values for each in (node, *on_device([node], device)))
    np.testing.assert_allclose(there, here, atol=1e-4)
    assert "idle" not in caplog.text


def test_a_long_clip_is_the_mean_of_its_parts_and_never_cropped_at_random(clap):
    samples = np.concatenate([tone(900, 8, rate=48000), noise(8, rate=48000)])
    whole, parts = (sa.extract(samples, F.embedding(model=clap, seconds=s), rate=48000).values for s in (None, 8))
    np.testing.assert_allclose(whole[0], parts.mean(axis=0), atol=1e-6)


def test_a_folder_is_indexed_by_its_absolute_path_and_content(clap, scenes, cli, monkeypatch, tmp_path):
    shutil.copytree(clap, tmp_path / "encoder")
    monkeypatch.chdir(tmp_path)
    key = F.embedding(model="encoder").key
    cli.ok("index", scenes, "--method", "embedding(model='encoder')", "--jobs", 1)
    monkeypatch.chdir(scenes)
    (hit,) = cli.json("search", scenes, "bells/0.wav", "--method", "embedding", "-k", 1, "--include-self")
    assert (hit["file"], hit["distance"]) == ("bells/0.wav", pytest.approx(0, abs=1e-5))
    (tmp_path / "encoder/model.safetensors").write_bytes(b"cut short")
    assert F.embedding(model=tmp_path / "encoder").key != key
    with pytest.raises(sa.SoundalikeError, match="encoder: cannot be loaded"):
        sa.extract(scenes / "bells/0.wav", F.embedding(model=tmp_path / "encoder"))


@pytest.mark.parametrize(
    ("name", "features", "options"),
    [
        ("Wav2Vec2", "Wav2Vec2", {"conv_dim": [8] * 7}),
        ("Hubert", "Wav2Vec2", {"conv_dim": [8] * 7}),
        ("WavLM", "Wav2Vec2", {"conv_dim": [8] * 7}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_other_encoders_give_the_mean_of_a_hidden_layer(name, features, options, tmp_path, device):
    model = transformers.AutoModel.from_config(getattr(transformers, f"{name}Config")(**SMALL, **options)).eval()
    extractor, samples = getattr(transformers, f"{features}FeatureExtractor")(), noise(0.5, rate=16000)
    model.save_pretrained(tmp_path)
    extractor.save_pretrained(tmp_path)
    with torch.no_grad():
        states = model(**extractor(samples, sampling_rate=16000, return_tensors="pt"), output_hidden_states=True)
    found = sa.extract(samples, F.embedding(model=tmp_path), rate=16000).values
    np.testing.assert_allclose(found, states.hidden_states[1].mean(dim=1), atol=1e-5)
    (placed,) = on_device([F.embedding(model=tmp_path)], device)
    np.testing.assert_allclose(sa.extract(samples, placed, rate=16000).values, found, atol=1e-3)
    assert np.isfinite(sa.extract(samples[:5], F.embedding(model=tmp_path), rate=16000).values).all()


def small_ast(folder, frames):
    torch.manual_seed(0)
    model = transformers.ASTModel(transformers.ASTConfig(max_length=frames, **SMALL)).eval()
    extractor = transformers.ASTFeatureExtractor(max_length=frames)
    model.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return model, extractor


@pytest.mark.parametrize("seconds", [0.19, 0.5, 3.0])
@pytest.mark.filterwarnings("ignore")
def test_ast_gives_the_mean_of_the_patches_that_hold_no_padding(tmp_path, seconds, device):
    model, extractor = small_ast(tmp_path, 400)
    samples = noise(seconds, rate=16000)
    spectra = extractor(samples, sampling_rate=16000, return_tensors="pt")["input_values"]
    # The patches that hear the padding are those to which a NaN there spreads.
    marked = torch.where(spectra == spectra[0, -1, 0], torch.nan, spectra)
    with torch.no_grad():
        is_audio = model.embeddings.patch_embeddings(marked)[0, :, 0].isfinite()
        patches = model(spectra, output_hidden_states=True).hidden_states[1][0, 2:]
    (node,) = on_device([F.embedding(model=tmp_path)], device)
    np.testing.assert_allclose(sa.extract(samples, node, rate=16000).values[0], patches[is_audio].mean(0), atol=1e-3)
    assert np.isfinite(sa.extract(samples[:5], node, rate=16000).values).all()


@pytest.mark.filterwarnings("ignore")
def test_an_ast_made_for_short_inputs_hears_all_of_a_long_one(tmp_path):
    small_ast(tmp_path, 100)
    samples = np.concatenate([noise(1, rate=16000), tone(900, 1, rate=16000)])
    whole, parts = (sa.extract(samples, F.embedding(model=tmp_path, seconds=s), rate=16000).values for s in (None, 1))
    np.testing.assert_allclose(whole[0], parts.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "released_key", "is_kept"),
    [
        ("wav2vec2", "657f19699c74a6ec03a02e154119ba5e", True),
        ("audio-spectrogram-transformer", "d1f52ab69df884c31e26994a728ce355", False),
    ],
)
def test_only_the_key_of_ast_differs_from_that_of_release_0_1_0(tmp_path, kind, released_key, is_kept):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind, **SMALL}))
    (tmp_path / "preprocessor_config.json").write_text('{"sampling_rate": 16000}')
    assert (F.embedding(model=tmp_path).key == released_key) == is_kept


def test_whisper_without_padding_equals_a_whisper_made_for_that_length(tmp_path, device):
    sizes = {"d_model": 16, "encoder_attention_heads": 2, "decoder_attention_heads": 2, "decoder_layers": 1}
    model = transformers.WhisperModel(transformers.WhisperConfig(max_source_positions=50, **sizes)).eval()
    extractor, samples = transformers.WhisperFeatureExtractor(chunk_length=1), noise(1, rate=16000)
    with torch.no_grad():
        states = model.encoder(
            **extractor(samples, sampling_rate=16000, return_tensors="pt"), output_hidden_states=True
        )
    model.config.max_source_positions = 1500
    model.encoder.embed_positions = torch.nn.Embedding.from_pretrained(
        model.encoder.embed_positions.weight.repeat(30, 1)
    )
    model.save_pretrained(tmp_path)
    transformers.WhisperFeatureExtractor().save_pretrained(tmp_path)
    for layer in (0, 2, 4):
        found = sa.extract(samples, F.embedding(model=tmp_path, layer=layer), rate=16000).values
        np.testing.assert_allclose(found, states.hidden_states[layer].mean(dim=1), atol=1e-5)
    (placed,) = on_device([F.embedding(model=tmp_path, layer=4)], device)
    np.testing.assert_allclose(sa.extract(samples, placed, rate=16000).values, found, atol=1e-3)


def test_real_weights_find_the_same_kind_of_scene(scenes):
    try:
        method = as_method("embedding(model='openai/whisper-tiny')")
        signatures = np.array([sa.extract(file, method.signature).values for file in sorted(scenes.rglob("*.wav"))])
    except sa.SoundalikeError as error:
        pytest.skip(f"the model could not be downloaded: {error}")
    nearest = np.argsort(method.space(signatures, np.arange(9)).distances(signatures), axis=1)[:, 1]
    assert (nearest // 3 == np.arange(9) // 3).all()
    with pytest.raises(sa.SoundalikeError, match="cannot read text"):
        text_signature(method, "dog barking")


def test_what_is_no_audio_encoder_is_named(clap, tmp_path):
    def problem(**options):
        with pytest.raises(sa.SoundalikeError) as caught:
            F.embedding(**options)
        return str(caught.value)

    assert "no such folder" in problem(model="./absent")
    assert "holds no config.json" in problem(model=tmp_path)
    assert "no layer to choose" in problem(model=clap, layer=1)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    assert "of type bert" in problem(model=tmp_path)
    with pytest.raises(sa.SoundalikeError, match="mfcc cannot search by text"):
        text_signature(as_method("mfcc"), "dog")


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr("soundalike.extras.import_module", lambda name: __import__(f"absent_{name}"))
    with pytest.raises(sa.SoundalikeError, match=r'pip install "\.\[embeddings\]"'):
        F.embedding(model="some/encoder")
