import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "feature_reference.py"


def test_the_reference_page_is_current():
    script = runpy.run_path(str(SCRIPT))
    is_current = script["PAGE"].read_text(encoding="utf-8") == script["page"]()
    assert is_current, "run: python scripts/feature_reference.py"
