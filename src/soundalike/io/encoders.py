"""Pretrained audio encoders, from the Hugging Face hub or a folder that `save_pretrained` wrote."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import to_numpy, torch_device
from soundalike.errors import SoundalikeError, require
from soundalike.extras import import_extra

WAVEFORM_MODELS = ("wav2vec2", "hubert", "wavlm")
MODELS = ("clap", "whisper", "audio-spectrogram-transformer", *WAVEFORM_MODELS)

WINDOW = 10.0
"""Seconds that a model hears at once. CLAP would crop a longer input at random."""

SHORTEST = 0.1


class Encoder:
    """A model's shape, read from its small JSON files. Weights load on first use, and never with code of their own."""

    def __init__(self, source: str) -> None:
        self.source, self._lock, self._device = source, Lock(), "cpu"
        config = self._settings("config.json")
        self.kind = str(config.get("model_type"))
        require(self.kind in MODELS, f"{source}: is a model of type {self.kind}, not one of {', '.join(MODELS)}")
        audio = self._settings("preprocessor_config.json", "processor_config.json")
        self.reads_text = self.kind == "clap"
        names = {"clap": ("projection_dim", ""), "whisper": ("d_model", "encoder_layers")}
        width, layers = names.get(self.kind, ("hidden_size", "num_hidden_layers"))
        try:
            self.rate = int(audio.get("feature_extractor", audio)["sampling_rate"])
            self.width, self.layers = int(config[width]), int(config[layers]) if layers else 0
        except (KeyError, TypeError, ValueError) as error:
            raise SoundalikeError(f"{source}: its settings lack a number: {error}") from None

    def embed(self, samples: Array, layer: int, device: str = "cpu") -> Array:
        """One vector for mono samples at `rate`: the mean over time, and over equal windows of a long input."""
        samples = np.pad(samples, (0, max(0, round(SHORTEST * self.rate) - len(samples))))
        windows = np.array_split(samples, -(-len(samples) // round(WINDOW * self.rate)))
        with self._running_on(device):
            return np.asarray(np.mean([to_numpy(self._embed(window, layer)) for window in windows], axis=0))

    def embed_text(self, text: str) -> Array:
        """A vector in the same space as those of `embed`."""
        require(self.reads_text, f"{self.source}: cannot read text; that takes a CLAP model")
        require(text.strip(), "the text to search for is empty")
        with self._loading() as transformers:
            tokenizer = transformers.AutoTokenizer.from_pretrained(self.source, trust_remote_code=False)
        longest = self._model.config.text_config.max_position_embeddings - 2
        tokens = tokenizer([text], truncation=True, max_length=longest, return_tensors="pt")
        with self._running_on("cpu"):
            vectors = self._model.get_text_features(tokens["input_ids"], tokens["attention_mask"]).pooler_output
            return to_numpy(vectors[0])

    @contextmanager
    def _running_on(self, device: str) -> Iterator[None]:
        with self._lock:
            if device != self._device:
                self._model.to(torch_device(device))
                self._device = device
            with import_extra("torch", "embeddings").inference_mode():
                yield

    def _embed(self, samples: Array, layer: int) -> Any:
        def inputs(**options: Any) -> Any:
            return self._features(samples, sampling_rate=self.rate, return_tensors="pt", **options).to(self._device)

        model = self._model
        if self.kind == "clap":
            truncation = "fusion" if model.config.audio_config.enable_fusion else "rand_trunc"
            return model.get_audio_features(**inputs(truncation=truncation)).pooler_output[0]
        if self.kind == "whisper":
            spectra = inputs(padding="longest")["input_features"]
            return _whisper_states(model.encoder, spectra, layer)[0].mean(dim=0)
        states = model(**inputs(), output_hidden_states=True).hidden_states
        return states[layer][0].mean(dim=0)

    @cached_property
    def _model(self) -> Any:
        with self._loading() as transformers:
            model, report = transformers.AutoModel.from_pretrained(
                self.source, trust_remote_code=False, weights_only=True, output_loading_info=True
            )
        # transformers fills in what is missing at random. A mask's embedding serves only in training.
        missing = sorted(name for name in report["missing_keys"] if "masked_spec_embed" not in name)
        require(not missing, f"{self.source}: its weights lack {', '.join(missing[:3])}")
        return model.float().eval()

    @cached_property
    def _features(self) -> Any:
        with self._loading() as transformers:
            return transformers.AutoFeatureExtractor.from_pretrained(self.source, trust_remote_code=False)

    @contextmanager
    def _loading(self) -> Iterator[Any]:
        import_extra("torch", "embeddings")
        transformers = import_extra("transformers", "embeddings")
        logging = transformers.utils.logging
        verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()  # each worker would list the layers that an encoder does not need
        logging.disable_progress_bar()
        try:
            yield transformers
        except Exception as error:  # the hub, safetensors and PyTorch each have errors of their own
            raise SoundalikeError(f"{self.source}: cannot be loaded: {_first_line(error)}") from error
        finally:
            logging.set_verbosity(verbosity)
            if has_bars:
                logging.enable_progress_bar()

    def _settings(self, *names: str) -> dict[str, Any]:
        path = self._find(names)
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise SoundalikeError(f"{path}: cannot be read: {error}") from None

    def _find(self, names: tuple[str, ...]) -> Path:
        if (folder := Path(self.source)).is_dir():
            found = [folder / name for name in names if (folder / name).is_file()]
            require(found, f"{folder}: holds no {names[0]}; save the model and its processor there")
            return found[0]
        require(not folder.is_absolute() and not self.source.startswith((".", "~")), f"{folder}: no such folder")
        hub, failures = import_extra("huggingface_hub", "embeddings"), []
        for name in names:
            if isinstance(cached := hub.try_to_load_from_cache(self.source, name), str):
                return Path(cached)
            try:
                return Path(hub.hf_hub_download(self.source, name))
            except Exception as error:
                failures.append(_first_line(error))
        raise SoundalikeError(f"{self.source}: is no folder, and cannot be downloaded from Hugging Face: {failures[0]}")


def _whisper_states(encoder: Any, spectra: Any, layer: int) -> Any:
    """Whisper insists on 30 s. Showing it fewer positions and layers spares the padding, which is most of the work."""
    torch = import_extra("torch", "embeddings")
    count = spectra.shape[-1] // 2
    whole = encoder.embed_positions, encoder.config.max_source_positions, encoder.layers, encoder.layer_norm
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(whole[0].weight[:count])
    encoder.config.max_source_positions, encoder.layers = count, whole[2][:layer]
    encoder.layer_norm = whole[3] if layer == len(whole[2]) else torch.nn.Identity()
    try:
        return encoder(spectra[..., : 2 * count]).last_hidden_state
    finally:
        encoder.embed_positions, encoder.config.max_source_positions, encoder.layers, encoder.layer_norm = whole


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0]
