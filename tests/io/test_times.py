import csv
import json
import random
import shutil
import struct
from datetime import datetime, timedelta

import pytest
from encoders import chunk, wav_bytes
from sounds import noise, write

import soundalike as sa
from soundalike.io.deployments import Deployment, Deployments, check_pattern, read_deployments, time_zone
from soundalike.io.metadata import Metadata, read_metadata
from soundalike.io.names import name_metadata

MOTH = "AudioMoth 0123456789ABCDEF"
PIECE = Metadata(device=MOTH)


def shown(time):
    return time and time.isoformat()


def moth(time, device=MOTH):
    return Metadata(datetime.fromisoformat(time), device)


def times(headers, *rows, pattern=None):
    described = Deployments(rows, pattern).describe_all(headers)
    return {file: shown(known.time) for file, (known, _) in described.items()}


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_names_as_recorders_write_them(data):
    for row in table(data / "recorders/names.csv"):
        found = times({row["name"]: Metadata()}, Deployment(zone=row["site_timezone"] or None))
        assert found == {row["name"]: row["time"] or None}


def test_headers_as_recorders_write_them(data):
    rows = table(data / "recorders/expected.csv")
    headers = {row["file"]: read_metadata(data / "recorders" / row["file"], {}) for row in rows}
    for row in rows:
        assert times(headers, Deployment(zone=row["site_timezone"] or None))[row["file"]] == row["time"]
    assert headers["renamed-song-meter.wav"][1:] == ("SM4 S4A00001", 45.78, -64.23)


@pytest.mark.parametrize(
    ("ending", "zone"),
    [
        *((ending, "+00:00") for ending in ("Z", "Z_+40.12-075.00", "_UTC", "UTC", "+0000", " (GMT)", "Z-0500")),
        *((ending, "+10:00") for ending in ("+1000", "+10:00", "+10", "_+1000", "+1000_00600", "+1000-12.3+130.9")),
        *((ending, "-05:00") for ending in ("-0500", "(-0500)", "_-0500", "-05:00", "_UTC-5", "_pond_UTC-0500")),
        *((ending, "+05:30") for ending in ("+0530", "+05_30", "_UTC+5:30", "_UTC+530")),
        ("-0330", "-03:30"),
        *((position, "") for position in ("_-12.3+130.9", "+12.3+130.9", "_+13-090", "_+1000+13000", " [-10.5 -11.2]")),
        *((counter, "") for counter in ("-0001", "-0000", "-0030", "-01", "_001", "_0500", "-1300", "-0530")),
        *((length, "") for length in ("-060000", "+10s", "+0600s", "+3600", "-20220510_060000", "_to_0600")),
        *((word, "") for word in ("", "T", "Zoo", "_Z1", "_EST", "_OUTCROP", "_UTC+5.5", "_AM", ".5AFCD4F4")),
    ],
)
def test_a_zone_is_read_only_where_one_is_stated(ending, zone):
    assert shown(name_metadata(f"x/20220510_050002{ending}.wav").time) == f"2022-05-10T05:00:02{zone}"


def test_a_time_is_found_however_it_is_punctuated_and_wherever_it_stands():
    chance = random.Random(0)
    for _ in range(2000):
        time = datetime(2000, 1, 1) + timedelta(seconds=chance.randrange(10**9))
        date = chance.choice(["", "-", "_", "."]).join(["%Y", "%m", "%d"])
        clock = chance.choice(["%H%M%S", "%H-%M-%S", "%H_%M_%S", "%H.%M.%S", "%H:%M:%S", "%Hh%Mm%Ss"])
        prefix = chance.choice(["", "pond", "SITE_10_", "2019 survey ", "0042-", "20190101_", "2014_", "A20_"])
        ending = chance.choice(["", "_REC", " (2)", "_000", "_48000Hz"])
        name = time.strftime(f"{prefix}{date}{chance.choice(['_', 'T', '-', ' ', '$', ''])}{clock}{ending}.wav")
        assert name_metadata(name).time == time, name


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("20220510T0530", "2022-05-10T05:30:00"),
        ("2022-05-10 05h30", "2022-05-10T05:30:00"),
        ("20220510_0530Z", "2022-05-10T05:30:00+00:00"),
        ("Audio 2022-05-10 at 5.30.02 PM", "2022-05-10T17:30:02"),
        ("2022-05-10_12-30-02_AM", "2022-05-10T00:30:02"),
        ("671629352.201204100002", "2020-12-04T10:00:02"),
        ("20220510_050002.25", "2022-05-10T05:00:02.250000"),
        *((name, None) for name in ("20220510_0012", "220510_050002", "10-05-2022_05-00-02", "20220510", "52345678")),
        *((name, None) for name in ("20220510-20220511", "20220510_192000Hz", "920220510050002", "1652158802")),
        *((name, None) for name in ("20220101_000000_20220510_050002", "19700101_000000", "20220230_050002")),
        ("0001_owl_S4A_20220510_050002_12.00s", None),
    ],
)
def test_other_times_and_digits_that_may_be_none(name, time):
    assert shown(name_metadata(f"{name}.wav").time) == time


