import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from dashwatch.cli import main
from dashwatch.commands.models import TASK_NAMES
from edge.errors import UserError
from edge.model_store.store import SHIPPED
from edge.model_store.tasks import ACTIVITIES, TASKS
from edge.perception.manifest import InputSpec, Manifest, OutputSpec, read_manifest
from tests.convert.networks import SHAPE, constant, save

PICTURE = np.zeros((120, 240, 3), np.uint8)
LETTERBOX = InputSpec(SHAPE, resize="letterbox")


def yolo_rows(unit_wh=(24, 16)):
    """In a 24x16 input: a car, a truck in the same place, a bicycle inside them, and a dog."""
    rows = np.zeros((84, 5))
    rows[:4] = (
        np.array([[12, 8, 8, 4], [12, 8, 8, 4.2], [12, 8, 7, 4], [4, 8, 2, 2], [20, 8, 2, 2]]) / (unit_wh * 2)
    ).T
    rows[4 + 2, 0], rows[4 + 7, 1], rows[4 + 1, 2], rows[4 + 16, 3] = 0.9, 0.6, 0.7, 0.9
    return rows


def test_an_installed_model_comes_before_the_shipped_one_until_it_is_removed(store):
    assert store.find("road") == SHIPPED / "road.tflite"
    assert main(["models", "install", str(SHIPPED / "road.tflite")]) == 0
    assert store.find("road") == store.folder / "road.tflite"
    assert store.load("road").manifest.sha256 == store.loaded_sha256["road"]
    assert main(["models", "remove", "road"]) == 0
    assert store.find("road") == SHIPPED / "road.tflite" and not list(store.folder.iterdir())


def test_optional_models_are_none_until_installed(store):
    assert (store.activity(), store.detector(), store.tagger()) == (None, None, None)
    assert set(TASK_NAMES) == set(TASKS)


@pytest.mark.parametrize("probabilities", [False, True])
def test_an_activity_classifier_may_order_its_labels_as_it_likes(store, tmp_path, probabilities):
    shares = np.arange(1, 11) / 55
    content = constant(shares if probabilities else np.log(shares) + 3)
    store.install(save(tmp_path / "mine.tflite", content, probabilities=probabilities), "activity", ACTIVITIES[::-1])
    assert store.activity().probabilities(PICTURE) == pytest.approx(dict(zip(ACTIVITIES[::-1], shares, strict=True)))


@pytest.mark.parametrize("layout", [yolo_rows(), yolo_rows().T, yolo_rows((1, 1))], ids=["shares", "turned", "pixels"])
def test_a_coco_detector_gives_road_labels_in_the_pictures_pixels(store, tmp_path, layout):
    store.install(save(tmp_path / "yolo.tflite", constant(layout), LETTERBOX), "detector")
    found = store.detector()(PICTURE)
    assert found.label_ids.tolist() == [0, 6] and found.scores == pytest.approx([0.9, 0.7])
    assert found.boxes_xyxy[0] == pytest.approx([80, 40, 160, 80], abs=0.01)


def test_inspect_uses_a_users_detector_and_tagger(store, tmp_path, capsys):
    (bare := tmp_path / "yolo.tflite").write_bytes(constant(yolo_rows()))
    tagger = save(tmp_path / "tags.tflite", constant([2, -2, 0.1]))
    assert main(["models", "install", str(bare), "--task", "detector"]) == 0
    assert main(["models", "install", str(tagger), "--task", "tags", "--labels", "Train, bus, drivable area"]) == 0
    cv2.imwrite(picture := str(tmp_path / "black.png"), PICTURE)
    capsys.readouterr()
    assert main(["inspect", "--json", picture]) == 0
    seen = json.loads(capsys.readouterr().out)
    assert seen["tags"] == ["train", "drivable area"]
    assert [thing["label"] for thing in seen["objects"]] == ["car", "bike"]


@pytest.mark.parametrize(
    ("values", "fields", "task", "cause"),
    [
        (np.zeros(10), {}, None, "names no task"),
        (np.zeros(10), {}, "road", "needs an output scores"),
        (np.zeros(10), {}, "speed", "train speed"),
        (np.zeros(10), {"task": "tags"}, "activity", "made for the task tags"),
        (np.zeros(10), {}, "activity", "gives 10 scores and names 0"),
        (np.zeros(9), {"labels": ACTIVITIES[:9]}, "activity", "no score for c9"),
        (np.zeros(2), {"labels": ("car", "dog")}, "tags", "'dog' is not one of"),
        (np.zeros((85, 5)), {}, "detector", r"needs an output \(1, 84, anchors\)"),
        (np.full((84, 5), -7), {}, "detector", "not probabilities"),
    ],
)
def test_a_model_unfit_for_the_task_is_not_installed(store, tmp_path, values, fields, task, cause):
    with pytest.raises(UserError, match=cause):
        store.install(save(tmp_path / "mine.tflite", constant(values), **fields), task)
    assert not store.folder.exists()


def edited(**changes):
    def edit(path):
        manifest = path.with_suffix(".json")
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "cut short"),
        (lambda path: path.with_suffix(".json").unlink(), "has no manifest"),
        (lambda path: path.with_suffix(".json").write_text("{"), "cannot read the manifest"),
        (lambda path: save(path, constant([0.0])), "needs an output scores"),
        (edited(format=2, input=None), "newer dashwatch"),
        (edited(input={"shape": [1, 64, 64, 3]}), "but it takes"),
        (edited(outputs=[{"name": "boxes", "shape": [1, 4]}]), "lists an output boxes"),
    ],
)
def test_a_damaged_model_is_refused_at_install_and_at_start(store, capsys, damage, cause):
    damage(path := store.install(SHIPPED / "road.tflite"))
    with pytest.raises(UserError, match=cause):
        store.install(path, "road")
    with pytest.raises(UserError, match=f"{cause}.*models remove road"):
        store.load("road")
    assert cause in store.problems()["road"]
    assert main(["models"]) == 1 and "REFUSED" in capsys.readouterr().out


def test_the_list_has_scores_and_terms(store, capsys):
    manifest = read_manifest(SHIPPED / "road.tflite")
    assert main(["models"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert manifest.terms in text and f"vehicle_ap50 {manifest.scores['vehicle_ap50']:g}" in text
    assert main(["models", "list", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["manifest"]["scores"] == manifest.scores


def test_a_manifest_of_format_1_still_opens(tmp_path):
    shutil.copy(Path(__file__).with_name("manifest_format_1.json"), tmp_path / "old.json")
    spec = InputSpec((1, 16, 24, 3), 1.0, (1.0, 2.0, 3.0), (4.0,), "bgr", "crop")
    assert read_manifest(tmp_path / "old.tflite") == Manifest(
        "0" * 64, spec, (OutputSpec("output", (1, 2), True),), "tags", "int8", ("car", "lane"), "rendered drives",
        "Apache-2.0", {"f1": 0.5},
    )  # fmt: skip
