import copy
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from dashwatch.cli import main
from edge.model_store.store import load_for_task
from train.road.crops import Batch, CropBatches
from train.road.datasets import read_dataset
from train.road.depthwise import use_quick_gradients
from train.road.fit import Schedule, fit, load_network
from train.road.loss import road_loss
from train.road.recipe import SHIPPED_CHECKPOINT
from train.road.samples import RoadSample
from train.scenarios.stills import write_stills


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    write_stills(folder, 12)
    return folder


def loss_of(network, batch: Batch):
    return road_loss(network(batch.pictures / 255), batch)


def test_a_crops_boxes_stay_on_their_objects(tmp_path):
    picture = np.zeros((360, 640, 3), np.uint8)
    picture[150:190, 300:360] = 255
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    sample = RoadSample(tmp_path / "a.png", "ride", np.array([[300.0, 150, 360, 190]]), np.array([0]))
    batch = next(iter(CropBatches([sample], (320, 160), 24, seed=0, whole=False)))
    assert len(batch.boxes) > 12
    for index, _, *box in batch.boxes.tolist():
        grey = batch.pictures[int(index), ..., 1].numpy()
        x, y, width, height = cv2.boundingRect((grey > (int(grey.max()) + int(grey.min())) / 2).view(np.uint8))
        assert (x, y, x + width, y + height) == pytest.approx(box, abs=1.6)


@pytest.mark.parametrize(("size", "stride"), [(5, 1), (5, 2), (3, 2)])
def test_quick_depthwise_gradients_are_the_true_ones(size, stride):
    plain = torch.nn.Conv2d(4, 4, size, stride, size // 2, groups=4, bias=False)
    quick = copy.deepcopy(plain)
    use_quick_gradients(quick)
    features = torch.randn(2, 4, 6, 10, requires_grad=True)
    gradients = [
        torch.autograd.grad(layer(features).square().sum(), (features, layer.weight)) for layer in (plain, quick)
    ]
    assert type(quick) is not type(plain)
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_what_is_not_labelled_teaches_nothing(rendered):
    samples = [replace(s, boxes_xyxy=None, label_ids=s.label_ids[:0]) for s in read_dataset(rendered, "train")]
    losses = loss_of(load_network(SHIPPED_CHECKPOINT), next(iter(CropBatches(samples, (320, 160), 4, 0, False))))
    assert losses["scores"] == losses["boxes"] == losses["classes"] == 0 < losses["lines"]


def test_training_learns_a_new_label_and_resumes(rendered, tmp_path):
    samples = [replace(s, label_ids=np.full_like(s.label_ids, 9)) for s in read_dataset(rendered, "train")]
    batch = next(iter(CropBatches(samples, (320, 160), 8, 99, False)))
    said = []
    fit(samples, SHIPPED_CHECKPOINT, Schedule(12, 4), tmp_path, said.append)
    weights = fit(samples, SHIPPED_CHECKPOINT, Schedule(12, 4), tmp_path, said.append)
    assert len(said) == 1
    before, after = (loss_of(load_network(path), batch)["scores"] for path in (SHIPPED_CHECKPOINT, weights))
    assert after < 0.7 * before


def test_train_road_ends_with_a_model_that_evaluate_scores(rendered, tmp_path, capsys):
    assert main(["train", "road", str(rendered), "--out", str(tmp_path), "--steps", "2", "--batch-size", "8"]) == 0
    assert "non-profit" in load_for_task(tmp_path / "road.tflite", "road").manifest.terms
    capsys.readouterr()
    options = ["--model", str(tmp_path / "road.tflite"), "--worst", str(tmp_path / "worst"), "--split", "val", "--json"]
    assert main(["evaluate", "road", str(rendered), *options]) == 0
    assert json.loads(capsys.readouterr().out)["network"]["all"]["vehicle_ap50"] > 0.6
    assert list((tmp_path / "worst").glob("*.jpg"))