@pytest.mark.parametrize(
    ("prefix", "device"),
    [
        *((f"{site}_", site) for site in ("SITE_1", "SITE_10", "SITE_0", "SITE_01", "SITE_1_1", "SITE-1")),
        *((f"SITE_1{marker}", "SITE_1") for marker in ("_0+1_", "__0__", "__1__", "_-1-_", "-", ".")),
        ("S", None),
    ],
)
def test_devices_in_names(prefix, device):
    assert name_metadata(f"{prefix}20220510_050002.wav").device == device


@pytest.mark.parametrize(
    ("pattern", "file", "time"),
    [
        ("%y%m%d_%H%M", "a/pond_220510_0012_x.wav", "2022-05-10T00:12:00"),
        ("%y%m%d_%H%M", "220510_0012+1000.wav", "2022-05-10T00:12:00+10:00"),
        ("%y%m%d_%H%M", "S4A_20220510_050002.wav", "2022-05-10T05:00:02"),
        ("%y%m%d_%H%M", "220510_0075.wav", None),
        ("%Y%d%m_%H%M%S", "20220510_050002.wav", "2022-10-05T05:00:02"),
        ("%Y%m%d/%H%M%S", "north/20220510/050002.WAV", "2022-05-10T05:00:02"),
        ("%Y-%m-%d\\*_%H%M.wav", "2022-05-10/card 2/take12_0530.WAV", "2022-05-10T05:30:00"),
        ("%Y/%Y%j_%H", "2022/2022130_05.wav", "2022-05-10T05:00:00"),
        ("%d.%m.%Y (%I.%M %p)", "pond 1.5.2022 (5.30 pm).wav", "2022-05-01T17:30:00"),
        ("%d%b%Y_%H%M%S.%f%z", "pond10May2022_050002.5-0300.wav", "2022-05-10T05:00:02.500000-03:00"),
        ("rec%s", "rec1652158802.wav", "2022-05-10T05:00:02+00:00"),
    ],
)
def test_patterns(pattern, file, time):
    assert times({file: Metadata()}, pattern=pattern) == {file: time}


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("YYMMDD", "needs a year"), ("%Y%m%d", "needs an hour"), ("%Y%m%d%H%Q", "has %Q"), ("%s%", "has %,")],
)
def test_a_pattern_that_gives_no_time_is_refused(tmp_path, pattern, cause):
    with pytest.raises(sa.SoundalikeError, match=cause):
        check_pattern(pattern)
    (tmp_path / "d.csv").write_text(f"folder,pattern\na,{pattern}\n")
    with pytest.raises(sa.SoundalikeError, match=f"line 2: .*{cause}"):
        read_deployments(tmp_path / "d.csv", tmp_path)


def test_the_pattern_of_a_row_comes_before_that_of_the_folder():
    headers = dict.fromkeys(["a/220510_0530.wav", "b/220510_0530.wav"], Metadata())
    found = times(headers, Deployment("a", pattern="%d%m%y_%H%M"), pattern="%y%m%d_%H%M")
    assert list(found.values()) == ["2010-05-22T05:30:00", "2022-05-10T05:30:00"]
    assert Deployments(pattern="%s") != Deployments()


@pytest.mark.parametrize(
    ("header", "name", "time"),
    [
        ("2022-05-10T05:00:03", "20220510_050002+1000", "2022-05-10T05:00:03+10:00"),
        ("2022-05-10T15:00:02", "20220510_050002Z", "2022-05-10T05:00:02+00:00"),
        ("2022-05-10T06:00:00-03:00", "20220510_050002Z", "2022-05-10T06:00:00-03:00"),
        ("2022-05-10T06:00:00", "20220510_050002", "2022-05-10T06:00:00"),
    ],
)
def test_a_header_and_a_name_together(header, name, time):
    assert times({f"{name}.wav": Metadata(datetime.fromisoformat(header))}) == {f"{name}.wav": time}


@pytest.mark.parametrize(
    ("name", "clock", "time"),
    [
        ("20220327_015900", None, "2022-03-27T01:59:00+01:00"),
        ("20220327_023000", None, "2022-03-27T03:30:00+02:00"),
        ("20220327_040000", None, "2022-03-27T04:00:00+02:00"),
        ("20220327_040000", "UTC+1", "2022-03-27T05:00:00+02:00"),
        ("20221030_003000", "UTC", "2022-10-30T02:30:00+02:00"),
        ("20221030_013000", "UTC", "2022-10-30T02:30:00+01:00"),
        ("20221030_013000Z", "UTC+5", "2022-10-30T02:30:00+01:00"),
        ("20220320_120000", "America/New_York", "2022-03-20T17:00:00+01:00"),
    ],
)
def test_summer_time_and_the_clock(name, clock, time):
    row = Deployment(zone="Europe/Paris", clock=clock)
    assert times({f"{name}.wav": Metadata()}, row) == {f"{name}.wav": time}


