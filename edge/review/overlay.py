"""Draws results onto a picture: for `inspect`, `render`, the report's alerts and the aiming page."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import cv2
import numpy as np

from edge.labels import ROAD_USERS
from edge.logs.moments import headway_s
from edge.results import Alert, Box, Driver, Lanes, Objects, Result, RoadObject, Scene, Speed
from edge.review import shapes
from edge.review.cards import INK, WHITE, Card, Colour, Line, card, text_width
from edge.review.words import UNITS, Tone, Units, alert_title, driver_state, sentence

GREEN: Colour = (153, 211, 52)
BLUE: Colour = (248, 189, 56)
AMBER: Colour = (36, 191, 251)
ORANGE: Colour = (36, 140, 251)
RED: Colour = (60, 50, 232)
GREY: Colour = (222, 210, 200)
TONES: dict[Tone, Colour] = {"good": GREEN, "warn": AMBER, "bad": RED, "quiet": GREY}

R = TypeVar("R")


class _Canvas:
    """A picture, with sizes that are given as for 1280x720 and positions in the source's pixels."""

    def __init__(self, picture: np.ndarray, source_wh: tuple[int, int] | None) -> None:
        self.picture = picture
        self.height, self.width = picture.shape[:2]
        source_width, source_height = source_wh or (self.width, self.height)
        self.scale_xy = self.width / source_width, self.height / source_height
        # Text shrinks more slowly than the picture, so that it stays legible.
        zoom = min(self.width / 1280, self.height / 560)
        self.zoom = zoom if zoom > 1 else zoom**0.5
        self.margin = self.px(18)

    def px(self, size: float) -> int:
        return max(1, round(size * self.zoom))

    def box(self, box: Box) -> Box:
        across, down = self.scale_xy
        return box[0] * across, box[1] * down, box[2] * across, box[3] * down


def draw_overlay(
    picture: np.ndarray, results: Iterable[Result], source_wh: tuple[int, int] | None = None, units: Units = "kmh"
) -> None:
    """In place. `source_wh` is the size of the picture that the results are in, if it is not this one."""
    given, canvas = list(results), _Canvas(picture, source_wh)

    def last(kind: type[R]) -> R | None:
        return next((result for result in reversed(given) if isinstance(result, kind)), None)

    alerts = sorted((result for result in given if isinstance(result, Alert)), key=lambda alert: alert.level)
    alert_colours = {alert.kind: _alert_colour(alert) for alert in alerts}
    objects = [found for found in (last(Objects) or Objects(())).objects if math.isfinite(sum(found.box))]
    if lanes := last(Lanes):
        lines = [np.array(line) * canvas.scale_xy for line in (lanes.left, lanes.right) if line and len(line) > 1]
        under = [canvas.box(found.box) for found in objects if found.label in ROAD_USERS]
        if lines:
            shapes.lane_carpet(picture, lines, alert_colours.get("lane_departure", GREEN), canvas.px(11), under)
    speed = last(Speed)
    _draw_objects(canvas, objects, speed, alert_colours.get("collision") or alert_colours.get("headway", BLUE))
    if speed:
        _speed_card(canvas, speed, units).stamp(picture, canvas.margin, canvas.margin)
    if driver := last(Driver):
        _draw_driver_state(canvas, driver)
    if scene := last(Scene):
        _draw_tags(canvas, scene.tags)
    if alerts:
        _draw_alert(canvas, alerts[-1])


def draw_cabin(picture: np.ndarray, driver: Driver, source_wh: tuple[int, int] | None = None) -> None:
    canvas = _Canvas(picture, source_wh)
    if driver.box:
        x0, y0, x1, y1 = box = canvas.box(driver.box)
        colour = TONES[driver_state(driver)[1]]
        shapes.brackets(picture, [box], colour, canvas.px(4))
        if driver.yaw_deg is not None and driver.pitch_deg is not None:
            nose = np.array(((x0 + x1) / 2, (y0 + y1) / 2))
            tip = nose - np.sin(np.radians((driver.yaw_deg, driver.pitch_deg))) * (x1 - x0)
            shapes.stroke(picture, np.array([[nose, tip]]), colour, canvas.px(4))
            pose = f"yaw {round(driver.yaw_deg)}  pitch {round(driver.pitch_deg)}  eyes {driver.eyes}"
            label = card(Line(pose, canvas.px(18)))
            label.stamp(picture, nose[0] - label.width / 2, y1 + canvas.px(10))
    _draw_driver_state(canvas, driver)


