"""A picture file."""

from pathlib import Path

import cv2
import numpy as np

from edge.errors import UserError

PICTURE_ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")


def read_picture(path: Path, flags: int = cv2.IMREAD_COLOR) -> np.ndarray:
    """As BGR, turned upright if the file says so."""
    content = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(content, flags) if len(content) else None
    if picture is None:
        raise UserError(f"{path} is not a picture that can be read (JPEG, PNG, WebP, BMP or TIFF)")
    return picture
