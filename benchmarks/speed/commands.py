"""Every command, as a new process and then again inside one that has run it before."""

import io
import shutil
import subprocess
from contextlib import redirect_stderr, redirect_stdout

from harness import SOUNDALIKE, command, seconds

from soundalike.cli import soundalike
from speed.timing import cold, shown, table, versus

LOADING = """
import sys, pathlib, librosa, numpy
files = sorted(pathlib.Path(sys.argv[1]).rglob("*.wav"))
spectral = dict(n_fft=1024, hop_length=512)
"""
PEER_SCRIPTS = {
    "features": f"""{LOADING}
cepstra = [librosa.feature.mfcc(y=librosa.load(each)[0], n_mfcc=13, n_mels=40, **spectral) for each in files]
numpy.savez(sys.argv[2], *cepstra)
""",
    "plot": f"""{LOADING}
from matplotlib import pyplot
levels = librosa.amplitude_to_db(abs(librosa.stft(librosa.load(files[0])[0], **spectral)))
pyplot.imshow(levels, aspect="auto", origin="lower"), pyplot.colorbar(), pyplot.savefig(sys.argv[2] + ".png")
""",
}


def in_this_process(*arguments):
    def work():
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            soundalike.main(list(map(str, arguments)), standalone_mode=False)

    return work


def until_it_serves(*arguments):
    def work():
        line = [*SOUNDALIKE, *map(str, arguments)]
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            assert server.stdout.readline().startswith(b"http")
            server.terminate()

    return work


def without_index(folder):
    shutil.rmtree(folder / ".soundalike", ignore_errors=True)


def lines(material):
    """For each command in turn: its arguments for the clip, the folder and the long recording, where they apply."""
    out, folder, one = material.scratch, material.folder, ["-j", 1]
    files = [material.second_file, None, material.long_file]
    folders = [material.second_file.parent, folder, material.long_file.parent]
    return {
        "--help": [[], None, None],
        "demo": [None, [out / "demo"], None],
        "features": [[each, "-f", "mfcc", "-o", out / "out.npz", *one] for each in folders],
        "plot": [each and [each, "-o", out / "out.png"] for each in files],
        "distances": [[each, "-o", out / "out.csv", *one] for each in folders],
        "evaluate": [None, [folder, *one], None],
        "experiment": [None, [material.files[0].parents[1], "--trials", 1, *one], None],
        "train": [None, [folder, "-o", out / "out.model", *one], None],
        "predict": [[out / "out.model", each, *one] for each in folders],
        "index": [[each, *one] for each in folders],
        "search": [[each, material.second_file] for each in folders],
        **{name: [[each] for each in folders] for name in ("status", "labels")},
        **{name: [None, [folders[1]], [folders[2]]] for name in ("clusters", "unusual")},
        "explore": [[each, "--no-browser", "--port", 0] for each in folders],
    }


def cell(name, arguments, material):
    if arguments is None:
        return ""
    if name == "explore":
        return shown(seconds(until_it_serves(name, *arguments)))

    def timed(work):
        if name == "index":
            without_index(arguments[0])
        elif name == "demo":
            shutil.rmtree(arguments[0], ignore_errors=True)
        return seconds(work)

    first = timed(command(*SOUNDALIKE, name, *arguments))
    if name in PEER_SCRIPTS:
        folder = arguments[0] if arguments[0].is_dir() else arguments[0].parent
        start = versus(first, cold(PEER_SCRIPTS[name], folder, material.scratch / "peer")[0])
    else:
        start = shown(first)
    if first > 4:  # start-up is a small part of it
        return start
    return f"{start} / {shown(min(timed(in_this_process(name, *arguments)) for _ in range(2 if first < 1.5 else 1)))}"


def rows(material):
    every = lines(material)
    missing = set(soundalike.list_commands(None)) - set(every)
    assert not missing, f"no row for {missing}"
    needs = {"predict": "train"} | dict.fromkeys(
        ["search", "status", "labels", "clusters", "unusual", "explore"], "index"
    )
    for name, inputs in every.items():
        if material.wants(name):
            yield f"`{name}`", *(cell(name, arguments, material) for arguments in inputs)
        elif any(material.wants(later) for later, earlier in needs.items() if earlier == name):
            for arguments in filter(None, inputs):
                command(*SOUNDALIKE, name, *arguments)()


def report(material):
    header = ["command", "1 s clip", f"{len(material.clips)} files of 5 s", f"{material.minutes} min"]
    table(
        "Commands on 44.1 kHz WAV: new process, beside a librosa script / warm, where that takes under 4 s",
        header,
        rows(material),
    )