@pytest.mark.parametrize("typed", ["5.30", "UTC+19", "+5:18"])
def test_an_offset_that_no_place_has_is_refused(typed):
    with pytest.raises(sa.SoundalikeError, match="is not a time zone"):
        time_zone(typed)


@pytest.mark.parametrize("row", [Deployment(), Deployment(zone="Australia/Brisbane"), Deployment(clock="UTC+2")])
@pytest.mark.parametrize("zone", ["+00:00", "-03:30"])
def test_a_piece_is_on_the_clock_of_its_original(row, zone):
    headers = {
        "raw/190000T.WAV": moth(f"2023-05-10T19:00:00{zone}"),
        "cut/20230510_190030.WAV": moth("2023-05-10T19:00:30+08:00", "AudioMoth FEDCBA9876543210"),
        "cut/20230510_210000.WAV": moth("2023-05-10T21:00:00+05:00"),
        "cut/pond_20230510_190100.WAV": PIECE,
        "raw/20230510_190002_250.WAV": PIECE,
    }
    original, _, _, piece, event = map(datetime.fromisoformat, times(headers, row).values())
    assert (piece - original).total_seconds() == 60
    assert (event - original).total_seconds() == 2.25
    assert piece.utcoffset() == original.utcoffset()


@pytest.mark.parametrize(
    ("others", "zone"),
    [
        (["2023-05-10T20:00:00-03:00"], "-03:00"),
        (["2023-05-08T20:00:00-03:00", "2023-05-12T20:00:00-03:00"], "-03:00"),
        (["2023-05-08T20:00:00-03:00", "2023-05-12T20:00:00+00:00"], ""),
        (["2022-05-10T19:00:00-03:00"], ""),
        ([], ""),
    ],
)
def test_a_piece_whose_original_is_gone(others, zone):
    headers = {f"{at}.WAV": moth(time) for at, time in enumerate(others)} | {"20230510_190100.WAV": PIECE}
    assert times(headers)["20230510_190100.WAV"] == f"2023-05-10T19:01:00{zone}"


def wamd(folder, fields):
    content = b"".join(struct.pack("<HI", number, len(value)) + value for number, value in fields)
    (folder / "a.wav").write_bytes(wav_bytes(noise(0.01), 8000, after=chunk(b"wamd", content)))
    return read_metadata(folder / "a.wav", {})


@pytest.mark.parametrize(
    ("written", "read"),
    [(b"-03:00", "-03:00"), (b"+9:30\0", "+09:30"), (b".250", ".250000"), (b"", ""), (b".5-0:30", ".500000-00:30")],
)
def test_wamd_times_behind_a_voice_note(tmp_path, written, read):
    fields = [(0, b"\1\0"), (1, b"SM3"), (0xFFFF, b"\0"), (13, bytes(99_999)), (5, b"2021-06-21 20:57:06" + written)]
    found = wamd(tmp_path, fields)
    assert (shown(found.time), found.device) == (f"2021-06-21T20:57:06{read}", "SM3")


@pytest.mark.parametrize(
    ("field", "position"),
    [
        ((6, b"WGS84, 27.5, S, 153.25, E, 40"), (-27.5, 153.25)),
        ((6, b"WGS84,45.5,-64.25,12.0"), (45.5, -64.25)),
        ((20, b",-27.5,S,64.25,W"), (-27.5, -64.25)),
        *(((20, text), (None, None)) for text in (b",0.00000,N,0.00000,W", b",,N,,W", b"", b",nan,nan")),
    ],
)
def test_wamd_positions(tmp_path, field, position):
    assert wamd(tmp_path, [field])[2:4] == position


def test_status_gives_the_times(tmp_path, cli):
    write(tmp_path / "a/220510_0530.wav", noise(0.2))
    write(tmp_path / "20220510_050002.WAV", noise(0.3))
    shutil.copy(tmp_path / "20220510_050002.WAV", tmp_path / "b_20220510_050002-0500.wav")
    (tmp_path / "deployments.csv").write_text("folder,timezone,pattern\na,UTC+2,%y%m%d_%H%M\n")
    cli.ok("index", tmp_path, "--method", "mfcc", "--jobs", 1)
    found = [each["time"] for each in json.loads(cli.ok("status", tmp_path, "--json").stdout)]
    assert found == ["2022-05-10T05:00:02", "2022-05-10T05:30:00+02:00", "2022-05-10T05:00:02-05:00"]
