"""Mutate recipes, tables, metadata and audio files. The only error allowed is a `SoundalikeError`.

Usage: python parser_fuzz.py [CASES]
"""

import random
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

from harness import row, scratch

from soundalike.errors import SoundalikeError
from soundalike.features.extraction import as_node
from soundalike.io.audio import Decoder
from soundalike.io.deployments import Deployment, Deployments, read_deployments
from soundalike.io.labels import read_labels
from soundalike.io.metadata import Metadata, read_metadata
from soundalike.similarity import as_method

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from encoders import chunk, encode, wav_bytes
from sounds import noise

CASES = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
TOKENS = [
    *(bytes([each]) for each in b"\0\xff\n\t,;\"'\\()[]=-.:0/"),
    *(b"9" * 30, b"1e999", b"nan", b"-1", b"None", b"\xff" * 4, bytes(4), "\u0663\u00e9".encode(), b"(" * 300),
]
RAVEN = (
    b"Selection\tView\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tSpecies\n1\tW\t3\t4\ta.wav\t1\tx\n"
)
LABELS = [
    b"file;start;end;label\r\na.wav;1,5;0:02,5;owl\r\n",
    b"1.5\t2\towl\n\\\t100\t900\n",
    b"a.wav\tx\t1\t2\tcar\n",
    RAVEN,
]
NAMES = [
    b"5E88607C.WAV",
    b"S4A_0+1_20190522_001500.wav",
    b"7001.220411121029.wav",
    b"2022-08-15T09:11:56.5+10:00_-12.3+130.9.wav",
    b"2022-08-15 at 9.11.56 PM (UTC-3:30).wav",
]
CHUNKS = {
    b"guan": b"Model: SM4\nTimestamp: 2021-06-01T23:10:05.250-05:00\nLoc Position: 45.5 -6.25\n",
    b"LIST": b"INFOICMTRecorded at 10:25:00 04/05/2020 (UTC+5:30) by AudioMoth 24526B065D325963",
    b"bext": bytes(256) + b"ZOOM".ljust(64, b"\0") + b"2020-01-0110:00:00",
    b"wamd": b"\5\0\x19\0\0\0" + b"2021-06-21 20:57:06-03:00" + b"\x14\0\x10\0\0\0" + b",45.78,N,64.23,W",
}


def mutated(seed, random):
    content = bytearray(seed)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(min(len(content), random.choice([100, len(content)])) + 1)
        new = random.choice([random.choice(TOKENS), random.randbytes(1), b"", content[at : at + 20]])
        content[at : at + random.choice([0, 1, len(new), 9])] = new
    return bytes(content)


def recipe(path):
    text = path.read_text(errors="replace")
    with suppress(SoundalikeError):
        as_method(text)
    as_node(text)


def deployments(path):
    Deployments(read_deployments(path, path.parent)).describe_all({"north/20190522_001500.wav": Metadata()})


def name(path):
    Deployments([Deployment(zone="Europe/Paris")]).describe_all({path.read_text(errors="replace"): Metadata()})


def pattern(path):
    Deployments(pattern=path.read_text(errors="replace")).describe_all({"22May2019/a_001500+0200.wav": Metadata()})


def audio(path):
    with Decoder(path) as decoder:
        Deployments().describe_all({"a.wav": read_metadata(path, decoder.tags)})
        decoder.survey()
        for start in (0, 9):
            sum(map(len, decoder.blocks(start)))


def fuzz(what, read, seeds, folder, cases=CASES):
    chance = random.Random(0)
    path = folder / "a.txt"
    failures = 0
    slowest = 0.0
    for _ in range(cases):
        path.write_bytes(mutated(chance.choice(seeds), chance))
        began = time.perf_counter()
        try:
            read(path)
        except SoundalikeError:
            pass
        except Exception:
            failures += 1
            if failures <= 3:
                print(path.read_bytes()[:200], traceback.format_exc(limit=-2), file=sys.stderr)
        slowest = max(slowest, time.perf_counter() - began)
    row(f"{cases:,} mutated {what}", f"{failures} unclear errors; slowest {slowest:.2f} s", "0", not failures)


if __name__ == "__main__":
    with scratch() as folder:
        recipes = [b"statistics(cepstrum(mel(spectrum(size=512), bands=40)), seconds=1.5)", b"nmf(rank=50, keep=None)"]
        fuzz("recipes", recipe, recipes, folder)
        fuzz("label files", lambda path: read_labels(folder, ["a.wav", "b.wav"], path), LABELS, folder)
        table = b"folder,site,timezone,clock,lat\nnorth,Ridge,Europe/Paris,UTC+5:30,46.2\n"
        fuzz("deployment tables", deployments, [table], folder, CASES // 10)
        fuzz("file names", name, NAMES, folder)
        fuzz("time patterns", pattern, [b"%d%b%Y/*_%H%M%S%z", b"%s"], folder)
        wavs = [wav_bytes(noise(0.002), 22050, before=chunk(*each)) for each in CHUNKS.items()]
        fuzz("WAV headers and metadata", audio, wavs, folder)
        codecs = {"flac": "flac", "mp3": "libmp3lame", "ogg": "vorbis", "m4a": "aac", "aac": "aac", "webm": "libopus"}
        files = [encode(folder / f"a.{kind}", [noise(3.7)] * 2, 8000, codec) for kind, codec in codecs.items()]
        fuzz("compressed files", audio, [file.read_bytes() for file in files], folder, CASES // 10)
