"""From a picture to a model's input tensor. The daemon, calibration and scoring all go this way."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.perception.manifest import InputSpec

LETTERBOX_GREY = (114, 114, 114)

Writer = Callable[[np.ndarray, np.ndarray], object]
"""Writes a sample into a tensor that has no batch axis."""


def letterbox_placement(picture_wh: tuple[int, int], input_wh: tuple[int, int]) -> tuple[int, int, int, int]:
    """Left, top, width and height of the picture within the input."""
    zoom = min(input_wh[0] / picture_wh[0], input_wh[1] / picture_wh[1])
    width, height = (max(1, round(side * zoom)) for side in picture_wh)
    return (input_wh[0] - width) // 2, (input_wh[1] - height) // 2, width, height


def fit_picture(picture: np.ndarray, spec: InputSpec) -> np.ndarray:
    height, width = picture.shape[:2]
    input_width, input_height = spec.size_wh
    if spec.resize == "letterbox":
        left, top, width, height = letterbox_placement((width, height), spec.size_wh)
        borders = top, input_height - height - top, left, input_width - width - left
        return cv2.copyMakeBorder(
            _resized(picture, (width, height)), *borders, cv2.BORDER_CONSTANT, value=LETTERBOX_GREY
        )
    if spec.resize == "crop":
        left, top, width, height = letterbox_placement(spec.size_wh, (width, height))
        picture = picture[top : top + height, left : left + width]
    return _resized(picture, spec.size_wh)


def _resized(picture: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    """Halving first avoids the aliasing of one long bilinear step, at a fraction of INTER_AREA's cost."""
    while picture.shape[1] >= 2 * size_wh[0] and picture.shape[0] >= 2 * size_wh[1]:
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return picture if picture.shape[1::-1] == size_wh else cv2.resize(picture, size_wh)


def input_writer(spec: InputSpec, dtype: type[np.number], quantization: tuple[float, int] = (0.0, 0)) -> Writer:
    """The cheapest way to write (sample * scale - mean) / std into a tensor of this type."""
    gain, offset = spec.scale / np.array(spec.std), -np.array(spec.mean) / np.array(spec.std)
    step, zero = quantization

    def encode(values: np.ndarray) -> np.ndarray:
        values = values * gain + offset
        if step:
            limits = np.iinfo(dtype)  # type: ignore[type-var]
            # Pixels scaled to -1..1 all fall half-way between two levels, and must all round the same way.
            values = np.floor(values / step + zero + 0.501).clip(limits.min, limits.max)
        return values.astype(dtype)

    if not spec.is_picture:
        return lambda sample, tensor: np.copyto(tensor, encode(sample))
    write = _pixel_writer(encode(np.arange(256)[:, None, None]))
    if spec.channels == "rgb":
        swapped = np.empty(spec.shape[1:], np.uint8)
        return lambda picture, tensor: write(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB, dst=swapped), tensor)
    if spec.channels == "grey":
        return lambda picture, tensor: write(_grey(picture), tensor[..., 0])
    return write


def _pixel_writer(table: np.ndarray) -> Writer:
    """`table` holds what each pixel value becomes, in each channel."""
    if (table == table[..., :1]).all():
        table = table[..., 0].copy()
        if table.dtype == np.int8 and np.array_equal(table.ravel(), np.arange(-128, 128)):
            return lambda picture, tensor: np.bitwise_xor(picture, 128, out=tensor.view(np.uint8))
        if table.dtype == np.float32:
            black, gain = table.item(0), (table.item(255) - table.item(0)) / 255
            return lambda picture, tensor: cv2.addWeighted(picture, gain, picture, 0, black, tensor, cv2.CV_32F)
    return lambda picture, tensor: cv2.LUT(picture, table, dst=tensor)


def _grey(picture: np.ndarray) -> np.ndarray:
    if picture.shape[2:] == (3,):
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return picture.reshape(picture.shape[:2])
