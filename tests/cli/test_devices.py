import pickle
import sys

import numpy as np
import pytest
from sounds import RATE, noise, tone, write

import soundalike as sa
from soundalike import features as F
from soundalike.analysis.cutting import Cutting
from soundalike.analysis.segments import analyse
from soundalike.dsp import nmf
from soundalike.graph.batching import on_device

torch = pytest.importorskip("torch")


@pytest.fixture
def batches(monkeypatch):
    """The type and number of segments of each factorisation."""
    seen, updates = [], nmf.sparse_kl_updates
    monkeypatch.setattr(
        nmf,
        "sparse_kl_updates",
        lambda frames, *rest: seen.append((type(frames), len(frames))) or updates(frames, *rest),
    )
    return seen


@pytest.fixture
def uneven(tmp_path):
    """Segments of 2 s: whole, partly silent, silent, with too few frames for the full rank, and longer."""
    stretches = [noise(2) + tone(800, 2), noise(1.5, 1), np.zeros(3 * RATE), noise(0.3, 2), np.zeros(round(1.2 * RATE))]
    return write(tmp_path / "uneven.wav", np.concatenate([*stretches, noise(2.3, 3)]))


def test_a_recordings_segments_are_one_batch_and_agree_with_numpy(uneven, batches, device):
    nodes = [F.atoms(), F.statistics(F.mel())]
    expected = analyse(sa.Clip(uneven), nodes, Cutting(2))
    batches.clear()
    found = analyse(sa.Clip(uneven), on_device(nodes, device), Cutting(2))
    assert batches == [(torch.Tensor, 3), (torch.Tensor, 1)]
    for node in nodes:
        np.testing.assert_allclose(found.signatures[node.key], expected.signatures[node.key], atol=2e-3)


def test_features_on_a_device_agree_with_numpy(cli, uneven, tmp_path, batches, device):
    export = ["features", uneven, "-f", "atoms(seconds=2)", "-o"]
    cli.ok(*export, tmp_path / "device.npz", "--device", device)
    assert {kind for kind, _ in batches} == {torch.Tensor} and max(count for _, count in batches) > 1
    cli.ok(*export, tmp_path / "numpy.npz")
    found, expected = (np.load(tmp_path / f"{name}.npz") for name in ("device", "numpy"))
    np.testing.assert_allclose(found["values"], expected["values"], atol=2e-3)
    assert found["recipe"] == expected["recipe"]


def test_a_device_travels_to_workers_but_is_in_no_key():
    (placed,) = on_device([F.atoms()], "cpu")
    arrived = pickle.loads(pickle.dumps(placed))
    assert (arrived.device, arrived.key, F.atoms().device) == ("cpu", F.atoms().key, None)


def test_an_index_made_on_a_device_serves_without_it(scenes, batches, device):
    with sa.Index(scenes) as index:
        assert index.update("nmf", device=device, jobs=1).analysed == 9
        assert {kind for kind, _ in batches} == {torch.Tensor}
        assert index.update("nmf", jobs=1).analysed == 0
        assert index.search(scenes / "bells/1.wav", method="nmf")[0].file.startswith("bells")


def test_workers_use_the_device_as_one_process_does(scenes, device):
    one, two = (sa.distances(scenes, "nmf", device=device, jobs=jobs) for jobs in (1, 2))
    np.testing.assert_array_equal(one.matrix, two.matrix)


@pytest.mark.parametrize("command", ["distances -m nmf -o {}/out.csv", "evaluate -m nmf", "experiment --trials 1"])
def test_commands_use_the_device(cli, scenes, tmp_path, batches, device, command):
    name, *options = command.format(tmp_path).split()
    cli.ok(name, scenes, *options, "--device", device, "-j", 1)
    assert {kind for kind, _ in batches} == {torch.Tensor}


@pytest.mark.parametrize(
    "command", ["index", "distances -o {}/out.csv", "evaluate", "experiment", "features -f atoms -o {}/out.csv"]
)
def test_an_absent_device_or_extra_is_refused_before_any_work(cli, scenes, tmp_path, monkeypatch, command):
    name, *options = command.format(tmp_path).split()
    before = set(tmp_path.rglob("*"))
    for device in ("cuda:99", "toaster", "meta", ""):
        assert f"no device {device!r}" in cli.error(name, scenes, *options, "--device", device)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "pip install" in cli.error(name, scenes, *options, "--device", "cpu")
    assert set(tmp_path.rglob("*")) == before


def test_a_device_that_nothing_uses_is_pointed_out(caplog):
    assert on_device([F.mfcc()], "cpu")[0].device is None
    assert "stays idle" in caplog.text
