"""A trained road network as the checked int8 file that the daemon runs."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from convert.conversion import Metric, Options, convert
from convert.sources.pytorch import from_module
from edge.labels import SCENE_TAGS
from edge.perception.manifest import InputSpec
from edge.perception.road.perception import RoadPerception
from edge.perception.road.view import View
from train.road.evaluation import SCORING_MIN_SCORE, score_network
from train.road.fit import INPUT_WH, load_network
from train.road.samples import RoadSample

CALIBRATION_PICTURES = 64
CHECK_PICTURES = 16
ALLOWED_AP50_LOSS = 0.015
# With fewer pictures AP50 moves by more than that through chance, and the converter's own checks decide.
MIN_PICTURES_FOR_AP50 = 200
# Logits beyond these all mean the same, and would waste int8's steps.
OUTPUT_RANGES = {
    "scores": (-5.0, math.inf), "classes": (-9.0, math.inf), "offsets": (-2.5, 2.5), "sizes": (-2.0, 6.5),
    "lines": (-6.0, 6.0), "drivable": (-6.0, 6.0), "tags": (-8.0, 8.0),
}  # fmt: skip


def export(
    checkpoint: Path,
    out: Path,
    training: Sequence[RoadSample],
    validation: Sequence[RoadSample],
    training_data: str,
    terms: str,
) -> str:
    """Returns the converter's table."""
    spec = InputSpec(shape=(1, INPUT_WH[1], INPUT_WH[0], 3), scale=1 / 255, channels="bgr")
    order = np.random.default_rng(0).permutation(len(training))[: CALIBRATION_PICTURES + CHECK_PICTURES]
    pictures = [_as_seen(training[index]) for index in order]
    checks = max(1, min(CHECK_PICTURES, len(pictures) // 4))
    enough = sum(sample.boxes_xyxy is not None for sample in validation) >= MIN_PICTURES_FOR_AP50
    metric = Metric(
        score=lambda model: score_network(RoadPerception(model, min_score=SCORING_MIN_SCORE), validation),
        allowed_loss=dict.fromkeys(("vehicle_ap50", "person_ap50"), ALLOWED_AP50_LOSS) if enough else {},
    )
    options = Options(
        task="road",
        labels=SCENE_TAGS,
        training_data=training_data,
        terms=terms,
        metric=metric if validation else None,
        output_ranges=OUTPUT_RANGES,
    )
    source = from_module(load_network(checkpoint), spec.shape)
    return convert(source, out, spec, pictures[checks:], pictures[:checks], options).table()


def _as_seen(sample: RoadSample) -> np.ndarray:
    picture = sample.read_picture()
    return View.of((picture.shape[1], picture.shape[0]), INPUT_WH).cut(picture)
