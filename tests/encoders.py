"""Write audio in the formats, and with the faults, that recorders produce."""

import struct
from fractions import Fraction

import av
import numpy as np

LAYOUTS = {1: "mono", 2: "stereo", 4: "quad", 6: "5.1", 8: "7.1", 16: "hexadecagonal"}


def encode(path, samples, rate, codec, container=None, tags=None, quality=None, **muxing):
    """Encode float samples, shaped (time,) or (channels, time). A `quality` asks for a variable bit rate."""
    channels = np.atleast_2d(samples).astype(np.float32)
    layout = LAYOUTS[len(channels)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=container, container_options=muxing) as file:
        file.metadata.update(tags or {})
        options = {"strict": "-2"} | ({"flags": "+qscale", "global_quality": str(118 * quality)} if quality else {})
        stream = file.add_stream(codec, rate=rate, layout=layout, options=options)
        for at in range(0, channels.shape[1], 2**16):
            packed = np.ascontiguousarray(channels[:, at : at + 2**16].T).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
            frame.sample_rate, frame.pts, frame.time_base = rate, at, Fraction(1, rate)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path


def chunk(name, content, size=None, order="<"):
    return name + struct.pack(f"{order}I", len(content) if size is None else size) + content + bytes(len(content) % 2)


def wav_bytes(samples, rate, *, before=b"", after=b"", size=None, order="<"):
    """A 16-bit WAV file, with chunks `before` and `after` its audio, whose header claims `size` bytes of it."""
    channels = np.atleast_2d(samples)
    count = len(channels)
    layout = struct.pack(f"{order}HHIIHH", 1, count, rate, 2 * count * rate, 2 * count, 16)
    audio = np.rint(channels.T * 32768).astype(f"{order}i2").tobytes()
    body = chunk(b"fmt ", layout, order=order) + before + chunk(b"data", audio, size, order) + after
    return chunk(b"RIFF" if order == "<" else b"RIFX", b"WAVE" + body, order=order)
