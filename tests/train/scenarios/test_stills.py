import json

import cv2
import numpy as np

from train.road.samples import MASK_DRIVABLE, MASK_LINE
from train.scenarios.stills import write_stills


def test_stills_come_with_boxes_and_masks_that_vehicles_hide(tmp_path):
    write_stills(tmp_path, 4)
    coco = json.loads((tmp_path / "labels.json").read_text())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    masks = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted((tmp_path / "masks").iterdir())]
    assert len({image["ride"] for image in coco["images"]}) == len(list((tmp_path / "images").iterdir())) == 4
    assert all(set(np.unique(mask)) == {0, MASK_DRIVABLE, MASK_LINE} for mask in masks)
    cars = [box for box in coco["annotations"] if names[box["category_id"]] == "car" and box["area"] > 300]
    assert cars
    for car in cars:
        x, y, width, height = car["bbox"]
        assert masks[car["image_id"]][int(y + 0.6 * height), int(x + width / 2)] == 0
