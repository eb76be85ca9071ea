"""Embeddings from a pretrained audio encoder."""

from collections.abc import Sequence
from pathlib import Path

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.features.representations import audio
from soundalike.graph import Block, Node, feature
from soundalike.io.encoders import Encoder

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

    def batched(device: str, stretches: Sequence[Block]) -> list[Array]:
        return [encoder.embed(samples[:, 0], depth, device)[None] for samples in stretches]

    columns = [f"embedding_{i}" for i in range(encoder.width)]
    return audio(rate=encoder.rate).pool(
        lambda each: batched("cpu", [each])[0], seconds=seconds, hop=hop, batched=batched, columns=columns
    )