def draw_horizon(picture: np.ndarray, row: float | None, good_rows: tuple[float, float]) -> None:
    """The band in which the horizon should lie, the centre line, and where the horizon was found."""
    canvas = _Canvas(picture, None)
    top, bottom = good_rows
    band = picture[round(top) : round(bottom)]
    cv2.convertScaleAbs(band, dst=band, alpha=0.86, beta=36)
    middle = canvas.width / 2
    shapes.stroke(picture, np.array([[(middle, top), (middle, bottom)]]), WHITE, 1)
    shapes.stroke(picture, np.array([[(0, y), (canvas.width, y)] for y in good_rows]), WHITE, 1)
    if row is not None:
        colour = GREEN if top <= row <= bottom else AMBER
        shapes.stroke(picture, np.array([[(0, row), (canvas.width, row)]]), colour, canvas.px(3))
        label = card(Line("horizon", canvas.px(16), INK), fill=colour, opacity=1)
        label.stamp(picture, canvas.width - canvas.margin - label.width, row - label.height / 2)


def _alert_colour(alert: Alert) -> Colour:
    return RED if alert.level >= 3 else ORANGE if alert.level == 2 else AMBER


def _ink_on(colour: Colour) -> Colour:
    return WHITE if colour == RED else INK


def _draw_objects(canvas: _Canvas, objects: Sequence[RoadObject], speed: Speed | None, lead_colour: Colour) -> None:
    picture = canvas.picture
    others = [canvas.box(found.box) for found in objects if found.label in ROAD_USERS and not found.lead]
    shapes.brackets(picture, others, WHITE, canvas.px(2))
    for found in objects:
        if found.lead:
            shapes.outline(picture, canvas.box(found.box), lead_colour, 1)
            shapes.brackets(picture, [canvas.box(found.box)], lead_colour, canvas.px(4))
        elif found.label not in ROAD_USERS:
            shapes.outline(picture, canvas.box(found.box), GREY, 1)

    # The lead's label first, then the nearest; one that would cover another is left out.
    taken: list[Box] = []
    for found in sorted(objects, key=lambda o: (not o.lead, o.label not in ROAD_USERS, o.distance_m or math.inf)):
        x0, y0, x1, _ = canvas.box(found.box)
        if found.label not in ROAD_USERS and x1 - x0 < canvas.px(24):
            continue
        label = _object_card(canvas, found, speed, lead_colour)
        left, top = (x0 + x1 - label.width) / 2, y0 - label.height - canvas.px(6)
        right, bottom = left + label.width, top + label.height
        if not any(left < b[2] and b[0] < right and top < b[3] and b[1] < bottom for b in taken):
            label.stamp(picture, left, top)
            taken.append((left, top, right, bottom))


def _object_card(canvas: _Canvas, found: RoadObject, speed: Speed | None, lead_colour: Colour) -> Card:
    words = [] if found.distance_m is None else [f"{found.distance_m:.0f} m"]
    if not found.lead:
        named = words if words and found.label == "car" else [found.label, *words]
        return card(Line(" ".join(named), canvas.px(16)))
    if headway := headway_s(found, speed):
        words.append(f"{headway:.1f} s gap")
    text = "   ".join(["LEAD", *words])
    return card(Line(text, canvas.px(19), _ink_on(lead_colour)), fill=lead_colour, opacity=0.95)


def _speed_card(canvas: _Canvas, speed: Speed, units: Units) -> Card:
    system = UNITS[units]
    number = str(round(speed.mps * system.per_mps)) if speed.valid and math.isfinite(speed.mps) else "--"
    return card(Line(number, canvas.px(58)), Line(system.speed, canvas.px(18), GREY), width=canvas.px(140))


def _draw_driver_state(canvas: _Canvas, driver: Driver) -> None:
    words, tone = driver_state(driver)
    chip = card(Line(words, canvas.px(22)), dot=TONES[tone])
    chip.stamp(canvas.picture, canvas.width - canvas.margin - chip.width, canvas.margin)


def _draw_tags(canvas: _Canvas, tags: Sequence[str]) -> None:
    left = canvas.margin
    for tag in tags:
        chip = card(Line(tag, canvas.px(16), GREY))
        if left + chip.width > canvas.width:
            break
        chip.stamp(canvas.picture, left, canvas.height - canvas.margin - chip.height)
        left += chip.width + canvas.px(6)


def _draw_alert(canvas: _Canvas, alert: Alert) -> None:
    colour = _alert_colour(alert)
    cv2.rectangle(canvas.picture, (0, 0), (canvas.width - 1, canvas.height - 1), colour, canvas.px(10))
    # OpenCV 4's fonts have ASCII only.
    reason = Line(sentence(alert.reason).encode("ascii", "replace").decode()[:160], canvas.px(18), _ink_on(colour))
    while text_width(reason) > 0.85 * canvas.width and len(reason.text) > 8:
        reason = reason._replace(text=reason.text[:-8] + "...")
    title = Line(alert_title(alert.kind), canvas.px(34), _ink_on(colour))
    banner = card(*((title, reason) if reason.text else (title,)), fill=colour, opacity=0.94)
    # Between the speed and the driver's state if it fits there, or else above the tags.
    fits_on_top = banner.width < canvas.width - 2 * canvas.px(225)
    top = canvas.margin if fits_on_top else canvas.height - banner.height - canvas.px(56)
    banner.stamp(canvas.picture, (canvas.width - banner.width) / 2, top)
