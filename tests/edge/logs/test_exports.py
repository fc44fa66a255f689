import base64
import csv
import json
import subprocess
import sys

import duckdb
import pytest
from mcap.reader import make_reader

from dashwatch.cli import main
from edge.logs.moments import moments
from edge.results import Alert, Driver, Event, Speed
from tests.edge.logs.samples import EVENTS, HEADER
from tests.edge.logs.traffic import frames, write_drive


@pytest.fixture
def drive(tmp_path):
    return write_drive(tmp_path / "drives", [EVENTS], HEADER)


def export(drive, ending):
    path = drive.parent.parent / f"{drive.name}.{ending}"
    assert main(["export", str(drive), "-o", str(path)]) == 0
    return path


def read_csv(drive):
    with export(drive, "csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_json_lines_have_the_documented_fields(drive, capfd):
    assert main(["export", str(drive), "--format", "jsonl"]) == 0
    lines = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [(line["frame"], line["t"]) for line in lines] == [(event.frame, event.t) for event in EVENTS]
    first = {line["type"]: line for line in reversed(lines)}
    car = {"id": 70_000, "label": "car", "score": 0.87, "box": [10.25, 20.5, 300.75, 400], "distance_m": 23.45}
    for found, expected in (
        (first["speed"], {"mps": -1.234, "std": 0.456, "valid": True}),
        (first["objects"]["objects"][1], car | {"closing_mps": 4.5, "ttc_s": 5.21, "lead": True}),
        (first["objects"]["objects"][0], {"distance_m": None, "lead": False}),
        (first["lanes"], {"right": [[5, 6], [7, 8]], "offset_m": -0.25, "width_m": 3.5, "curvature": 0.00125}),
        (first["scene"], {"tags": ["car", "drivable area"]}),
        (first["driver"], {"face": True, "yaw_deg": 12.5, "pitch_deg": -3.25, "eyes": "closed", "phone": True}),
        (first["driver"], {"activity": {"c0": 0.75}}),
        (first["alert"], {"kind": "collision", "level": 3, "reason": "Car ahead at 14 m"}),
    ):
        assert {name: found[name] for name in expected} == expected


def test_a_gap_is_in_the_rows_and_on_stderr(tmp_path, capsys):
    drive = write_drive(tmp_path / "drives", ([Event("road", n, n * 30.0, Speed(n, 1, True))] for n in range(6)))
    (drive / "00001.zst").unlink()
    lines = [json.loads(line) for line in export(drive, "jsonl").read_text().splitlines()]
    assert [line["type"] for line in lines] == ["speed", "speed", "gap", "speed", "speed"]
    assert (lines[2]["t"], lines[2]["end_t"]) == (30, 120)
    assert [row["gap_before"] for row in read_csv(drive)] == ["", "", "its segments were deleted", ""]
    assert "from 30.00 s to 120.00 s: its segments were deleted" in capsys.readouterr().err


def test_csv_has_a_row_for_each_road_frame_with_the_driver_beside_it(drive):
    first, second = read_csv(drive)
    expected = {"frame": "7", "speed_mps": "-1.234", "lead_distance_m": "23.45", "eyes": "closed", "alert_level": "3"}
    assert {name: first[name] for name in expected} == expected
    assert (second["frame"], second["lead_distance_m"], second["face"], second["alert_kind"]) == ("8", "", "False", "")


def test_csv_keeps_text_from_becoming_a_formula_and_hides_an_invalid_speed(tmp_path):
    results = Speed(9, 30, False), Alert("degraded", 1, '=1+1,"x"\nÄ')
    (row,) = read_csv(write_drive(tmp_path / "drives", [[Event("road", 0, 0, result) for result in results]]))
    assert (row["alert_reason"], row["speed_mps"]) == ('\'=1+1,"x"\nÄ', "")


def test_the_cabin_makes_the_rows_while_the_road_camera_is_silent():
    road = [Event("road", n, t, Speed(5, 1, True)) for n, t in enumerate((0, 3))]
    cabin = [Event("cabin", n, n * 0.4, Driver(True)) for n in range(9)]
    rows = list(moments(sorted(road + cabin, key=lambda event: event.t)))
    assert [(row.camera[0], row.frame) for row in rows] == [("r", 0), *(("c", n) for n in range(3, 8)), ("r", 1)]
    assert [row.speed is not None for row in rows] == [True, *[False] * 5, True]


def test_duckdb_queries_a_fleet(drive, tmp_path):
    busy, empty = write_drive(tmp_path / "drives", frames(2)), write_drive(tmp_path / "drives", [])
    for each in (drive, busy, empty):
        export(each, "parquet")
    fleet = f"'{tmp_path}/*.parquet'"
    query = f"SELECT drive, count(*), max(len(objects)), sum(len(alerts)) FROM {fleet} GROUP BY 1 ORDER BY 1"
    assert duckdb.sql(query).fetchall() == [(drive.name, 2, 2, 1), (busy.name, 40, 25, 0)]
    query = f"SELECT objects[2].box[3], alerts[1].kind, epoch(started) FROM {fleet} WHERE alert_level = 3"
    assert duckdb.sql(query).fetchall() == [(300.75, "collision", HEADER.started_unix_s)]


def check_against(schema, value):
    """Holds the schema to what Foxglove's parser takes, and the value to the schema."""
    kinds = {"object": dict, "array": list, "string": str, "number": float, "integer": int, "boolean": bool}
    assert isinstance(value, kinds[schema["type"]])
    if schema["type"] == "array":
        assert schema["items"]["type"] != "array"
        for item in value:
            check_against(schema["items"], item)
    if schema["type"] == "object":
        for name, member in value.items():
            check_against(schema["properties"][name], member)


def test_mcap_has_a_described_channel_for_each_type(drive):
    with export(drive, "mcap").open("rb") as file:
        messages = list(make_reader(file, validate_crcs=True).iter_messages())
    assert len(messages) == len(EVENTS)
    for schema, _, message in messages:
        check_against(json.loads(schema.data), json.loads(message.data))
    first = {channel.topic: (schema.name, json.loads(m.data), m.log_time) for schema, channel, m in reversed(messages)}
    assert first["/road/speed"][1]["mps"] == -1.234 and first["/road/speed"][2] == 1_800_000_000_850_000_000
    assert first["/road/lanes"][1]["right"][0] == {"x": 5, "y": 6}
    assert first["/cabin/driver"][1]["activity"] == [{"name": "c0", "value": 0.75}]
    name, image, _ = first["/road/snapshot"]
    assert (name, base64.b64decode(image["data"])) == ("foxglove.CompressedImage", b"\xff\xd8\x00\xff")


def test_an_export_never_replaces_the_log(drive, capsys):
    before = (drive / "00000.zst").read_bytes()
    assert main(["export", str(drive), "--format", "jsonl", "-o", str(drive / "00000.zst")]) == 1
    assert "own recording" in capsys.readouterr().err and (drive / "00000.zst").read_bytes() == before


def test_an_ending_that_is_no_format_is_refused(drive, tmp_path, capsys):
    assert main(["export", str(drive), "-o", str(path := tmp_path / "drive.xlsx")]) == 1
    assert "no .xlsx export" in capsys.readouterr().err and not path.exists()


def test_a_drive_is_found_by_the_name_or_number_that_is_listed(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DASHWATCH_STATE", str(tmp_path))
    drive = write_drive(tmp_path / "drives", [EVENTS])
    for word in drive.name, "1":
        assert main(["export", word, "-o", str(path := tmp_path / f"{word}.csv")]) == 0
        assert path.read_bytes() == export(drive, "csv").read_bytes()
    assert main(["export", "7"]) == 1 and "no drive 7" in capsys.readouterr().err


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    command = [sys.executable, "-m", "dashwatch", "export", write_drive(tmp_path, frames(10))]
    for chosen in ("jsonl", "csv"):
        with subprocess.Popen([*command, "--format", chosen], stdout=-1, stderr=-1) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_no_link_is_printed_to_a_port_that_is_not_chosen_yet(tmp_path, capsys):
    (config := tmp_path / "page.toml").write_text("[page]\nport = 0")
    assert main(["drives", str(tmp_path), "--page-link", "--config", str(config)]) == 1
    assert "page.port is 0" in capsys.readouterr().err


def test_drives_are_listed_and_kept(drive, capsys):
    cut = write_drive(drive.parent, frames(3, objects=1)) / "00000.zst"
    cut.write_bytes(cut.read_bytes()[:-5])
    assert main(["drives", str(drive.parent), "--keep", "1"]) == 0
    capsys.readouterr()
    assert main(["drives", str(drive.parent)]) == 0
    _, first, second = capsys.readouterr().out.splitlines()
    assert all(words in first for words in (drive.name, "1 collision", "kept", "été 1.MP4"))
    assert all(words in second for words in ("0:03", "kB", "none", "cut off"))
    assert main(["drives", "--release", str(drive)]) == 0 and not (drive / "keep").exists()
    assert main(["drives", str(drive.parent), "--keep", "9"]) == 1 and "no drive 9" in capsys.readouterr().err
