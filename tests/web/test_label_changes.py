"""A change of labels happens whole, to the labels that were meant, or not at all."""

import pytest
from starlette.testclient import TestClient

from soundalike import Index
from soundalike.index import Recording
from soundalike.regions import Label
from soundalike.web.explorer import Explorer
from soundalike.web.server import application

BIRDS = "birds/20240501_050000.wav"
BELLS = "bells/20240501_120000.wav"


@pytest.fixture
def index(archive):
    with Index(archive) as index:
        yield index


@pytest.fixture
def client(index):
    explorer = Explorer(index, jobs=1)
    yield TestClient(application(explorer), base_url="http://127.0.0.1:8731/api/")
    explorer.close()


def label(file, name):
    return {"audio": Recording(file).id, "file": file, "label": name}


def names(index):
    return [(each.file, each.label) for each in index.labels.all()]


@pytest.mark.parametrize("is_reindexed", [False, True])
def test_a_recording_that_has_gone_is_named_and_keeps_its_label(client, index, archive, is_reindexed):
    old = index.labels.add([Label(BIRDS, "old"), Label(BELLS, "old")])
    (archive / BIRDS).unlink()
    if is_reindexed:
        index.update(jobs=1)
    alone = client.post("labels", json={"add": [label(BIRDS, "new")], "remove": [old[0].id]})
    assert BIRDS in alone.json()["error"]
    body = {"add": [label(BIRDS, "new"), label(BELLS, "new")], "remove": [each.id for each in old]}
    assert client.post("labels", json=body).json()["missing"] == {Recording(BIRDS).id: BIRDS}
    assert names(index) == [(BELLS, "new"), (BIRDS, "old")]


def test_a_label_is_replaced_only_while_it_is_there(client, index):
    (old,) = index.labels.add(Label(BIRDS, "wren"))
    first = {"add": [label(BIRDS, "robin")], "remove": [old.id]}
    assert client.post("labels", json=first).status_code == 200
    assert client.post("labels", json=first).status_code == 200  # as after a lost answer
    assert client.post("labels", json=first | {"add": [label(BIRDS, "thrush")]}).status_code == 409
    assert names(index) == [(BIRDS, "robin")]


def test_a_page_of_another_folder_changes_nothing(client, index):
    (old,) = index.labels.add(Label(BIRDS, "wren"))
    assert "another folder" in client.post("labels", json={"index": "other", "remove": [old.id]}).json()["error"]
    own = client.get("status").json()["index"]
    assert len(client.post("labels", json={"index": own, "remove": [old.id]}).json()["removed"]) == 1


def test_the_folder_s_labels_are_adopted_though_another_tab_has_stored_one(client, index):
    index.labels.add(Label("bat.wav", "bat"))
    assert len(client.post("labels", json={"from_folder": 1}).json()["added"]) == 12


def test_suggestions_follow_the_labels_without_training_again(client, index):
    index.labels.add([Label(BIRDS, "birds"), Label(BELLS, "bells")])
    client.post("model")
    for order in ("certain=0", "certain=1"):
        first, *rest = client.get(f"model/suggestions?{order}").json()
        (answer,) = client.post("labels", json={"add": [first]}).json()["added"]
        assert client.get(f"model/suggestions?{order}").json() == rest
        index.labels.remove([answer["id"]])
        assert client.get(f"model/suggestions?{order}").json() == [first, *rest]
