"""A triggered recording is shown to its true end."""

import shutil

from starlette.testclient import TestClient

from soundalike import Index
from soundalike.web.explorer import Explorer
from soundalike.web.server import application


def test_a_triggered_recording_lasts_until_its_last_segment(data, tmp_path):
    shutil.copy(data / "recorders" / "20230510_050000T.WAV", tmp_path)
    with Index(tmp_path) as index:
        index.update(jobs=1)
        (recording,) = index.recordings().values()
        spans, _ = index.segments(recording.file)
        explorer = Explorer(index, jobs=1)
        client = TestClient(application(explorer), base_url=f"http://127.0.0.1/api/audio/{recording.id}/")
        seconds = client.get(f"../{recording.id}").json()["seconds"]
        assert seconds >= spans[-1, 1] > recording.seconds
        for part in ("picture", "events", "sound"):
            assert client.get(part, params={"start": seconds - 30, "end": seconds}).status_code == 200
        assert client.get("picture").status_code == 200
        assert not any(each["is_whole"] for each in client.get("../../labels/queue").json())
        explorer.close()
