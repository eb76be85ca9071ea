"""The examples in the manual run, page by page, beside the demo collection."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from soundalike.workflows.demo import make_collection

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    make_collection(folder := tmp_path_factory.mktemp("docs") / "recordings")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, recordings, tmp_path):
    if "torch" in examples(page) or "Network" in examples(page):
        pytest.importorskip("torch")
    shutil.copytree(recordings, tmp_path / "recordings")
    (tmp_path / "page.py").write_text(examples(page), encoding="utf-8")
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text(encoding="utf-8")] == []
