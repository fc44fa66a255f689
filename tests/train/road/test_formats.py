import json

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.errors import UserError
from edge.labels import OBJECT_LABELS
from train.road.datasets import read_dataset, read_splits


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        cv2.imwrite(str(path), content)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content), newline="")


def boxes_of(sample):
    return [
        (OBJECT_LABELS[label], box) for label, box in zip(sample.label_ids, sample.boxes_xyxy.tolist(), strict=True)
    ]


def coco(names, annotations=()):
    return {
        "images": [{"id": number, "file_name": name} for number, name in enumerate(names)],
        "categories": [{"id": 1, "name": "Bicycle"}, {"id": 2, "name": "dog"}, {"id": 3, "name": "hard negative"}],
        "annotations": [{"image_id": 0, "category_id": category, "bbox": box} for category, box in annotations],
    }


def yolo(folder, text):
    write(folder / "data.yaml", "names:\n  0: dog\n  1: Car\n")
    write(folder / "images/train/a.JPG", np.zeros((100, 200, 3), np.uint8))
    write(folder / "labels/train/a.txt", text)
    return folder


BOX = {"category": "pedestrian", "box2d": {"x1": 1, "y1": 2, "x2": 3, "y2": 4}}
CURVE = {"vertices": [[0, 0], [0, 40], [40, 40], [40, 0]], "types": "LCCL"}
LINE = {"category": "lane", "attributes": {"laneDirection": "parallel"}, "poly2d": [CURVE]}
CROSSWALK = {"category": "crosswalk", "attributes": {"laneDirection": "vertical"}, "poly2d": [CURVE]}
AREA = {"category": "direct", "poly2d": [{"vertices": [[50, 50], [90, 50], [70, 90]], "types": "LLL"}]}


@pytest.mark.parametrize(
    "files",
    [
        {"bdd100k_labels_images_train.json": [BOX, LINE, CROSSWALK, AREA]},
        {
            "det_20/det_train.json": [BOX],
            "lane/polygons/lane_train.json": [LINE, CROSSWALK],
            "drivable/polygons/drivable_train.json": [AREA],
        },
    ],
    ids=["2018", "2020"],
)
def test_bdd100k_as_published(tmp_path, files):
    for name, labels in files.items():
        frame = {"name": "ab12-cd34.jpg", "attributes": {"weather": "rainy", "timeofday": "night"}, "labels": labels}
        write(tmp_path / "labels" / name, [frame])
    (sample,) = read_dataset(tmp_path, "train")
    assert (sample.picture, sample.ride) == (tmp_path / "images/100k/train/ab12-cd34.jpg", "ab12")
    assert (boxes_of(sample), sample.conditions) == ([("person", [1, 2, 3, 4])], {"rain", "night"})
    mask = sample.read_mask((100, 100))
    assert (len(sample.lane_lines), mask[30, 20], mask[40, 20], mask[60, 70]) == (1, 2, 0, 1)


def test_coco_as_published_keeps_our_classes_and_hard_negatives(tmp_path):
    marks = [(1, [10, 20, 30, 40]), (2, [0, 0, 5, 5]), (3, [1, 1, 2, 2])]
    write(tmp_path / "annotations/instances_val2017.json", coco(["1.jpg"], marks))
    (tmp_path / "val2017").mkdir()
    (sample,) = read_dataset(tmp_path, "val")
    assert (sample.picture, boxes_of(sample)) == (tmp_path / "val2017/1.jpg", [("bike", [10, 20, 40, 60])])
    assert sample.hard_negatives_xyxy.tolist() == [[1, 1, 3, 3]]
    assert not sample.has_lines and not sample.has_drivable


@pytest.mark.parametrize(
    "text", ["1 .5 .5 .2 .4\n0 .1 .1 .1 .1", "\ufeff\r\n1\t0.5\t0.5\t0.2\t0.4\r\n\r\n", "1,.5,.5,.2,.4"]
)
def test_yolo(tmp_path, text):
    (sample,) = read_dataset(yolo(tmp_path, text), "train")
    assert boxes_of(sample) == [("car", pytest.approx([80, 30, 120, 70]))]


@pytest.mark.parametrize(
    "text", ["1 100 50 40 40", "7 .5 .5 .2 .4", "1 0,5 0,5 0,2 0,4", "1 nan .5 .2 .4", "1 .5 nan .2 .4"]
)
def test_a_wrong_yolo_row_is_named(tmp_path, text):
    with pytest.raises(UserError, match="a.txt:2"):
        read_dataset(yolo(tmp_path, "\n" + text), "train")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("01.5 ,\n-einfa", max_size=24))
def test_any_yolo_text_gives_finite_boxes_or_a_message(tmp_path, text):
    try:
        (sample,) = read_dataset(yolo(tmp_path, text), "train")
    except UserError as error:
        assert "a.txt" in str(error)
    else:
        assert np.isfinite(sample.boxes_xyxy).all()


