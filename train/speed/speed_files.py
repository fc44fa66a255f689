"""Reference speeds from a file: one value a frame, a table with a time or frame column, or a GPX track."""

import csv
import re
from datetime import datetime, timezone
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from edge.errors import UserError
from train.speed.reference import Reference

MPS_IN = {"mps": 1.0, "kmh": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600}
SPEED_HEADING = re.compile(r"(?:gps|vehicle|ground)?(?:speed|velocity|vego|v)?(mps|ms|kmh|kph|kmph|mph|knots|kn|kt)?")
TIME_HEADING = re.compile(r"(?:t|time|timestamp|datetime|elapsed|seconds)(s|sec|seconds|utc|ms)?")
UNIT_SPELLINGS = {"ms": "mps", "kph": "kmh", "kmph": "kmh", "kn": "knots", "kt": "knots"}
MOST_BYTES = 200_000_000
FASTEST_MPS = 90.0
EARTH_RADIUS_M = 6_371_000
# A number of seconds larger than this is a date.
LONGEST_DRIVE_S = 1e6

Row = tuple[int, list[str]]


def read_speeds(path: Path, unit: str | None = None) -> Reference:
    """`unit` is for speeds whose heading names none; only a bare list of speeds is m/s by default."""
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is larger than {MOST_BYTES // 10**6} MB, so it is no speed file")
    try:
        reference = _read_gpx(path) if path.suffix.lower() == ".gpx" else _read_table(path, unit)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except (ValueError, csv.Error, ElementTree.ParseError) as error:
        raise UserError(f"{path}: {error}") from error
    if np.isfinite(reference.mps).sum() < 2:
        raise UserError(f"{path} holds fewer than two speeds")
    if (fastest := np.nanpercentile(np.abs(reference.mps), 99)) > FASTEST_MPS:
        raise UserError(f"{path} reaches {fastest:.0f} m/s: if it is in another unit, give --unit")
    return reference


def _read_table(path: Path, unit: str | None) -> Reference:
    lines = list(enumerate(path.read_text("utf-8-sig").splitlines(), 1))
    lines = [(number, line) for number, line in lines if line.strip(' \t,;|"') and not line.startswith("#")]
    for at, (_, line) in enumerate(lines[:20]):
        separator = next((mark for mark in "\t;|," if mark in line), None)
        headings = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in _cells(line, separator)]
        if any(heading and SPEED_HEADING.fullmatch(heading) for heading in headings) and not _is_title(lines[at + 1 :]):
            rows = [(number, _cells(text, separator)) for number, text in lines[at + 1 :] if text != line]
            return _from_columns(path.name, headings, rows, unit)
    if lines and not re.fullmatch(r"[-+\d.,eE]+|nan", lines[0][1].strip(' \t";')):
        raise ValueError(f"line {lines[0][0]} is neither one speed nor a header with a column named speed over numbers")
    if lines and all(re.fullmatch(r"\d+,\d+", line) for _, line in lines) and _counts_up(lines):
        raise ValueError("it seems to have two columns: add a header such as time,speed")
    speeds = [_number(number, line.strip(' \t";').rstrip(",")) for number, line in lines]
    return Reference(path.name, np.array(speeds) * MPS_IN[unit or "mps"])


def _is_title(following: list[tuple[int, str]]) -> bool:
    return bool(following) and not re.search(r"\d", following[0][1])


