import shutil

import numpy as np
import pytest
from sounds import noise, tone, write

import soundalike as sa


def test_only_new_audio_is_analysed(scenes):
    with sa.Index(scenes) as index:
        assert index.update("mfcc", jobs=1).analysed == 9
        assert index.update("mfcc", jobs=1).analysed == 0
        (scenes / "bells/1.wav").rename(scenes / "renamed.wav")
        shutil.copy(scenes / "bells/2.wav", scenes / "copy.wav")
        (scenes / "engine/0.wav").unlink()
        write(scenes / "engine/1.wav", noise(2))
        update = index.update("mfcc", jobs=1)
        assert (update.analysed, update.removed) == (1, 2)
        assert {hit.file for hit in index.search("bells/0.wav", k=3)} == {"renamed.wav", "copy.wav", "bells/2.wav"}


def test_results_do_not_depend_on_workers_or_on_an_index(scenes):
    matrices = [sa.distances(scenes, "nmf", jobs=jobs).matrix for jobs in (1, 2)]
    assert not (scenes / ".soundalike").exists()
    with sa.Index(scenes) as index:
        index.update("nmf", jobs=2)
    np.testing.assert_array_equal(*matrices)
    np.testing.assert_array_equal(sa.distances(scenes, "nmf").matrix, matrices[0])


def test_a_stale_index_is_not_trusted(scenes):
    with sa.Index(scenes) as index:
        index.update("mfcc", jobs=1)
        shutil.copyfile(scenes / "engine/0.wav", scenes / "bells/0.wav")
        write(scenes / "new.wav", noise())
        problems = {each.file: each.problem for each in index.status() if each.problem}
        assert problems == {"bells/0.wav": "changed or copied since it was indexed", "new.wav": "not indexed yet"}
    assert sa.distances(scenes, "mfcc", jobs=1).matrix[0, 6] == pytest.approx(0, abs=1e-4)


def test_a_search_says_when_its_hits_are_out_of_date(scenes, cli):
    cli.ok("index", scenes, "-m", "mfcc", "-j", 1)
    assert cli.ok("search", scenes, "bells/0.wav").stderr == ""
    (scenes / "bells/1.wav").unlink()
    write(scenes / "bells/2.wav", noise())
    assert "since indexing: bells/1.wav and 1 more" in cli.ok("search", scenes, "bells/0.wav").stderr


def test_recordings_follow_other_writers_and_the_deployment_table(scenes):
    with sa.Index(scenes) as index, sa.Index(scenes) as other:
        other.update("mfcc", jobs=1)
        index.recordings().clear()
        assert index.recordings()["bells/0.wav"].site is None
        for site in ("Tower", "Spire"):
            (scenes / "deployments.csv").write_text(f"folder,site\nbells,{site}")
            assert index.recordings()["bells/0.wav"].site == site
        (scenes / "bells/0.wav").unlink()
        other.update("mfcc", jobs=1)
        assert "bells/0.wav" not in index.recordings()


def test_a_span_is_found_at_its_time_and_its_own_recording_only_if_asked(tmp_path):
    hum = tone(700, 2) + noise(2, 1, 0.01)
    write(tmp_path / "long.wav", np.concatenate([noise(6), hum, np.zeros(44100), noise(4.2, 2)]))
    write(tmp_path / "other.wav", np.concatenate([noise(2, 3), hum]))
    with sa.Index(tmp_path) as index:
        index.update("mfcc", segment=2, jobs=1)
        hits = index.search(tmp_path / "other.wav", start=2, end=4)
        assert hits[0] == sa.Hit("long.wav", 6, 8, pytest.approx(0, abs=1e-4))
        assert {hit.file for hit in hits} == {"long.wav"}
        starts = sorted(hit.start for hit in hits)
        assert min(np.diff(starts)) > 2, "neighbouring segments"
        assert 8 not in starts, "silence"
        assert "other.wav" in {hit.file for hit in index.search("other.wav", start=2, k=2, include_self=True)}


def test_one_file_does_not_fill_the_list(scenes):
    write(scenes / "long.wav", noise(40))
    with sa.Index(scenes) as index:
        index.update("mfcc", segment=3, jobs=1)
        hits = index.search(write(scenes.parent / "query.wav", noise(3, seed=5)), k=5)
    assert [hit.file == "long.wav" for hit in hits] == [True, True, True, False, False]


def test_a_new_segment_length_replaces_the_old_segments(scenes):
    with sa.Index(scenes) as index:
        index.update("mfcc", jobs=1)
        index.search("bells/0.wav")
        assert {each.segments for each in index.update("mfcc", segment=1, jobs=1).files} == {3}
        assert {hit.end - hit.start for hit in index.search("bells/0.wav")} == {1}


def test_a_method_that_can_no_longer_be_built_spoils_no_other(scenes):
    with sa.Index(scenes) as index:
        index.update("mfcc", jobs=1)
        with index.store.database.writing() as db:
            db.execute("INSERT INTO methods VALUES ('gone(model=1)', 0)")
        assert index.search("bells/0.wav", method="mfcc")
        with pytest.raises(sa.SoundalikeError, match="--drop"):
            index.update("mfcc", jobs=1)
        index.drop("gone")
        assert index.update("mfcc", jobs=1).analysed == 0


def test_a_bare_name_finds_the_options_that_were_indexed(scenes):
    with sa.Index(scenes) as index:
        index.update("nmf(rank=5)", jobs=1)
        assert index.search("bells/0.wav", method="nmf") == index.search("bells/0.wav", method="nmf(rank=5)")
        with pytest.raises(sa.SoundalikeError, match="not indexed for"):
            index.search("bells/0.wav", method="nmf(rank=6)")


def test_a_subfolder_of_an_indexed_folder_points_to_its_index(scenes, cli):
    cli.ok("index", scenes, "-m", "mfcc", "-j", 1)
    assert f"name {scenes}, which has one" in cli.error("search", scenes / "bells", "0.wav")
