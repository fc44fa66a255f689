"""State Farm's frames in Kaggle's layout, and folds that share no driver."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.errors import UserError
from edge.model_store.tasks import ACTIVITIES
from train.driver.table import one_of, read_table

LABELS = ACTIVITIES
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class LabelledFrame:
    path: Path
    label: str
    driver: str


def _pictures_folder(folder: Path) -> Path:
    return folder / "imgs" if (folder / "imgs").is_dir() else folder


def labelled_frames(folder: Path) -> list[LabelledFrame]:
    table = folder / "driver_imgs_list.csv"
    if not table.is_file():
        raise UserError(f"{table} is missing: it says who is in each frame, so that scores are of unseen drivers")
    rows = read_table(table, {"subject": str.lower, "classname": one_of(*LABELS), "img": str})
    pictures = _pictures_folder(folder) / "train"
    frames = [LabelledFrame(pictures / row["classname"] / row["img"], row["classname"], row["subject"]) for row in rows]
    if missing := [frame.path for frame in frames if not frame.path.is_file()]:
        raise UserError(f"{len(missing)} of the frames in {table.name} are missing, such as {missing[0]}")
    return frames


def unlabelled_frames(folder: Path) -> list[Path]:
    test = _pictures_folder(folder) / "test"
    paths = sorted(path for path in test.glob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    if not paths:
        raise UserError(f"pseudo-labelling needs unlabelled frames in {test}")
    return paths


def fold_of_each(frames: Sequence[LabelledFrame], folds: int) -> list[int]:
    """Drivers are dealt out in the order of their names."""
    drivers = sorted({frame.driver for frame in frames})
    if len(drivers) < folds:
        raise UserError(f"{folds} folds need as many drivers, and there are {len(drivers)}")
    fold_of_driver = {driver: index % folds for index, driver in enumerate(drivers)}
    return [fold_of_driver[frame.driver] for frame in frames]
