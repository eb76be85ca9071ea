import numpy as np
import pandas as pd
import pytest
from sounds import noise, write

import soundalike as sa
from soundalike import features as F
from soundalike.workflows.feature_parts import part_seconds

RATE = 4000
BANDS = F.mel(F.spectrum(F.audio(rate=3000)), bands=4)


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return write(tmp_path_factory.mktemp("long") / "long.wav", noise(700, rate=RATE), RATE)


def test_a_long_recording_is_cut_unless_a_feature_has_memory():
    assert part_seconds([BANDS], 700) == 300
    assert part_seconds([F.pcen(BANDS)], 700) >= 700


@pytest.mark.parametrize("suffix", ["npz", "csv", "parquet"])
def test_parts_give_the_rows_of_one_pass_on_any_number_of_cores(long, tmp_path, suffix):
    one, two = (tmp_path / f"{jobs}.{suffix}" for jobs in (1, 2))
    assert sa.export_features(long, BANDS, one, jobs=1).files == [long.as_posix()]
    sa.export_features(long, BANDS, two, jobs=2)
    assert one.read_bytes() == two.read_bytes()
    whole = sa.extract(long, BANDS)
    table = {"npz": np.load, "csv": pd.read_csv, "parquet": pd.read_parquet}[suffix](one)
    np.testing.assert_allclose(table["time"], whole.times)
    np.testing.assert_allclose(table["values"] if suffix == "npz" else table[whole.columns], whole.values, rtol=1e-4)
    if suffix == "npz":
        assert (len(table["files"]), table["offsets"].tolist()) == (1, [0, len(whole)])


def test_a_long_recording_that_is_cut_short_keeps_its_rows_and_is_reported(long, tmp_path):
    cut = tmp_path / "cut.wav"
    cut.write_bytes(long.read_bytes()[: 44 + 2 * RATE * 600])
    export = sa.export_features(cut, BANDS, tmp_path / "out.npz", jobs=1)
    assert export.tables[0].rows == 600 * 3000 // 512 + 1
    assert "ends at 600.00 s" in export.problems[cut.as_posix()]
