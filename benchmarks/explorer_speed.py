"""The explorer in Chromium, without a GPU, on 100,000 segments and on a day-long recording.

Usage: python explorer_speed.py [FOLDER]
FOLDER, from `large_index.py FOLDER 100000`, saves building the index.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import av
import numpy as np
from harness import SOUNDALIKE, command, row, scratch, seconds
from large_index import build

import soundalike as sa
from soundalike.io.audio import write_wav
from soundalike.workflows.synthesis import RATE, synthesise

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browsers import chromium, exploring

# Milliseconds from opening an address until a frame shows `selector`, and until the hits' pictures have loaded too.
OPEN = """async ([address, selector]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const began = performance.now();
  await new Promise((resolve) => { addEventListener("hashchange", resolve, { once: true }); location.hash = address; });
  while (!document.querySelector(`${selector}, .failure`)) await frame();
  if (!document.querySelector(selector)) throw new Error(document.querySelector(".failure").innerText);
  await frame();
  const shown = performance.now() - began;
  while ([...document.querySelectorAll(".results img")].some((image) => !image.complete)) await frame();
  return [shown, performance.now() - began];
}"""

# Milliseconds between frames while the map is moved in every one.
PAN = """async () => {
  const times = [];
  for (let step = 0; step <= 90; step++) {
    const key = step % 6 < 3 ? "ArrowLeft" : "ArrowRight";
    document.querySelector("canvas").dispatchEvent(new KeyboardEvent("keydown", { key }));
    await new Promise(requestAnimationFrame);
    times.push(performance.now());
  }
  return times.slice(1).map((time, at) => time - times[at]);
}"""


def first_view(page, url):
    began = time.perf_counter()
    page.goto(url)
    page.wait_for_function("() => document.querySelector('canvas')?.width > 300")
    return time.perf_counter() - began


def recordings(url):
    return json.load(urlopen(f"{url}api/recordings?k=1000"))["recordings"]


def large_collection(page, folder):
    # This index has no keypoints, and the explorer would be adding them while it is timed.
    command(*SOUNDALIKE, "index", folder, "--drop", "keypoints")()
    began = time.perf_counter()
    with exploring(folder) as url:
        cold = first_view(page, url)
        whole = time.perf_counter() - began
        row("first view, opened as the address is printed", f"{cold:.2f} s", "2 s", cold <= 2)
        row("the same, from starting the command", f"{whole:.2f} s")
        row("first view, on reloading", f"{first_view(page, f'{url}?again'):.2f} s")
        for name, zooms in (("whole", 0), ("zoomed in 11 times", 6)):
            for _ in range(zooms):
                page.keyboard.press("+")
            frames = np.array(page.evaluate(PAN))
            rate = 1000 / frames.mean()
            slow = np.quantile(frames, 0.95)
            row(f"panning the map, {name}", f"{rate:.0f} frames/s, 95% within {slow:.0f} ms", "50 frames/s", rate >= 50)
        files = recordings(url)
        for method in ("scene", "events"):
            spans = []
            for at in range(9):
                audio = files[7 * at % len(files)]["id"]
                start = 313 * at
                spans.append(f"audio={audio}&start={start}&end={start + 10}")
            first, *rest = [
                page.evaluate(OPEN, [f"#/search?{span}&method={method}", ".results .card"]) for span in spans
            ]
            shown, pictured = np.median(rest, axis=0)
            row(
                f"search to visible hits, {method}",
                f"{shown:.0f} ms (the first {first[0]:.0f})",
                "300 ms",
                shown <= 300,
            )
            row("the same, with all 12 spectrograms", f"{pictured:.0f} ms", "300 ms", pictured <= 300)
        for name, address, selector in (("calendar", "#/calendar", ".calendar"), ("labelling", "#/label", ".plot img")):
            row(f"opening the {name} view", f"{page.evaluate(OPEN, [address, selector])[0]:.0f} ms")


def write_recordings(folder):
    """A minute and a day, as WAV and as MP3."""
    folder.mkdir()
    minute = np.resize(synthesise("birds", 1), 60 * RATE).astype("f4")
    write_wav(folder / "minute.wav", [minute], RATE)
    with av.open(str(folder / "minute.mp3"), "w", container_options={"write_xing": "0", "id3v2_version": "0"}) as file:
        stream = file.add_stream("libmp3lame", rate=RATE, layout="mono", bit_rate=32000)
        frame = av.AudioFrame.from_ndarray(minute[None], "flt", "mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    (folder / "day.mp3").write_bytes((folder / "minute.mp3").read_bytes() * 1440)
    write_wav(folder / "day.wav", [minute] * 1440, RATE)
    with sa.Index(folder) as index:
        index.update("mfcc")
    return folder


def long_recordings(page, folder):
    with exploring(folder, "--no-update") as url:
        first_view(page, url)
        for file in recordings(url):
            ends = [file["seconds"] - 5 * at for at in range(1, 6)]
            views = [f"#/recording?audio={file['id']}&from={end - 30}&to={end}" for end in ends]
            times = [page.evaluate(OPEN, [view, ".plot img"])[0] for view in views]
            whole = page.evaluate(OPEN, [f"#/recording?audio={file['id']}&from=0&to=99999", ".plot img"])[0]
            row(f"opening {file['file']} at its end; zoomed out", f"{np.median(times):.0f} ms; {whole:.0f} ms")
            # Opening a file starts on its overview. Another width is not kept, so it shows what that costs.
            afresh = seconds(partial(urlopen, f"{url}api/audio/{file['id']}/picture?width=239"))
            row(f"an overview of {file['file']}, afresh", f"{1000 * afresh:.0f} ms")


if __name__ == "__main__":
    with scratch() as folder, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        large_collection(page, sys.argv[1] if sys.argv[1:] else build(folder / "large", 100_000))
        long_recordings(page, write_recordings(folder / "long"))
