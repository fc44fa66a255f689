"""Text on rounded, translucent cards. Each is drawn once and stamped onto every picture that needs it."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)
INK: Colour = (32, 22, 14)
FONT = cv2.FONT_HERSHEY_SIMPLEX


class Line(NamedTuple):
    text: str
    size_px: int
    colour: Colour = WHITE


class Card(NamedTuple):
    paint: np.ndarray
    """Already multiplied by its opacity."""
    see_through: np.ndarray

    @property
    def width(self) -> int:
        return self.paint.shape[1]

    @property
    def height(self) -> int:
        return self.paint.shape[0]

    def stamp(self, picture: np.ndarray, left: float, top: float) -> None:
        """Moved as far as it takes to lie inside the picture."""
        x = max(0, min(round(left), picture.shape[1] - self.width))
        y = max(0, min(round(top), picture.shape[0] - self.height))
        under = picture[y : y + self.height, x : x + self.width]
        fits = np.s_[: under.shape[0], : under.shape[1]]
        under[:] = cv2.add(cv2.multiply(under, self.see_through[fits], scale=1 / 255), self.paint[fits])


def _font(size_px: int) -> tuple[int, float, int]:
    return FONT, size_px / 28, max(1, round(size_px / 14))


def text_width(line: Line) -> int:
    return cv2.getTextSize(line.text, *_font(line.size_px))[0][0]


@lru_cache(maxsize=1024)
def card(*lines: Line, fill: Colour = INK, opacity: float = 0.72, dot: Colour | None = None, width: int = 0) -> Card:
    """Centred lines, with a coloured dot before them if one is given, at least `width` wide."""
    smallest = min(line.size_px for line in lines)
    margin = round(smallest * (0.45 if len(lines) == 1 else 0.9))
    leading, indent = round(smallest * 0.65), smallest if dot else 0
    capitals = [round(line.size_px * 0.74) for line in lines]
    height = sum(capitals) + leading * (len(lines) - 1) + 2 * margin
    width = max(width, max(map(text_width, lines)) + indent + round(2.6 * margin))

    ys, xs = np.ogrid[:height, :width]
    radius = min(height / 2, margin * 1.1)
    outside = np.hypot(
        np.maximum(abs(xs - (width - 1) / 2) - (width / 2 - radius), 0),
        np.maximum(abs(ys - (height - 1) / 2) - (height / 2 - radius), 0),
    )
    alpha = ((radius - outside + 0.5).clip(0, 1) * opacity)[..., None]
    paint = (alpha * fill).astype(np.uint8)
    see_through = (255 - 255 * alpha).astype(np.uint8).repeat(3, axis=2)

    baseline = margin
    for line, capital in zip(lines, capitals, strict=True):
        baseline += capital
        origin = (width + indent - text_width(line)) // 2, baseline
        face, scale, thickness = _font(line.size_px)
        for layer, colour in ((paint, line.colour), (see_through, (0, 0, 0))):
            cv2.putText(layer, line.text, origin, face, scale, colour, thickness, cv2.LINE_AA)
        baseline += leading
    if dot:
        centre = round(1.3 * margin + smallest * 0.3), height // 2
        for layer, colour in ((paint, dot), (see_through, (0, 0, 0))):
            cv2.circle(layer, centre, round(smallest * 0.3), colour, -1, cv2.LINE_AA)
    return Card(paint, see_through)
