"""`embedding` beside the same network called through transformers. Random weights cost the same as trained ones."""

from functools import cache, partial

import soxr
import torch
import transformers
from harness import best_times

import soundalike as sa
from speed.material import RATE
from speed.timing import best, cold, table, versus

OURS = "import sys, soundalike as sa; sa.extract(sys.argv[2], sa.features.embedding(model=sys.argv[1]))"
THEIRS = """
import sys, soundfile
from speed.encoders import through_transformers
through_transformers(sys.argv[1], *soundfile.read(sys.argv[2], dtype="float32"))
"""


def saved(material, name):
    """A folder with CLAP or Whisper-tiny at its real size."""
    transformers.utils.logging.disable_progress_bar()
    if name == "CLAP":
        model, features = transformers.ClapModel(transformers.ClapConfig()), transformers.ClapFeatureExtractor
        features = features(truncation="rand_trunc")
    else:
        model, features = (
            transformers.WhisperModel(transformers.WhisperConfig()),
            transformers.WhisperFeatureExtractor(),
        )
    for part in (model, features):
        part.save_pretrained(material.scratch / name)
    return material.scratch / name


@cache
def loaded(folder):
    return transformers.AutoModel.from_pretrained(folder), transformers.AutoFeatureExtractor.from_pretrained(folder)


def through_transformers(folder, samples, rate):
    model, features = loaded(folder)
    wanted = features.sampling_rate
    inputs = features(soxr.resample(samples, rate, wanted), sampling_rate=wanted, return_tensors="pt")
    with torch.inference_mode():
        if model.config.model_type == "clap":
            return model.get_audio_features(**inputs)
        model.encoder.layers = model.encoder.layers[:2]  # as far as the layer that `embedding` takes
        return model.encoder(**inputs).last_hidden_state.mean(dim=1)


def rows(material):
    for name in ("CLAP", "Whisper-tiny"):
        folder = saved(material, name)
        node = sa.features.embedding(model=folder)
        cells = [
            versus(
                *best_times(*(partial(cold, code, folder, material.second_file) for code in (OURS, THEIRS)), repeats=2)
            )
        ]
        for samples in (material.second, material.long[: 10 * RATE]):
            works = partial(sa.extract, samples, node, rate=RATE), partial(through_transformers, folder, samples, RATE)
            best(*works, budget=0)
            cells.append(versus(*best(*works, budget=2)))
        yield name, *cells


def report(material):
    if material.wants("embedding"):
        table(
            "`embedding` beside transformers", ["network", "new process, 1 s clip", "1 s clip", "10 s"], rows(material)
        )
