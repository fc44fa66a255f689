import json
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from dashwatch.cli import main
from edge.capture.video import VideoSource
from edge.config.places import calibration_folder
from edge.logs.h264 import PLAYS_ANYWHERE, H264File
from edge.review.render import ENCODER
from edge.runtime.calibration_store import load_calibration
from tests.edge.perception.odometry.driving import CAMERA, CRUISE, frames_of
from train.speed.scores import folds_of, scaled_by_other_folds

KNOWN = "--fov", CAMERA.fov_deg, "--height", CAMERA.height_m


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("DASHWATCH_STATE", str(tmp_path))
    monkeypatch.setenv("DASHWATCH_MODELS", str(tmp_path / "models"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """The same drive under two names."""
    paths = [tmp_path_factory.mktemp("drives") / name for name in ("cruise.mp4", "other.mp4")]
    for path in paths:
        with H264File(path, CAMERA.size_wh, CRUISE.fps, ENCODER, PLAYS_ANYWHERE) as file:
            for t, picture in frames_of(CRUISE):
                file.add(picture, round(t * 1000))
        path.with_suffix(".csv").write_text("time,km/h\n" + "".join(f"{t},54\n" for t in range(7)))
    return paths


def answer(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out.splitlines()[-1])


def test_reference_speeds_give_the_height_or_the_lens(videos, capsys):
    assert answer(capsys, "calibrate", videos[0], *KNOWN[:2])["height_m"] == pytest.approx(CAMERA.height_m, rel=0.08)
    found = answer(capsys, "calibrate", videos[0], *KNOWN[2:], "--save", "front")
    assert found["fov_deg"] == pytest.approx(CAMERA.fov_deg, abs=4)
    assert load_calibration(calibration_folder(), "front").fov_deg == found["fov_deg"]


def test_speeds_in_the_wrong_unit_are_refused(videos, tmp_path, capsys):
    (tmp_path / "kmh.txt").write_text("54\n" * CRUISE.frame_count)
    assert main(["calibrate", str(videos[0]), "--speeds", "kmh.txt", "--fov", "60"]) == 1
    assert "--unit" in capsys.readouterr().err


def test_chessboards_give_the_lens(tmp_path, capsys):
    squares = np.pad(np.indices((7, 10)).sum(0) % 2 * 255, 1, constant_values=255).astype(np.uint8)
    board, camera = squares.repeat(40, 0).repeat(40, 1), replace(CAMERA, size_wh=(640, 480), pitch_rad=0, yaw_rad=0)
    for index in range(8):
        turn = cv2.Rodrigues(0.5 * np.array([math.cos(index), math.sin(index), 0.1]))[0]
        placed = np.column_stack([turn[:, 0], turn[:, 1], turn @ (-240, -180, 0) + (0, 0, 620)])
        picture = cv2.warpPerspective(board, camera.projection @ placed, camera.size_wh, borderValue=128)
        cv2.imwrite(str(tmp_path / f"{index}.PNG"), picture)
    assert answer(capsys, "calibrate", tmp_path)["fov_deg"] == pytest.approx(CAMERA.fov_deg, abs=0.7)
    assert main(["calibrate", str(tmp_path / "0.PNG")]) == 1
    assert "only 1 of 1" in capsys.readouterr().err


def test_folds_are_whole_drives_or_blocks_and_never_see_their_own_truth():
    assert folds_of([2, 1, 3], 3).tolist() == [0, 0, 1, 2, 2, 2]
    folds = folds_of([40], 2)
    assert folds.tolist() == [0] * 20 + [1] * 20
    assert scaled_by_other_folds(np.full(40, 5.0), 10.0 + 10 * folds, folds).tolist() == [20] * 20 + [10] * 20


def test_evaluate_writes_figures_a_plot_and_a_clip(videos, tmp_path, capsys):
    pytest.importorskip("matplotlib")
    report = answer(capsys, "evaluate", "speed", videos[0].parent, "--fov", 45, "--height", 1.4, "--fit-scale")
    assert report["all"]["mse"] < 1
    assert [band for band, mse in report["mse_by_band_mps"].items() if mse is not None] == ["10 to 20"]
    assert cv2.imread(str(tmp_path / "runs/speed/speed.png")).std() > 5
    assert len(list(VideoSource(tmp_path / "runs/speed/worst.mp4"))) == CRUISE.frame_count


def test_a_trained_network_joins_the_filter(videos, tmp_path, capsys):
    h5py = pytest.importorskip("h5py")
    pytest.importorskip("litert_torch")
    words = "train", "speed", videos[0], *KNOWN, "--rendered", 1, "--steps", 60, "--folds", 2
    assert main(list(map(str, words))) == 0
    with h5py.File(tmp_path / "runs/speed/flow.h5") as cache:
        assert cache["cruise/flow"].shape == (CRUISE.frame_count - 1, 3, 12, 32, 3)
        assert cache["cruise/speed_mps"][:] == pytest.approx(15)
    model = "--model", tmp_path / "models/speed.tflite"
    alone, joined = (answer(capsys, "evaluate", "speed", videos[1], *KNOWN, *more)["all"] for more in ((), model))
    assert alone["mse"] != joined["mse"] < 2.5
    assert main(list(map(str, ("evaluate", "speed", videos[0], *model)))) == 1
    assert "was trained on cruise" in capsys.readouterr().err
