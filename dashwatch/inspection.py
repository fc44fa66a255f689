"""Still pictures through the road or driver models, shown as JSON or as a table and an annotated picture."""

import itertools
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import msgspec
import numpy as np

from edge.capture.still import read_picture
from edge.config import Config, overridden
from edge.errors import UserError
from edge.model_store import ModelStore
from edge.perception.camera import ASSUMED_FOV_DEG, ASSUMED_HEIGHT_M, Camera
from edge.perception.road.perception import CONFIDENT_SCORE, TRACKING_MIN_SCORE, RoadPerception
from edge.perception.still import understand_still
from edge.results import Driver, Lanes, Objects, Result, Scene

Look = Callable[[np.ndarray], Sequence[Result]]
PICTURES_READ_AHEAD = 2


def inspect_stills(
    paths: Sequence[Path],
    cabin: bool,
    min_score: float | None,
    fov_deg: float | None,
    height_m: float | None,
    as_json: bool,
    out: Path | None,
) -> int:
    """A picture that cannot be read is named and passed over, and makes the exit status 1."""
    look = _cabin_look() if cabin else _road_look(min_score, fov_deg, height_m)
    status = 0
    for path, reading in _read_ahead(paths):
        try:
            picture = reading.result()
        except (UserError, OSError) as error:
            print(f"dashwatch: {error}", file=sys.stderr)
            status = 1
            continue
        results = look(picture)
        if as_json:
            fields = {"file": str(path), "width": picture.shape[1], "height": picture.shape[0]}
            print(msgspec.json.encode(fields | _json_fields(results)).decode())
        else:
            _print_table(path, results)
        if out is not None:
            saved = _save_annotated(picture, results, out / path.stem)
            print(f"annotated picture: {saved}", file=sys.stderr if as_json else sys.stdout)
    if not (cabin or as_json or (fov_deg and height_m)):
        lens, height = fov_deg or ASSUMED_FOV_DEG, height_m or ASSUMED_HEIGHT_M
        print(f"Metres assume a {lens:g} degree lens {height:g} m over the road: --fov and --height set them.")
    return status


def _road_look(min_score: float | None, fov_deg: float | None, height_m: float | None) -> Look:
    least = CONFIDENT_SCORE if min_score is None else min_score
    if not 0 <= least <= 1:
        raise UserError(f"--min-score is {least:g}; it must be from 0 to 1")
    overridden(Config(), "road", fov_deg=fov_deg, height_m=height_m)
    store = ModelStore()
    perception = RoadPerception(store.load("road"), store.detector(), store.tagger(), min(least, TRACKING_MIN_SCORE))

    def look(picture: np.ndarray) -> Sequence[Result]:
        scene = perception.see(picture)
        camera = Camera(scene.size_wh, fov_deg or ASSUMED_FOV_DEG, height_m or ASSUMED_HEIGHT_M)
        found, lanes = understand_still(scene, camera)
        return Objects(tuple(thing for thing in found.objects if thing.score >= least)), lanes, Scene(scene.tags)

    return look


def _cabin_look() -> Look:
    from edge.perception.driver import DriverModels, driver_in_still

    store = ModelStore()
    models = DriverModels.load(store.face_model, store.activity())
    return lambda picture: [driver_in_still(models, picture)]


def _read_ahead(paths: Sequence[Path]) -> Iterator[tuple[Path, Future[np.ndarray]]]:
    with ThreadPoolExecutor(1) as reader:
        ahead: deque[tuple[Path, Future[np.ndarray]]] = deque()
        for path in paths:
            ahead.append((path, reader.submit(read_picture, path)))
            if len(ahead) > PICTURES_READ_AHEAD:
                yield ahead.popleft()
        yield from ahead


def _json_fields(results: Sequence[Result]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for result in results:
        own = msgspec.structs.asdict(result)
        fields |= (
            {"lanes": own} if isinstance(result, Lanes) else {"driver": own} if isinstance(result, Driver) else own
        )
    return fields


def _print_table(path: Path, results: Sequence[Result]) -> None:
    def number(value: float | None, unit: str, form: str = ".1f") -> str:
        return "-" if value is None else f"{value:{form}} {unit}"

    print(path)
    for result in results:
        if isinstance(result, Objects):
            print(f"  {'object':<14}{'score':>6}{'distance':>10}  box" if result.objects else "  no objects")
            for thing in result.objects:
                box = " ".join(f"{edge:4.0f}" for edge in thing.box) + "  lead" * thing.lead
                print(f"  {thing.label:<14}{thing.score:6.2f}{number(thing.distance_m, 'm'):>10}  {box}")
        elif isinstance(result, Lanes):
            sides = " and ".join(side for side in ("left", "right") if getattr(result, side)) or "none"
            print(
                f"  lines: {sides}; width {number(result.width_m, 'm')}; offset {number(result.offset_m, 'm', '+.2f')}"
            )
        elif isinstance(result, Scene):
            print(f"  tags: {', '.join(result.tags) or 'none'}")
        elif isinstance(result, Driver):
            pose = f"yaw {number(result.yaw_deg, 'deg', '+.0f')}; pitch {number(result.pitch_deg, 'deg', '+.0f')}"
            print(f"  {pose}; eyes {result.eyes}{'; phone at the ear' * result.phone}" if result.face else "  no face")
            if result.activity:
                print(f"  activity: {max(result.activity, key=result.activity.__getitem__)}")


def _save_annotated(picture: np.ndarray, results: Sequence[Result], stem: Path) -> Path:
    """Never over another file, which might be the original."""
    from edge.review.overlay import draw_cabin, draw_overlay

    if isinstance(results[0], Driver):
        draw_cabin(picture, results[0])
    else:
        draw_overlay(picture, results)
    names = (f"{stem}-{number}.jpg" if number > 1 else f"{stem}.jpg" for number in itertools.count(1))
    path = next(path for path in map(Path, names) if not path.exists())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".jpg", picture)[1].tobytes())
    return path
