"""Search by a pretrained encoder's embeddings and, with CLAP, by text."""

from pathlib import Path

from soundalike.arrays import Array
from soundalike.errors import require
from soundalike.features.pretrained import CLAP
from soundalike.features.pretrained import embedding as embedded
from soundalike.io.encoders import Encoder
from soundalike.similarity.learned import CentredSpace, CosineSpace
from soundalike.similarity.method import Method, method


@method
def embedding(*, model: Path | str = CLAP, layer: int | None = None) -> Method:
    """Cosine distance between the embeddings of a pretrained encoder, named on Hugging Face or saved in a folder."""
    # CLAP was trained on the plain cosine between sound and text.
    space = CosineSpace if Encoder(str(model)).reads_text else CentredSpace
    return Method(embedded(model=model, layer=layer), space)


def text_signature(method: Method, text: str) -> Array:
    """A query, shaped (1, 1, columns), for the sounds that `text` describes."""
    require(method.name == "embedding", f"the method {method.name} cannot search by text; use embedding")
    return Encoder(str(method.options["model"])).embed_text(text)[None, None]