def test_tusimple_teaches_lines_only(tmp_path):
    row = {"raw_file": "clips/0313-1/60/20.jpg", "h_samples": [10, 20, 30], "lanes": [[-2, 5, 6], [-2, -2, -2]]}
    write(tmp_path / "label_data_0313.json", json.dumps(row) + "\n\n")
    (sample,) = read_dataset(tmp_path, "train")
    assert [line.tolist() for line in sample.lane_lines] == [[[5, 20], [6, 30]]]
    assert (sample.ride, sample.boxes_xyxy, sample.has_drivable) == ("0313-1", None, False)


def test_no_ride_is_on_both_sides_of_a_split(tmp_path):
    write(tmp_path / "labels.json", coco([f"trip{ride}_{frame}.jpg" for ride in range(40) for frame in range(5)]))
    training, validation = ({sample.picture.stem.split("_")[0] for sample in part} for part in read_splits([tmp_path]))
    assert validation and len(training) > len(validation)
    assert not training & validation and len(training | validation) == 40


def test_given_splits_are_kept_even_when_frames_are_only_numbered(tmp_path):
    write(tmp_path / "train/labels.json", coco(["1.jpg", "2.jpg"]))
    write(tmp_path / "val/labels.json", coco(["3.jpg"]))
    assert [len(part) for part in read_splits([tmp_path])] == [2, 1]


def test_a_folder_with_only_a_training_part_can_be_trained_on(tmp_path):
    training, validation = read_splits([yolo(tmp_path, "1 .5 .5 .2 .4")])
    assert (len(training), validation) == (1, [])
    write(tmp_path / "coco/train/labels.json", coco(["1.jpg", "2.jpg"]))
    assert [len(part) for part in read_splits([tmp_path / "coco"])] == [2, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "found no"), ('{"annotations": [', "not valid JSON"), ('{"annotations": []}', "malformed.*categories")],
)
def test_bad_labels_are_explained(tmp_path, content, message):
    write(tmp_path / "labels.json", content)
    with pytest.raises(UserError, match=message):
        read_dataset(tmp_path, "train")


def test_coco_numbers_and_ids_may_be_text(tmp_path):
    labels = coco(["a.jpg"], [("1", ["10", "20", "30", "40"])])
    labels["images"][0]["id"] = "0"
    write(tmp_path / "labels.json", labels)
    assert boxes_of(read_dataset(tmp_path, "train")[0]) == [("bike", [10, 20, 40, 60])]


@pytest.mark.parametrize("value", [float("nan"), float("inf"), None, "n/a"])
def test_a_coco_box_that_is_no_number_is_named(tmp_path, value):
    write(tmp_path / "labels.json", coco(["a.jpg"], [(1, [value, 20, 30, 40])]))
    with pytest.raises(UserError, match=r"labels.json.*annotations\[0\].bbox\[0\]"):
        read_dataset(tmp_path, "train")


@pytest.mark.parametrize("names", [("train.json", "val.json"), ("annotations/Train.json", "annotations/my_valid.json")])
def test_coco_files_named_after_their_split_are_kept_apart(tmp_path, names):
    for name, picture in zip(names, ("a.jpg", "b.jpg"), strict=True):
        write(tmp_path / name, coco([picture]))
    (tmp_path / "images").mkdir()
    assert [read_dataset(tmp_path, split)[0].picture for split in ("train", "val")] == [
        tmp_path / "images/a.jpg",
        tmp_path / "images/b.jpg",
    ]


def test_coco_with_one_unsplit_file_under_annotations(tmp_path):
    write(tmp_path / "annotations/instances_default.json", coco(["a.jpg"]))
    assert read_dataset(tmp_path, "train")[0].picture == tmp_path / "images/a.jpg"


@pytest.mark.parametrize(("name", "label"), [("Cars", "car"), ("car.", "car"), ("ｃａｒ", "car"), ("Buses", "bus")])
def test_class_names_as_people_type_them_and_the_others_are_named(tmp_path, caplog, name, label):
    write(yolo(tmp_path, "1 .5 .5 .2 .4") / "data.yaml", f"names: [dog, {name}]")
    assert boxes_of(read_dataset(tmp_path, "train")[0])[0][0] == label
    assert caplog.messages == [f"{tmp_path}: these classes count as background: dog"]


def test_yolo_labels_in_the_wrong_place_do_not_pass_for_empty_roads(tmp_path):
    (yolo(tmp_path, "1 .5 .5 .2 .4") / "labels").rename(tmp_path / "annotations")
    with pytest.raises(UserError, match="no picture in .* has a .txt file"):
        read_dataset(tmp_path, "train")


def test_a_hash_after_the_frame_number_does_not_split_a_ride(tmp_path):
    write(tmp_path / "labels.json", coco(["monday-1_jpg.rf.3fa9c1.jpg", "monday-2_jpg.rf.77b0e2.jpg"]))
    assert len({sample.ride for sample in read_dataset(tmp_path, "train")}) == 1


def test_the_held_out_part_of_an_unsplit_folder_can_be_scored(tmp_path):
    write(tmp_path / "labels.json", coco([f"trip{ride}_0.jpg" for ride in range(40)]))
    trained = {sample.ride for sample in read_splits([tmp_path])[0]}
    scored = {sample.ride for sample in read_dataset(tmp_path, "held-out")}
    assert scored and not scored & trained
