"""Files as field recorders write them."""

import struct

import numpy as np

COMMENT = "Recorded at 05:00:00 10/05/2023 (UTC) by AudioMoth 0123456789ABCDEF. Amplitude threshold was 5%."


def triggered(path, pieces, rate=8000, comment=COMMENT):
    """An AudioMoth's triggered file. A piece is samples, or a count of blocks of 256 samples that were left out.

    Returns the samples with the silence put back, as integers.
    """
    text = comment.encode().ljust(424, b"\0")
    stored, true = [np.ones(12, "<i2")], [np.ones(12, "<i2")]  # the header ends 12 samples short of a block
    for piece in pieces:
        if isinstance(piece, int):
            bits = [1 if piece >> place & 1 else -1 for place in range(32)]
            stored.append(np.array(bits + [0] * 224, "<i2"))
            true.append(np.zeros(256 * piece, "<i2"))
        else:
            samples = (32767 * piece[: len(piece) // 256 * 256]).astype("<i2")
            stored.append(samples)
            true.append(samples)
    audio = np.concatenate(stored).tobytes()
    chunks = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)
    chunks += struct.pack("<4sI4s4sI", b"LIST", 436, b"INFO", b"ICMT", 424) + text
    chunks += struct.pack("<4sI", b"data", len(audio)) + audio
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack("<4sI4s", b"RIFF", 4 + len(chunks), b"WAVE") + chunks)
    return np.concatenate(true)