def _counts_up(lines: list[tuple[int, str]]) -> bool:
    firsts = [line.split(",")[0] for _, line in lines]
    return len(set(firsts)) == len(firsts)


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [line.strip(' "')]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _from_columns(name: str, headings: list[str], rows: list[Row], unit: str | None) -> Reference:
    def column(index: int) -> list[tuple[int, str]]:
        return [(number, cells[index] if index < len(cells) else "") for number, cells in rows]

    for number, cells in rows:
        if any(cells[len(headings) :]):
            raise ValueError(f"line {number} has more cells than the header")
    found = [
        (i, match) for i, heading in enumerate(headings) if heading and (match := SPEED_HEADING.fullmatch(heading))
    ]
    if len(found) > 1:
        raise ValueError(f"it has {len(found)} speed columns: keep one")
    index, match = found[0]
    unit = UNIT_SPELLINGS.get(match[1], match[1]) or unit or ("mps" if "vego" in headings[index] else None)
    if unit is None:
        raise ValueError("it does not say which unit: name it in the heading, as in speed_mph, or give --unit")
    mps = np.array([_number(*cell) for cell in column(index)]) * MPS_IN[unit]
    for index, heading in enumerate(headings):
        if time := TIME_HEADING.fullmatch(heading):
            stamps = column(index)
            times = np.array([_seconds(*cell) for cell in stamps]) / (1000 if time[1] == "ms" else 1)
            times, mps = _in_order(times, mps)
            own_clock = times[0] > LONGEST_DRIVE_S or any(":" in text for _, text in stamps)
            return Reference(name, mps, times_s=times - times[0] * own_clock, own_clock=bool(own_clock))
    if "frame" in headings:
        frames, mps = _in_order(np.array([_number(*cell) for cell in column(headings.index("frame"))]), mps)
        return Reference(name, mps, frames=frames)
    return Reference(name, mps)


def _in_order(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.isfinite(keys) & np.isfinite(values).reshape(len(keys), -1).all(1) if len(keys) else []
    keys, first = np.unique(keys[known], return_index=True)
    if len(keys) < 2:
        raise ValueError("it holds fewer than two speeds")
    return keys, values[known][first]


def _number(line: int, text: str) -> float:
    if text.lower() in ("", "na", "n/a", "null", "none", "-"):
        return np.nan
    try:
        value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError(f"line {line}: {text[:40]!r} is not a number") from None
    return value if np.isfinite(value) else np.nan


def _seconds(line: int, text: str) -> float:
    if ":" not in text:
        return _number(line, text)
    if re.fullmatch(r"\d+(:\d+){1,2}([.,]\d+)?", text):
        return sum(_number(line, part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
    # Python 3.10 reads neither Z nor fractions of any length.
    fraction = re.search(r"(?<=:\d\d)[.,]\d+", text)
    try:
        moment = datetime.fromisoformat(text.replace(fraction[0] if fraction else "", "").replace("Z", "+00:00"))
    except ValueError:
        raise ValueError(
            f"line {line}: the time {text[:40]!r} is neither seconds nor like 2024-05-01T12:00:00"
        ) from None
    whole = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    return whole + (_number(line, fraction[0]) if fraction else 0)


def _read_gpx(path: Path) -> Reference:
    points = [point for point in ElementTree.parse(path).iterfind(".//{*}trkpt") if point.findtext("{*}time")]
    if not points:
        raise ValueError("it has no track points with times")
    times = np.array([_seconds(at, point.findtext("{*}time", "").strip()) for at, point in enumerate(points, 1)])
    stated = np.array([float(point.findtext(".//{*}speed") or "nan") for point in points])
    # A receiver's own speed, from the Doppler shift, is better than that between its positions.
    if np.isfinite(stated).mean() > 0.9:
        times, mps = _in_order(times, stated)
        return Reference(path.name, mps, times_s=times - times[0], own_clock=True)
    places = np.radians([[float(point.get(key, "nan")) for key in ("lat", "lon")] for point in points])
    times, places = _in_order(times, places)
    north, east = np.diff(np.unwrap(places, axis=0), axis=0).T
    metres = EARTH_RADIUS_M * np.hypot(north, east * np.cos(places[1:, 0]))
    if len(metres) < 2:
        raise ValueError("it holds fewer than two speeds")
    return Reference(
        path.name, metres / np.diff(times), times_s=(times[1:] + times[:-1]) / 2 - times[0], own_clock=True
    )
