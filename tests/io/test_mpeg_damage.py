import av
import numpy as np
import pytest
from encoders import encode

from soundalike.io.audio import Clip, Decoder, measured, read

RATE = 22050
SECONDS = 16
KINDS = {
    "steady": {"codec": "libmp3lame", "container": "mp3"},
    "steady, bare": {"codec": "libmp3lame", "container": "mp3", "write_xing": "0"},
    "varying": {"codec": "libmp3lame", "container": "mp3", "quality": 5},
    "varying, bare": {"codec": "libmp3lame", "container": "mp3", "quality": 5, "write_xing": "0"},
    "aac": {"codec": "aac", "container": "adts"},
}
JUNK = np.random.default_rng(1).bytes(2000)
FAULTS = {
    "zeros": lambda content, at: content[:at] + bytes(2000) + content[at + 2000 :],
    "junk": lambda content, at: content[:at] + JUNK + content[at + 2000 :],
    "erased": lambda content, at: content[:at] + b"\xff" * 2000 + content[at + 2000 :],
    "removed": lambda content, at: content[:at] + content[at + 2000 :],
    "inserted": lambda content, at: content[:at] + JUNK + content[at:],
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Each kind's bytes and samples. The sound swells and fades, so that a varying bit rate does vary."""
    time = np.arange(SECONDS * RATE) / RATE
    hiss = np.random.default_rng(0).normal(0, 0.1, len(time)) * np.sin(time * 2).clip(0) ** 4
    sound = hiss + 0.2 * np.sin(2 * np.pi * (300 + 40 * time) * time)
    paths = {kind: encode(tmp_path_factory.mktemp("mpeg") / "a", sound, RATE, **KINDS[kind]) for kind in KINDS}
    return {kind: (path.read_bytes(), read(Clip(path))[0]) for kind, path in paths.items()}


def decoded(path, content):
    path.write_bytes(content)
    with Decoder(path) as decoder:
        return np.concatenate(list(decoder.blocks())), decoder.problem


def assert_on_time(samples, right):
    late = slice(13 * RATE, 15 * RATE)
    np.testing.assert_allclose(samples[late], right[late], atol=1e-5)


def assert_spans_agree(path, whole, tolerance=1e-5):
    with Decoder(path) as decoder:
        table = decoder.survey()
    assert measured(Clip(path))[0] == len(whole) / RATE
    for start in range(3, len(whole) // RATE - 1):
        for seek_table in (None, table):
            span, _ = read(Clip(path, start, start + 2, seek_table=seek_table))
            assert np.std(span - whole[start * RATE : (start + 2) * RATE]) < tolerance


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("kind", KINDS)
def test_later_times_are_true_or_said_to_be_in_doubt(tmp_path, clean, kind, fault):
    content, right = clean[kind]
    samples, problem = decoded(tmp_path / "a", FAULTS[fault](content, len(content) * 2 // 5))
    can_tell = kind in ("steady", "varying") or (kind == "steady, bare" and fault not in ("removed", "inserted"))
    assert "damaged at" in problem
    assert ("later times may be early" in problem) != can_tell
    np.testing.assert_array_equal(samples[: 4 * RATE], right[: 4 * RATE])
    if can_tell:
        assert_on_time(samples, right)
    assert_spans_agree(tmp_path / "a", samples, 0.03 if kind == "aac" else 1e-5)  # AAC makes up some of its noise


@pytest.mark.parametrize("kind", ["steady", "steady, bare", "varying"])
def test_several_breaks_and_a_long_one(tmp_path, clean, kind):
    content, right = clean[kind]
    tenth = len(content) // 10
    content = FAULTS["junk"](content[: 3 * tenth] + bytes(3 * tenth) + content[6 * tenth :], tenth)
    samples, problem = decoded(tmp_path / "a", content)
    assert ("may be early" in problem) == (kind == "varying")
    assert_on_time(samples, right)
    assert_spans_agree(tmp_path / "a", samples)


@pytest.mark.parametrize("kind", ["steady", "varying"])
def test_a_lost_end_is_not_put_down_to_earlier_damage(tmp_path, clean, kind):
    content, right = clean[kind]
    samples, problem = decoded(tmp_path / "a", FAULTS["zeros"](content, len(content) // 3)[:-1500])
    assert len(samples) < len(right) - 2000
    assert ("may be early" in problem) == (kind == "varying")


def test_frames_that_are_gone_without_a_trace_show_against_the_header(tmp_path, clean):
    content, _ = clean["varying"]
    (tmp_path / "a").write_bytes(content)
    with av.open(tmp_path / "a") as file:
        offsets = [packet.pos for packet in file.demux()]
    assert "later times may be early" in decoded(tmp_path / "a", content[: offsets[100]] + content[offsets[150] :])[1]


@pytest.mark.parametrize("ending", [b"TAG" + bytes(125), b"APETAGEX" + JUNK, bytes(5000), JUNK], ids=len)
@pytest.mark.parametrize("kind", KINDS)
def test_tags_and_junk_at_the_end_are_no_problem(tmp_path, clean, kind, ending):
    content, right = clean[kind]
    samples, problem = decoded(tmp_path / "a", content + ending)
    assert problem is None
    np.testing.assert_array_equal(samples[: len(right)], right)


def test_files_that_were_joined_are_not_damaged(tmp_path, clean):
    content, _ = clean["steady"]
    samples, problem = decoded(tmp_path / "a", content * 2)
    assert problem is None
    assert len(samples) / RATE == pytest.approx(2 * SECONDS, abs=0.2)
