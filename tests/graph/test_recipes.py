import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, noise, tone

import soundalike as sa
from soundalike import features as F
from soundalike.graph import FEATURES, Node
from soundalike.graph.recipe import Definition
from soundalike.graph.run import run_whole
from soundalike.parallel import in_processes


def test_text_spells_out_defaults_and_reads_back():
    assert repr(F.spectrum()) == "spectrum(audio(rate=22050), size=1024, hop=512, window='hann')"
    assert FEATURES.parse(repr(F.mfcc())) == F.mfcc() == FEATURES.parse("MFCC") == pickle.loads(pickle.dumps(F.mfcc()))


def test_equal_values_have_one_spelling():
    assert F.mel(low=50, bands=np.int64(20)).key == FEATURES.parse("mel(spectrum, low=50.0, bands=20.0)").key
    assert F.mel(bands=21).key != F.mel(bands=20).key


def test_equal_nodes_run_once(monkeypatch):
    calls, rfft = [], np.fft.rfft
    monkeypatch.setattr(np.fft, "rfft", lambda *given, **options: calls.append(1) or rfft(*given, **options))
    run_whole([F.mfcc(), F.mel(bands=20), F.cepstrum(F.mel(F.spectrum(F.audio())))], [noise(0.5)], RATE)
    assert len(calls) == 1


def test_a_users_feature_has_a_default_input_and_reaches_workers():
    @Definition
    def peak(spectrum: Node, *, scale: float = 1.0) -> Node:
        hz = spectrum.frequencies
        return spectrum.map(lambda magnitude: scale * hz[magnitude.argmax(axis=1)], columns=["peak"], unit="Hz")

    def measure(node):
        return sa.extract(tone(RATE / 8), node, rate=RATE).values[5, 0]

    assert dict(in_processes(measure, [peak(), peak(scale=2)], jobs=2)) == {peak(): RATE / 8, peak(scale=2): RATE / 4}


def test_the_key_follows_the_version_and_a_named_files_content(tmp_path):
    def fitted(spectrum: Node, *, model: Path) -> Node:
        return spectrum.map(np.sqrt)

    keys = set()
    for content, version in [("a", 1), ("b", 1), ("b", 2)]:
        (tmp_path / "model").write_text(content)
        keys.add(Definition(fitted, version)(model=tmp_path / "model").key)
    assert len(keys) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mffc()", "did you mean 'mfcc'"),
        ("mel(band=3)", "did you mean 'bands'"),
        ("mel(bands=2.5)", "bands must be a whole number"),
        ("mel(bands=True)", "bands must be a whole number"),
        ("mel(low=1e999)", "finite"),
        ("mel(scale='hkt')", "did you mean 'htk'"),
        ("mel(high=20000)", "Nyquist"),
        ("mel(audio())", "must hold magnitudes"),
        ("mel(40)", "give each option by name"),
        ("mel(bands=3, bands=4)", "given twice"),
        ("mel(", "cannot read"),
        ("statistics(mffc)", "did you mean 'mfcc'"),
        ("statistics(frame=mfcc())", "did you mean 'frames'"),
        ("statistics(mfcc, frames=mel)", "given twice"),
        ("statistics(measures=[mean, skewnes])", "did you mean 'skewness'"),
        ("modulation(edges=[1, 30])", "Nyquist"),
        ("modulation(statistics)", "must be a sequence in time"),
        ("covariance(covariance(mel(bands=64)))", "the limit is"),
        ("stack(mfcc, statistics)", "must share a clock"),
        ("__import__('os').getcwd()", "is a name, or a call"),
        ("mel(bands=2**8)", "must be numbers"),
        ("decibels(" * 60 + ")" * 60, "nest at most"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, message):
    with pytest.raises(sa.SoundalikeError, match=message):
        FEATURES.parse(text)


@given(st.lists(st.sampled_from(["mel", "audio", "(", ")", ",", "bands=", "low=", "1", "-", "[", "]", "'", "*", "\0"])))
def test_any_text_gives_a_node_or_a_clear_error(tokens):
    try:
        node = FEATURES.parse("".join(tokens))
    except sa.SoundalikeError as error:
        assert str(error)
    else:
        assert FEATURES.parse(repr(node)) == node


@pytest.mark.parametrize(
    ("text", "make"),
    [
        ("modulation(mel, output=spectrum)", lambda: F.modulation(F.mel(), output="spectrum")),
        ("statistics(frames=Mel, measures=[mean, max])", lambda: F.statistics(F.mel(), measures=("mean", "max"))),
        ("statistics(measures=mean, percentiles=-0.0)", lambda: F.statistics(measures=["mean"], percentiles=[0])),
        ("modulation(edges=(1, 2, 4))", lambda: F.modulation(edges=2 ** np.arange(3))),
    ],
)
def test_options_may_be_spelt_as_people_type_them(text, make):
    node = make()
    assert FEATURES.parse(text) == node == FEATURES.parse(node.call.brief)


def test_lists_of_paths_and_folders_are_keyed_by_content(tmp_path):
    def fitted(frames: Node, *, examples: tuple[Path, ...] = (), model: Path | str = "published/name") -> Node:
        return frames

    definition, file = Definition(fitted), tmp_path / "weights"
    keys = set()
    for content in ("a", "b"):
        file.write_text(content)
        keys |= {definition(examples=[file]).key, definition(model=str(tmp_path)).key}
    assert len(keys) == 4
    assert repr(definition(examples=file)).endswith(f"examples=({str(file)!r},), model='published/name')")


def test_an_error_names_only_calls_that_the_user_wrote():
    def coarse(spectrum):
        return F.mfcc(spectrum, bands=0)

    for build, start in [
        (lambda: F.mfcc(bands=0), "mfcc: bands must"),
        (lambda: F.FEATURES.parse("mfcc(spectrum(size=0))"), "spectrum: size must"),
        (lambda: F.scene_vector(band=(2, 8)), "scene_vector: a band must"),
        (Definition(coarse), "coarse: mfcc: bands must"),
    ]:
        with pytest.raises(sa.SoundalikeError, match=f"^{start}"):
            build()
