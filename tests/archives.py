"""Long recordings, and a way to tell whether two indexes hold the same."""

import sqlite3
import sys
import time
from contextlib import closing

import numpy as np
from sounds import noise, tone, write

SOUNDALIKE = [sys.executable, "-m", "soundalike"]
RATE = 4000
EVENT = tone(700, 10, rate=RATE) + noise(10, 1, 0.01, RATE)


def long_recording(seconds, event_at=None, seed=0):
    samples = noise(seconds, seed, rate=RATE) * np.linspace(0.1, 1, round(seconds * RATE), dtype=np.float32)
    if event_at is not None:
        samples[event_at * RATE :][: len(EVENT)] = EVENT
    return samples


def write_long(path, seconds, event_at=None, seed=0):
    return write(path, long_recording(seconds, event_at, seed), RATE)


def contents(index):
    """Everything that an index file holds of audio."""
    tables = ["recordings", "parts", "signatures", "finished", "(SELECT path, digest, problem, is_present FROM files)"]
    with closing(sqlite3.connect(index)) as db:
        return [sorted(db.execute(f"SELECT * FROM {table}"), key=lambda row: row[:3]) for table in tables]


def saved_parts(index):
    try:
        with closing(sqlite3.connect(f"file:{index}?mode=rw", uri=True)) as db:
            return db.execute("SELECT count(*) FROM parts").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
