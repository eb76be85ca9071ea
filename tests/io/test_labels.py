from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import soundalike as sa
from soundalike.io.label_tables import parse_entries
from soundalike.io.labels import folder_labels, listed_files, read_labels
from soundalike.regions import Label

FILES = ["audio/fold1/a.wav", "audio/fold2/b.WAV", "north/1.wav", "south/1.wav"]
A, B = FILES[:2]
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
OWL = Label(A, "owl", start=1.5, end=2.25)


@pytest.fixture
def labels(tmp_path):
    def read(text, name="t.csv", encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_labels(tmp_path, FILES, tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("filename,fold,target,category,esc10,src_file,take\na.wav,1,0,dog,True,100,A", Label(A, "dog", "100", "1")),
        (
            "slice_file_name,fsID,start,end,salience,fold,classID,class\nb.wav,7,58.5,62.5,1,2,3,horn",
            Label(B, "horn", "7", "2"),
        ),
        ("filename\tscene_label\tidentifier\tsource_label\nfold1/a.wav\tbus\tlyon-1\ta", Label(A, "bus", "lyon-1")),
        ("file,label,split\nC:\\data\\north\\1.wav,rain,Test", Label("north/1.wav", "rain", split="test")),
        ("file,Annotation,Species,fold\na.wav,,owl,1.0", Label(A, "owl", fold="1")),
        ("file,fold,kind\na.wav,1,owl", Label(A, "owl", fold="1")),
        ("audio/fold1/a.wav\tpark", Label(A, "park")),
        ("a.wav\tstreet\t1.5\t2.25\towl\nb.wav\tstreet", OWL),
        ("a.wav\t1.5\t2.25\towl", OWL),
        ("a.wav\towl\t1.5\t2.25", OWL),
        ("a.wav\t1.5\t2.25\t", Label(A, "", start=1.5, end=2.25)),
        ("a.wav\tquiet\u00a0street", Label(A, "quiet street")),
        ("a.wav\t3\t100", Label(A, "3", "100")),
        ("filename\tonset\toffset\tevent_label\na.wav\t1.5\t2.25\towl\nb.wav\t\t\t", OWL),
        ("file,start,end,label\na.flac,0:01.5,0:00:02.25,owl", OWL),
        ("\ufeffSurvey 2019;;;\r\n\r\n File ;Start;End;LABEL\r\n;;;\r\naudio\\fold1\\A.wav;1,5;2,25;owl\r\n", OWL),
        ('sep=,\nfile,start,end,label\na.wav,"1,5","2,25",owl', OWL),
        ('file,start,end,label\na.wav,"1,234",1234.5,owl', Label(A, "owl", start=1234, end=1234.5)),
        ("file;start;end;label\na.wav;1,234;1.234,5;owl", Label(A, "owl", start=1.234, end=1234.5)),
    ],
)
def test_layouts(labels, text, expected):
    assert labels(text) == [expected]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(labels, encoding):
    assert labels("file\tlabel\na.wav\tMésange à tête", encoding=encoding) == [Label(A, "Mésange à tête")]


def test_raven_and_audacity_files_belong_to_their_namesake(labels):
    marked = Label(A, '"owl', start=1.5, end=2.25, low=100, high=900)
    rows = "".join(f'1\t{view} 1\t1\t1.5\t2.25\t100\t900\t"owl\n' for view in ("Waveform", "Spectrogram"))
    assert labels(f"{RAVEN}\tWho\n{rows}", "a.Table.1.selections.txt") == [marked]
    assert labels('1.5\t2.25\t"owl\n\\\t100\t900\n', "a_labels.txt") == [marked]
    assert labels("1,5\t2,25\towl\n\\\t-1\t-1\n", "other.txt", recording="a.wav") == [OWL]


def test_a_raven_table_of_several_files_uses_their_offsets(labels):
    text = f"{RAVEN}\tBegin File\tFile Offset (s)\tSpecies\n1\tSpectrogram 1\t1\t61.5\t62.25\t\t\ta.wav\t1.5\towl"
    assert labels(text) == [OWL]


