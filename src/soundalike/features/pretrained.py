"""Embeddings from a pretrained audio encoder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.features.representations import audio
from soundalike.graph import Block, Node, feature
from soundalike.graph.recipe import Definition
from soundalike.io.encoders import AST, Encoder

CLAP = "laion/clap-htsat-unfused"


@feature
def embedding(
    *, model: Path | str = CLAP, layer: int | None = None, seconds: float | None = None, hop: float | None = None
) -> Node:
    """A pretrained encoder's vector for each stretch of `seconds`, or for the whole clip (Serizel et al. 2017, 4.1).

    `model` is a Hugging Face name or a folder, and needs the extra `embeddings`. CLAP gives its audio embedding.
    Whisper, AST, wav2vec 2.0, HuBERT and WavLM give the mean over time of hidden `layer`, by default the middle one.
    Stretches start `hop` seconds apart. One of over 10 s gets the mean of its equal parts.
    """
    encoder = Encoder(str(model))
    require(layer is None or not encoder.reads_text, f"{model}: a CLAP model has one embedding, and no layer to choose")
    depth = encoder.layers // 2 if layer is None else layer
    require(0 <= depth <= encoder.layers, f"layer must be between 0 and {encoder.layers}")
    if encoder.kind == AST:
        return _ast_embedding(model=model, layer=depth, seconds=seconds, hop=hop)
    return _embedded(encoder, depth, seconds, hop)


@partial(Definition, version=2)
def _ast_embedding(*, model: Path | str, layer: int, seconds: float | None, hop: float | None) -> Node:
    """A call of its own, so that its version is in the keys of AST models only."""
    return _embedded(Encoder(str(model)), layer, seconds, hop)


def _embedded(encoder: Encoder, layer: int, seconds: float | None, hop: float | None) -> Node:
    def batched(device: str, stretches: Sequence[Block]) -> list[Array]:
        return [encoder.embed(samples[:, 0], layer, device)[None] for samples in stretches]

    def compute(stretch: Block) -> Array:
        return batched("cpu", [stretch])[0]

    columns = [f"embedding_{i}" for i in range(encoder.width)]
    return audio(rate=encoder.rate).pool(compute, seconds=seconds, hop=hop, batched=batched, columns=columns)
