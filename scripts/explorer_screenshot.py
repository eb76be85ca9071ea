"""Draw docs/images/explorer.png: two views of the demo collection. It needs Chromium and Playwright."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

from soundalike.index import Recording
from soundalike.workflows.demo import demo

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from browsers import chromium, exploring  # noqa: E402

WIDTH, HEIGHT, GAP = 1040, 640, 10
QUERY = Recording("birds/birds-1.wav").id
VIEWS = [("map?colour=folder", "light"), (f"search?audio={QUERY}&method=events", "dark")]

with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    demo(folder := Path(scratch) / "recordings")
    sheet = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT), "#8b9599")
    with exploring(folder) as url:
        for at, (view, scheme) in enumerate(VIEWS):
            page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, color_scheme=scheme)
            page.goto(f"{url}#/{view}", wait_until="networkidle")
            page.wait_for_selector(".card img.loaded")
            sheet.paste(Image.open(io.BytesIO(page.screenshot())), (at * (WIDTH + GAP), 0))
            page.close()
sheet.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(
    ROOT / "docs/images/explorer.png", optimize=True
)
