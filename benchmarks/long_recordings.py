"""A day-long recording: memory, use of the cores, the time of a late event, and reading a span.

Usage: python long_recordings.py [HOURS] [METHOD]...
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import av
import numpy as np
import psutil
from harness import SOUNDALIKE, best_times, command, row, scratch, seconds

import soundalike as sa
from soundalike.io.audio import read, write_wav
from soundalike.workflows.synthesis import RATE, synthesise

HOURS = float(sys.argv[1]) if len(sys.argv) > 1 else 24
METHODS = [word for method in sys.argv[2:] for word in ("--method", method)]
EVENT = np.resize(synthesise("siren", 0), 10 * RATE)


def minutes(count):
    """Rain and waves at changing levels, with the event 30 s before the end."""
    beds = [np.resize(synthesise(kind, take), 60 * RATE) for kind in ("rain", "waves") for take in range(3)]
    for minute in range(count):
        samples = beds[minute % len(beds)] * (0.2 + 0.3 * minute / count)
        if minute == count - 1:
            samples[30 * RATE : 40 * RATE] += 0.5 * EVENT
        yield samples


def write_mp3(path, count):
    """Eight seconds are encoded, and their frames repeated."""
    with av.open(str(path), "w", container_options={"write_xing": "0", "id3v2_version": "0"}) as file:
        stream = file.add_stream("libmp3lame", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(next(minutes(2))[None, : 8 * RATE].astype("f4"), "flt", "mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    path.write_bytes(path.read_bytes() * round(count * 60 / 8))


def watched_index(folder, *options):
    """Seconds, cores kept busy, and the peak of memory summed over all processes."""
    began, peak, cpu = time.perf_counter(), 0, {}
    run = psutil.Popen([*SOUNDALIKE, "index", folder, *METHODS, *options], stderr=subprocess.DEVNULL)
    while run.poll() is None:
        with suppress(psutil.Error):
            family = [run, *run.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.1)
    assert run.returncode == 0
    took = time.perf_counter() - began
    return took, sum(cpu.values()) / took, peak / 1e6


def measure(folder, name, hours):
    took, cores, peak = watched_index(folder, "--jobs", "2")
    speed = f"{took:.1f} s, {hours * 3600 / took:,.0f}x real time, {cores:.2f} cores busy"
    row(f"{hours:g} h of {name}", f"{peak:.0f} MB; {speed}", "500 MB", peak < 500)
    with sa.Index(folder) as index:
        (recording,) = index.status()
        spans = [index.locate(sa.Clip(recording.file, at, at + 10)) for at in (20, recording.seconds - 20)]
    early, late = best_times(*(partial(read, span) for span in spans))
    row(
        "  10 s read at its start, and at its end",
        f"{early * 1e3:.1f} and {late * 1e3:.1f} ms",
        "alike",
        late < 3 * early,
    )
    return took, peak


def main():
    peaks = []
    for hours in sorted({min(1, HOURS), HOURS}):
        with scratch() as folder, scratch() as other:
            count = round(60 * hours)
            write_wav(folder / "day.wav", minutes(count), RATE)
            took, peak = measure(folder, "22.05 kHz WAV", hours)
            peaks.append(peak)
            write_wav(other / "query.wav", [EVENT], RATE)
            hit = json.loads(command(*SOUNDALIKE, "search", folder, other / "query.wav", "--json")())[0]
            row(
                "  the planted event", f"at {hit['start']:g} s", f"{60 * count - 30} s", hit["start"] == 60 * count - 30
            )
            if hours == HOURS:
                alone = seconds(command(*SOUNDALIKE, "index", folder, *METHODS, "-j", 1, "--index", other))
                row("  two workers against one", f"{alone / took:.2f}x", "1.8x", alone / took >= 1.8)
    growth = peaks[-1] / peaks[0]
    row(f"memory for {HOURS:g} h against 1 h", f"{growth:.2f}x", "the same", growth < 1.1)
    with scratch() as folder:
        write_mp3(folder / "day.mp3", round(60 * HOURS))
        measure(folder, "MP3", HOURS)


if __name__ == "__main__":
    main()
