"""Every registered feature, through `sa.extract`. Peers read their files with soundfile."""

from collections import deque
from functools import partial

import numpy as np
import soundfile
from harness import best_times, scratch

import soundalike as sa
from soundalike import features as F
from soundalike.graph.recipe import Definition
from speed import feature_peers
from speed.feature_peers import PEERS, RATE
from speed.timing import above_floor, best, cold, paced, shown, table, versus, with_transforms

NEED_A_MODEL = {"embedding", "learned"}

TARGETS = [
    ("cqt", "librosa", 2),
    ("gammatone", "gammatone", 15),
    ("hog", "scikit-image", 2),
    ("lbp", "scikit-image", 2),
    ("low_level", "librosa", 3),
    ("mel", "audioFlux", 1),
    ("mfcc", "librosa", 2),
    ("scattering", "kymatio", 4),
]

NOISE = "import sys, numpy; x = numpy.random.default_rng(0).standard_normal(22050, 'f4')\n"
OURS = NOISE + "import soundalike as sa; sa.extract(x, sys.argv[1], rate=22050); print('numba' in sys.modules)"
THEIRS = NOISE + "from speed.feature_peers import PEERS; PEERS[sys.argv[1]][sys.argv[2]](x)"


def installed(peers, samples):
    """Those of `peers` that run here, warmed up."""
    found = {}
    for library, peer in peers.items():
        try:
            peer(samples)
        except ImportError:
            continue
        found[library] = peer
    return found


def reading(peer):
    return lambda path: peer(soundfile.read(path, dtype="float32")[0])


def compare(node, peers, material, piece=30):
    """The fastest peers' names, and cells for a clip, a folder and the long recording.

    What sums up a whole clip gets the long recording in pieces of so many seconds.
    """
    ours = partial(sa.extract, recipe=node)

    def long():  # streamed, since peers keep no result either
        for each in [material.long] if node.clock.period else material.long.reshape(-1, piece * RATE):
            deque(sa.stream(each, node, rate=RATE), maxlen=0)

    short, folder = partial(ours, material.second, rate=RATE), lambda: list(map(ours, material.files))
    short()
    peers = installed(peers, material.second)
    if not peers:
        runs = [(short, 10), (folder, 2), (long, 1)]
        return [], [above_floor(*min(with_transforms(work) for _ in range(count))) for work, count in runs]
    our_short, *their_short = best(short, *(partial(peer, material.second) for peer in peers.values()), budget=0.05)
    installed(peers, material.clips[0])
    on_files = {name: min(paced(reading(peer), material.files, 0.08) for _ in range(2)) for name, peer in peers.items()}
    fastest = min(on_files, key=on_files.get)
    # Peers hold all that they are given, up to 40 GB for an hour, so they get it in pieces.
    pieces = material.long.reshape(-1, (5 if node.clock.period and on_files[fastest].seconds > 0.3 else piece) * RATE)
    peers[fastest](pieces[0])
    cells = [
        versus(our_short, min(their_short)),
        versus(best(folder, budget=0.05)[0], on_files[fastest]),
        versus(*best(long, budget=0.7), min(paced(peers[fastest], pieces, 0.4) for _ in range(2))),
    ]
    return list(dict.fromkeys([list(peers)[np.argmin(their_short)], fastest])), cells


def feature_rows(material, names, compiled):
    first_use = {}  # a library's start is mostly its import, so one measurement serves all rows but close ones
    for name in names:
        libraries, cells = compare(F.FEATURES[name](), PEERS.get(name, {}), material)
        start, printed = min(cold(OURS, name) for _ in range(2))
        if "True" in printed:
            compiled.append(name)
        if libraries and libraries[-1] not in first_use:
            first_use[libraries[-1]] = min(cold(THEIRS, name, libraries[-1]) for _ in range(2))[0]
        if libraries and first_use[libraries[-1]] < 1.5 * start:
            turns = partial(cold, OURS, name), partial(cold, THEIRS, name, libraries[-1])
            start, first_use[libraries[-1]] = best_times(*turns, repeats=3)
        start = versus(start, first_use[libraries[-1]]) if libraries else shown(start)
        yield [f"`{name}`", *[", ".join(libraries)] * (name in PEERS), start, *cells]


def compilation_rows(names):
    for name in names:
        with scratch() as empty:
            duration, printed = cold(OURS, name, NUMBA_CACHE_DIR=str(empty))
        yield f"`{name}`", shown(duration), "yes" if "compiling" in printed else "**no**"


def target_rows(material):
    samples = material.long[: 30 * RATE]

    def row(what, ours, peer, library, target):
        ours()
        our_time, peer_time = best(ours, peer, budget=0.3)
        return (
            what,
            versus(our_time, peer_time),
            f"{target}x {library}",
            ["MISSED", "met"][peer_time >= target * our_time],
        )

    for name, library, target in TARGETS:
        audio = samples[: 5 * RATE] if library in ("gammatone", "kymatio") else samples
        if material.wants(name) and (peer := installed({library: PEERS[name][library]}, audio).get(library)):
            ours = partial(sa.extract, audio, F.FEATURES[name](), rate=RATE)
            yield row(f"`{name}`, {len(audio) // RATE} s", ours, partial(peer, audio), library, target)
            if library == "scikit-image":
                image = sa.extract(samples, "log_mel", rate=RATE).values
                ours = partial(sa.extract, np.zeros(1), F.FEATURES[name](constant(image)), rate=RATE)
                peer = partial(getattr(feature_peers, name), image.T.copy())
                yield row(f"`{name}`, given the spectrogram", ours, peer, library, target)


def constant(image):
    def stored():
        return F.audio().map(lambda _: image, columns=[str(band) for band in range(image.shape[1])])

    return Definition(stored)()


def report(material):
    names = [name for name in F.FEATURES if name not in NEED_A_MODEL and material.wants(name)]
    header, compiled = ["new process, 1 s clip", *material.columns], []
    rows = feature_rows(material, [name for name in names if name in PEERS], compiled)
    table("Features beside their fastest peer", ["feature", "peer", *header], rows)
    rows = feature_rows(material, [name for name in names if name not in PEERS], compiled)
    table("Features beside their own FFTs and resampling", ["feature", *header], rows)
    table(
        "The first use after installing",
        ["feature", "new process", "says that it compiles"],
        compilation_rows(compiled),
    )
    table("Targets", ["feature", "measured", "target", ""], target_rows(material))
