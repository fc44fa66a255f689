"""The answers that `dashwatch convert --truth` is given, as the task's own metric."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from convert.comparison import OutputKind
from convert.options import Metric
from convert.samples import Sample, Samples, open_array
from convert.truth import labelled_metric
from edge.errors import UserError
from edge.model_store import ModelStore
from edge.perception.model import Model
from edge.perception.road.perception import RoadPerception
from edge.perception.yolo import YoloDetector
from train.driver.table import number, read_table

BOX_TASKS = ("road", "detector")
ALLOWED_AP50_LOSS = 0.015
MOST_BOX_PICTURES = 500


def class_folders(args: Namespace) -> tuple[str, ...]:
    """In name order, as Keras and torchvision number them."""
    if not args.truth or not args.truth.is_dir() or args.task in BOX_TASKS:
        return ()
    folders = sorted(path.name for path in args.truth.iterdir() if path.is_dir() and not path.name.startswith("."))
    return tuple(name.lower() for name in folders)


def metric_from(
    args: Namespace, samples: Samples, labels: Sequence[str], kind: OutputKind | None
) -> tuple[Metric, OutputKind]:
    if args.task in BOX_TASKS:
        return _box_metric(args.truth, args.task, samples), "values"
    if args.truth.suffix.lower() == ".npy":
        answers = _from_array(args.truth, args.samples, samples.held_out)
    elif not args.samples.is_dir():
        raise UserError("the truth for a video or a .npy file is a .npy file, with a row for each frame or sample")
    elif args.truth.is_dir():
        classes = [Path(str(sample.key)).parent for sample in samples.held_out]
        answers = np.array([_class_of_folder(folder, labels) for folder in classes])
    else:
        answers = _from_table(args.truth, args.samples, samples.held_out, labels, kind in (None, "classes"))
    if kind == "classes" and answers.ndim == 2 and answers.shape[1] > 1:
        answers = answers.argmax(axis=1)
    if kind is None and answers.ndim == 1 and answers.dtype.kind != "f":
        kind = "classes"
    kind = kind or ("tags" if np.isin(answers, (0, 1)).all() else "values")
    return labelled_metric([sample.values for sample in samples.held_out], answers, kind), kind


def _from_array(truth: Path, samples_path: Path, samples: list[Sample]) -> np.ndarray:
    if samples_path.is_dir():
        raise UserError("the truth for a folder of pictures is a CSV file, or that folder with a subfolder a class")
    answers, rows = open_array(truth), [int(str(sample.key)) for sample in samples]
    unequal = samples_path.suffix.lower() == ".npy" and len(open_array(samples_path)) != len(answers)
    if unequal or max(rows) >= len(answers):
        raise UserError(f"{truth} has {len(answers)} rows, not one for each sample of {samples_path}")
    return np.asarray(answers[rows])


def _class_of_folder(folder: Path, labels: Sequence[str]) -> int:
    if folder.name.lower() not in labels:
        raise UserError(f"{folder} holds samples but is not named after one of the classes: {', '.join(labels)}")
    return labels.index(folder.name.lower())


def _from_table(truth: Path, folder: Path, samples: list[Sample], labels: Sequence[str], classes: bool) -> np.ndarray:
    def class_of(cell: str) -> int:
        return labels.index(cell.lower()) if cell.lower() in labels else int(cell)

    if not (classes or labels):
        raise UserError(f"name the outputs with --labels, as the columns of {truth} are named")
    columns: dict[str, Callable[[str], float]] = {"label": class_of} if classes else dict.fromkeys(labels, number)
    by_file: dict[str, list[float]] = {}
    for row in read_table(truth, {"file": _file_key, **columns}):
        answer = [row[name] for name in columns]
        if by_file.setdefault(row["file"], answer) != answer:
            raise UserError(f"{truth} gives two answers for {row['file']}")
    answers = []
    for sample in samples:
        file = Path(str(sample.key))
        names = (_file_key(str(name)) for name in (file.relative_to(folder), file, file.name))
        if (found := next((by_file[name] for name in names if name in by_file), None)) is None:
            raise UserError(f"{truth} has no row for {file}")
        answers.append(found[0] if classes else found)
    return np.array(answers)


def _file_key(name: str) -> str:
    return str(PurePosixPath(name.lower().replace("\\", "/")))


def _box_metric(dataset: Path, task: str, samples: Samples) -> Metric:
    from train.road.datasets import read_dataset
    from train.road.evaluation import SCORING_MIN_SCORE, score_network

    seen = {sample.key.resolve() for sample in samples.calibration if isinstance(sample.key, Path)}
    unseen = [sample for sample in read_dataset(dataset, "val") if sample.picture.resolve() not in seen]
    unseen = unseen[:: 1 + len(unseen) // MOST_BOX_PICTURES]

    def score(model: Model) -> dict[str, float]:
        detector = YoloDetector(model) if task == "detector" else None
        road = ModelStore().load("road") if detector else model
        scores = score_network(RoadPerception(road, min_score=SCORING_MIN_SCORE, detector=detector), unseen)
        if "vehicle_ap50" not in scores:
            raise UserError(f"{dataset} has no labelled vehicles that calibration did not see")
        return {name: value for name, value in scores.items() if name.endswith("ap50") or not detector}

    return Metric(score, {"vehicle_ap50": ALLOWED_AP50_LOSS})
