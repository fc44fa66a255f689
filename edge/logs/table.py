"""The flat table behind the CSV and Parquet exports: a row for each road frame."""

import csv
import io
from collections.abc import Iterator
from typing import Any, BinaryIO

from edge.logs.moments import Moment, headway_s, moments
from edge.logs.reader import Drive
from edge.results import Alert, Driver, Health, Lanes, Objects, Scene, Speed, Timing

COLUMNS: dict[str, type] = {
    "t": float, "camera": str, "frame": int,
    "speed_mps": float, "speed_std_mps": float, "distance_m": float,
    "lead_id": int, "lead_label": str, "lead_distance_m": float, "lead_closing_mps": float, "lead_ttc_s": float,
    "headway_s": float,
    "lane_offset_m": float, "lane_width_m": float, "curvature": float,
    "face": bool, "yaw_deg": float, "pitch_deg": float, "eyes": str, "looking_away": bool, "phone": bool,
    "attentive": bool,
    "alert_kind": str, "alert_level": int, "alert_reason": str,
    "tags": str, "latency_ms": float, "temperature_c": float, "gap_before": str,
}  # fmt: skip
_TEXT_COLUMNS = [index for index, kind in enumerate(COLUMNS.values()) if kind is str]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def rows(drive: Drive, brief: bool) -> Iterator[tuple[Moment, list[Any]]]:
    told = 0
    for moment in moments(drive.events(Speed, Objects, Lanes, Scene, Driver, Alert, Timing, Health, brief=brief)):
        gap = None
        # The reader is a little ahead, so it may know of a gap that is still to come.
        while told < len(drive.gaps) and drive.gaps[told].start_s < moment.t:
            gap = drive.gaps[told].reason if drive.gaps[told].end_s is not None else gap
            told += 1
        yield moment, [*_cells(moment), gap]


def _cells(moment: Moment) -> list[Any]:
    speed, lead, lanes, driver, alerts = moment.valid_speed, moment.lead, moment.lanes, moment.driver, moment.alerts
    headway = headway_s(lead, speed)
    cells: list[Any] = [moment.t, moment.camera, moment.frame]
    cells += (speed.mps, speed.std) if speed else (None, None)
    cells.append(moment.speed.distance_m if moment.speed else None)
    cells += (lead.id, lead.label, lead.distance_m, lead.closing_mps, lead.ttc_s) if lead else (None,) * 5
    cells.append(None if headway is None else round(headway, 2))
    cells += (lanes.offset_m, lanes.width_m, lanes.curvature) if lanes else (None,) * 3
    if driver:
        cells += driver.face, driver.yaw_deg, driver.pitch_deg, driver.eyes, driver.looking_away, driver.phone
        cells.append(driver.attentive)
    else:
        cells += (None,) * 7
    if alerts:
        cells += "; ".join(a.kind for a in alerts), max(a.level for a in alerts), "; ".join(a.reason for a in alerts)
    else:
        cells += (None,) * 3
    cells.append("; ".join(moment.scene.tags) if moment.scene else None)
    cells += moment.latency_ms, moment.health.temperature_c if moment.health else None
    return cells


def write_csv(drive: Drive, out: BinaryIO) -> None:
    text = io.TextIOWrapper(out, encoding="utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(COLUMNS)
        for _, cells in rows(drive, brief=True):
            for index in _TEXT_COLUMNS:
                if cells[index] and cells[index].startswith(_FORMULA_STARTS):
                    cells[index] = "'" + cells[index]
            writer.writerow(cells)
    finally:
        text.detach()
