import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.config import CameraConfig, Config, RoadConfig, load_config, overridden, salvage_config, to_toml
from edge.config.places import calibration_folder, drives_folder
from edge.errors import UserError

CLEAN = '# 66° lens\n[road]\nfov_deg = 66\nheight_m = 1.35\n\n[alerts.collision]\nsensitivity = "high"\n'


@pytest.fixture
def written(tmp_path):
    def write(content):
        path = tmp_path / "dashwatch.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def test_no_file_and_an_empty_file_give_the_defaults(written, monkeypatch):
    monkeypatch.delenv("DASHWATCH_CONFIG", raising=False)
    assert load_config() == load_config(written("")) == Config()


def test_the_installed_file_is_read_when_none_is_named(written, monkeypatch):
    monkeypatch.setenv("DASHWATCH_CONFIG", str(written(CLEAN)))
    assert load_config().road.fov_deg == 66


def test_a_file_of_format_1_still_loads():
    assert load_config(Path(__file__).with_name("format_1.toml")).road.height_m == 1.35


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.rstrip(),
        CLEAN.upper(),
        CLEAN.replace("= 66", '= "66"').replace("height_m", "height-m"),
    ],
    ids=["notepad", "no last newline", "capitals", "quoted number and dash"],
)
def test_files_as_people_save_them(written, variant):
    config = load_config(written(variant))
    assert (config.road.fov_deg, config.road.height_m, config.alerts.collision.sensitivity) == (66, 1.35, "high")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[road]\nfov = 66", "unknown key road.fov: did you mean fov_deg?"),
        ("fov_deg = 66", "belongs in a table such as [road]"),
        ("[road]\nheight_m = 135", "road.height_m is 135, but must be a number from 0.3 to 4.5"),
        ("[road]\nfov_deg = nan", "road.fov_deg is nan"),
        ("[road]\nheight_m = 1,35", "line 2"),
        ("[road]\nfps = 10\nFPS = 20", "road.fps is given twice"),
        ('[alerts.phone]\nsensitivity = "max"', "alerts.phone.sensitivity is 'max', but must be one of \"high\""),
        ("[sound]\nled_pin = 4\nbuzzer_pin = 4", "GPIO 4"),
        ("road = 3", "road is 3, but must be a table"),
        ("format = 2", "format is 2, but must be 1"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        ("#" * 200_000, "over 100 kB"),
        ("a = " + "[" * 5000, "lines look like"),
    ],
    ids=range(14),
)
def test_an_error_names_its_cause_in_one_line(written, content, words):
    with pytest.raises(UserError, match=re.escape(words)) as raised:
        load_config(written(content))
    assert "\n" not in str(raised.value)


def test_notepads_hidden_ending_is_pointed_out(tmp_path):
    (tmp_path / "dashwatch.toml.txt").write_text(CLEAN)
    with pytest.raises(UserError, match="rename dashwatch.toml.txt"):
        load_config(tmp_path / "dashwatch.toml")


def test_the_hidden_ending_is_found_behind_the_images_link(tmp_path, monkeypatch, caplog):
    (tmp_path / "boot").mkdir()
    (tmp_path / "dashwatch.toml").symlink_to(tmp_path / "boot/dashwatch.toml")
    monkeypatch.setenv("DASHWATCH_CONFIG", str(tmp_path / "dashwatch.toml"))
    assert load_config() == Config() and "does not exist, so the defaults" in caplog.text
    (tmp_path / "boot/dashwatch.toml.txt").write_text(CLEAN)
    with pytest.raises(UserError, match="rename dashwatch.toml.txt"):
        load_config()


@pytest.mark.parametrize("fault", ["height_m = 1,35", "height_m = 135", "hieght_m = 1.35", "[cabin\nfps = 5"])
def test_one_fault_leaves_the_other_choices_standing(written, fault):
    config, problems = salvage_config(written(f"[road]\nfov_deg = 66\n{fault}\n[storage]\nvideo = false\n"))
    assert config.road == RoadConfig(fov_deg=66)
    assert not config.storage.video
    assert len(problems) == 1


def test_options_are_checked_like_keys():
    assert overridden(Config(road=RoadConfig(height_m=2)), "road", fov_deg=40, height_m=None).road.height_m == 2
    with pytest.raises(UserError, match="fov_deg is 400"):
        overridden(Config(), "road", fov_deg=400)


def test_the_service_keeps_everything_in_its_state_folder(monkeypatch):
    monkeypatch.setenv("DASHWATCH_STATE", "/state")
    assert (drives_folder(Config()), calibration_folder()) == (Path("/state/drives"), Path("/state/calibration"))
    assert drives_folder(overridden(Config(), "storage", folder="/mnt/stick")) == Path("/mnt/stick")


@given(source=st.text(min_size=1), fov_deg=st.none() | st.floats(20, 170))
def test_what_is_written_reads_back(tmp_path_factory, source, fov_deg):
    config = Config(road=RoadConfig(fov_deg=fov_deg), cabin=CameraConfig(source=source))
    path = tmp_path_factory.getbasetemp() / "round trip.toml"
    path.write_bytes(to_toml(config).encode())
    assert load_config(path) == config


@given(place=st.integers(0, len(CLEAN)), junk=st.binary(max_size=8))
def test_salvage_never_raises(tmp_path_factory, place, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.toml"
    path.write_bytes(CLEAN.encode()[:place] + junk + CLEAN.encode()[place:])
    config, _ = salvage_config(path)
    assert overridden(config, "road") == config


def test_every_key_is_in_the_manual():
    def keys(table):
        for key, value in table.items():
            yield from keys(value) if isinstance(value, dict) else [key]

    manual = (Path(__file__).parents[3] / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert [key for key in keys(msgspec.to_builtins(Config())) if f"`{key}`" not in manual] == []


def test_a_mistyped_token_is_not_repeated(written):
    (problem,) = salvage_config(written('[page]\ntoken = "my secret token"'))[1]
    assert "page.token" in problem and "secret" not in problem
