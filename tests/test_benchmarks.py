import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_every_section_of_the_speed_benchmark_loads():
    for peer in ("torchnmf", "transformers"):
        pytest.importorskip(peer)
    code = "import everything; [__import__(f'speed.{each}') for each in everything.SECTIONS]"
    run = subprocess.run([sys.executable, "-c", code], cwd=BENCHMARKS, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
