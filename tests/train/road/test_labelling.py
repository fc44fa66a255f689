import numpy as np
import pytest

from edge.capture.frames import PictureSource
from edge.config import Config, RoadConfig
from edge.errors import UserError
from edge.perception.camera import Camera
from edge.perception.road.scene import Detections
from edge.results import RoadObject
from edge.sim.renderer import Renderer
from edge.sim.script import Actor, Drive, Motion
from train.road.datasets import read_dataset
from train.road.labelling import Moment, label_video, labels_of

CAMERA = Camera((640, 360), 62, 1.3, pitch_rad=0.02)
CONFIG = Config(road=RoadConfig(fov_deg=62, height_m=1.3))


def test_only_what_no_track_confirms_is_a_hard_negative():
    tracked, unseen, soon, ghost = ((x, 0.0, x + 50, 50.0) for x in (0.0, 100.0, 200.0, 300.0))
    moment = Moment(
        0, [RoadObject(1, "bus", 1, tracked), RoadObject(2, "car", 1, unseen)], [RoadObject(3, "car", 1, soon)]
    )
    labels = labels_of(Detections(np.array([tracked, soon, ghost]), np.ones(3), np.zeros(3, int)), moment)
    assert labels == [("bus", tracked), ("car", unseen), ("car", soon), ("hard negative", ghost)]


def test_a_video_becomes_a_data_set_that_training_reads(tmp_path):
    drive = Drive(CAMERA, 3, Motion.steady(0, 20), actors=(Actor("car", Motion.steady(25, 20)),))
    video = PictureSource("trip.mp4", list(Renderer(drive).pictures()), CAMERA.size_wh, drive.fps)
    assert label_video(video, tmp_path, CONFIG, every_s=0.5)["pictures"] >= 4
    samples = read_dataset(tmp_path, "train")
    assert len({sample.ride for sample in samples}) == 1
    true_box = Renderer(drive).truth(0).objects[0].box
    for sample in samples:
        (box,) = sample.boxes_xyxy[sample.label_ids == 0]
        assert box[::2] == pytest.approx(true_box[::2], abs=4)
    with_lanes = [sample for sample in samples if sample.lane_lines]
    assert with_lanes
    for left, right in (sample.lane_lines for sample in with_lanes):
        lean = [np.polyfit(line[-6:, 1], line[-6:, 0], 1)[0] for line in (left, right)]
        assert lean == pytest.approx([-1.8 / 1.3, 1.8 / 1.3], abs=0.15)
    with pytest.raises(UserError, match="already in"):
        label_video(video, tmp_path, CONFIG, every_s=0.5)


def test_another_data_set_is_left_alone(tmp_path):
    (tmp_path / "labels.json").write_text("{}")
    with pytest.raises(UserError, match="another data set"):
        label_video(PictureSource("a", [], (64, 64), 20), tmp_path, CONFIG, 1)
    assert (tmp_path / "labels.json").read_text() == "{}"
