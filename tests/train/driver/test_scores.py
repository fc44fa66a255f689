import json

import cv2
import numpy as np
import pytest

from dashwatch.cli import main
from tests.edge.perception.driver.conftest import face_store, models, portrait  # noqa: F401
from train.driver.blinks import matches, score_blinks
from train.driver.stills import for_unseen_people


@pytest.mark.parametrize(
    ("truth", "found", "pairs"),
    [([], [], 0), ([(1, 2)], [(3, 4)], 0), ([(1, 2), (3, 4)], [(1, 4)], 1), ([(1, 4)], [(1, 2), (3, 4)], 1)],
)
def test_each_blink_is_matched_once(truth, found, pairs):
    assert matches(truth, found) == pairs


def test_each_person_gets_the_fit_made_without_them():
    assert for_unseen_people(np.array(["a", "b", "a"]), {"a": 1, "b": 2}.get).tolist() == [1, 2, 1]


def test_the_command_scores_stills(face_store, portrait, tmp_path, monkeypatch, capsys):  # noqa: F811
    monkeypatch.setenv("DASHWATCH_MODELS", str(face_store.folder))
    cv2.imwrite(str(tmp_path / "face.png"), portrait)
    cv2.imwrite(str(tmp_path / "empty.png"), portrait * 0)
    (tmp_path / "labels.csv").write_text("file,subject,yaw,pitch,eyes\nface.png,1,50,0,open\nempty.png,2,0,0,open")
    assert main(["evaluate", "driver", "--json", "--pose", str(tmp_path), "--eyes", str(tmp_path)]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["eyes"] == {"accuracy": 0.5, "unknown": 0.5}
    assert scores["pose"]["face_found"] == 0.5 and scores["pose"]["yaw_mae_deg"] == pytest.approx(50, abs=15)
    assert main(["evaluate", "driver"]) == 1


def test_real_blinks_are_found_and_only_held_ones_warned_of(models, data, tmp_path):  # noqa: F811
    source = data / "driver/blink-zju"
    header, *rows = (source / "clip_labels.csv").read_text().splitlines()
    chosen = [row for row in rows if "000002M_FTN" in row or "000009M_FBN" in row]
    (tmp_path / "clip_labels.csv").write_text("\n".join([header, *chosen]))
    (tmp_path / "clips").symlink_to(source / "clips")
    scores = score_blinks(models, tmp_path)
    assert scores["blink_f1"] >= 0.9
    assert (scores["clips_with_an_alert"], scores["clips_held_shut_with_drowsiness"]) == (0, 2)