def test_named_columns_and_lists(labels, tmp_path):
    assert labels("label,Datei,Art\nx,a.wav,owl", columns={"file": "datei", "label": "Art"}) == [Label(A, "owl")]
    for text in ("filename\nb.wav\na.wav", "b.wav\na.wav", "b.wav\tbus\na.wav\tbus"):
        (tmp_path / "test.txt").write_text(text)
        assert listed_files(tmp_path, FILES, tmp_path / "test.txt") == [B, A]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1.wav,x", "line 2: '1.wav' could be north/1.wav or south/1.wav"),
        ("file,label\nwest/1.wav,x", "is not a recording"),
        ("file,label\na.wav,", "has no label"),
        ("file,label\na.wav,owl,tawny", "more cells"),
        ('file,label\na.wav,"owl\nb.wav,x', "quotation mark"),
        ("file,start,end,label\na.wav,3,2,x", "not a time span"),
        ("file,start,end,label\na.wav,soon,2,x", "'soon' is not a number"),
        ("file,start,label\na.wav,1,x", "both a start and an end"),
        ("name,colour\nx,y", "needs a header row"),
        ("file,place,kind\na.wav,wood,owl", "--column label=NAME"),
        ("Datei,Ort,Art\na.wav,Wald,Eule", "needs a header row"),
        ("1\t2\towl", "--recording"),
        ("n/a\t2\towl\n3\t4\towl", "line 1: should begin"),
    ],
)
def test_what_is_unclear_is_refused(labels, text, message):
    with pytest.raises(sa.SoundalikeError, match=message):
        labels(text)


def test_one_name_in_several_spellings_is_one_class(labels):
    names = ["Café noise", "café noise", "café noise", "cafe\u0301\u00a0 NOISE", "a", "A"]
    found = labels("file,label\n" + "\n".join(f"a.wav,{name}" for name in names))
    assert [each.label for each in found] == [*["café noise"] * 4, "a", "A"]


@pytest.mark.parametrize(
    "expected",
    [
        {"bus/1.wav": ("bus", None, None), "train/old/2.wav": ("train", None, None), "3.wav": None},
        {"owl/1.wav": ("owl", None, None), "owl/young/2.wav": ("owl", None, None)},
        {"audio/dog/1.wav": ("dog", None, None), "audio/rain/2.wav": ("rain", None, None)},
        {"Train/dog/1.wav": ("dog", "train", None), "val/train/2.wav": ("train", "val", None), "test/3.wav": None},
        {"audio/fold1/dog/1.wav": ("dog", None, "fold1"), "audio/fold2/rain/2.wav": ("rain", None, "fold2")},
    ],
)
def test_subfolders_give_labels_splits_and_folds(tmp_path, expected):
    found = {each.file: (each.label, each.split, each.fold) for each in folder_labels(tmp_path, list(expected))}
    assert {file: found.get(file) for file in expected} == expected


@pytest.mark.parametrize("files", [["train/1.wav", "test/2.wav"], ["audio/fold1/1.wav", "audio/fold2/2.wav"]])
def test_splits_and_folds_are_never_classes(tmp_path, files):
    with pytest.raises(sa.SoundalikeError, match="no labels"):
        folder_labels(tmp_path, files)


def test_real_annotations(data):
    found = {
        path.name[:7]: [entry.region for entry in parse_entries(path)] for path in (data / "annotations").iterdir()
    }
    counts = {"EmptyEx": 1, "MSD-000": 10, "dcase_e": 142, "dcase_s": 30, "raven_w": 1, "spineta": 18}
    assert {name: len(each) for name, each in found.items()} == counts
    assert found["spineta"][0] == Label("", "SP", start=0.101385, end=0.36752, low=6441.064453, high=12296.577148)
    assert found["dcase_e"][0] == Label("audio/street/b099.wav", "car", start=0.186989, end=2.558792)
    assert [each.label for each in found["MSD-000"][::9]] == ["WOTH", ""]


PIECES = ["file", "label", "start", "end", "Selection", "a.wav", "1", "2,5", "1e999", "-", '"', "\\", "\0", *",;\t\n\n"]


@given(st.sampled_from(["", "file,label\n", f"{RAVEN}\n", "1\t2\n"]), st.lists(st.sampled_from(PIECES)))
def test_any_text_gives_labels_or_a_clear_error(tmp_path_factory, head, pieces):
    table = tmp_path_factory.getbasetemp() / "a.txt"
    table.write_text(head + "".join(pieces))
    with suppress(sa.SoundalikeError):
        assert all(label.file in FILES for label in read_labels(table.parent, FILES, table))
