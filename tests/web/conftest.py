import os
import shutil

import pytest
from sounds import noise, tone, write

from soundalike import Index
from soundalike.workflows.synthesis import RATE, synthesise


@pytest.fixture(scope="session")
def _archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "forest"
    for kind, hour in (("bells", 12), ("birds", 5), ("engine", 17)):
        for take in range(4):
            write(folder / kind / f"2024050{take + 1}_{hour:02d}0000.wav", synthesise(kind, take)[: 3 * RATE])
    pulses = tone(48_000, 1, rate=250_000) * (tone(5, 1, rate=250_000) > 0.49)
    write(folder / "bat.wav", pulses + noise(1, amplitude=1e-3, rate=250_000), 250_000)
    (folder / "empty.wav").touch()
    if os.name == "posix":
        write(folder / "<img src=x onerror=alert(1)>.wav", synthesise("rain", 0)[: 3 * RATE])
    with Index(folder) as index:
        index.update(jobs=1)
    return folder


@pytest.fixture
def archive(_archive, tmp_path):
    """An indexed folder: four days of bells, birds and engine, rain with markup for a name, a bat and an empty file."""
    return shutil.copytree(_archive, tmp_path / "forest")
