"""The lens, from pictures of a printed chessboard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge.capture.still import PICTURE_ENDINGS, read_picture
from edge.errors import UserError

FEWEST_BOARDS, MOST_PICTURES = 5, 200
SEARCH_WIDTH = 1280
MOST_FOCAL_SPREAD = 0.02
# Boards that all face the camera fit any focal length.
LEAST_TILT_DEG = 10


@dataclass(frozen=True)
class LensFit:
    fov_deg: float
    """Of the pinhole that has the lens's focal length. A lens with barrel distortion sees more than this."""
    focal_spread: float
    error_px: float
    boards: int
    pictures: int
    size_wh: tuple[int, int]
    matrix: np.ndarray
    distortion: np.ndarray

    def undistort(self, picture: np.ndarray) -> np.ndarray:
        """A picture of this lens, at any size, as the pinhole of `fov_deg` would have taken it."""
        across, down = picture.shape[1] / self.size_wh[0], picture.shape[0] / self.size_wh[1]
        if not math.isclose(across, down, rel_tol=0.01):
            raise UserError("the chessboard pictures have another shape than the video: take both in one camera mode")
        return cv2.undistort(picture, self.matrix * [[across], [down], [1]], self.distortion)


def pictures_at(paths: Sequence[Path]) -> list[Path]:
    files = (file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path]))
    return [file for file in files if file.suffix.lower() in PICTURE_ENDINGS]


def fit_lens(pictures: Sequence[Path], inner_corners: tuple[int, int]) -> LensFit:
    if len(pictures) > MOST_PICTURES:
        raise UserError(f"{len(pictures)} pictures are more than {MOST_PICTURES}; about 20 are enough")
    boards, sizes = [], []
    for path in pictures:
        grey = read_picture(path, cv2.IMREAD_GRAYSCALE)
        sizes.append(grey.shape[::-1])
        if not np.allclose(sizes[-1], sizes[0], rtol=0.005):
            raise UserError(f"{path} has another size than {pictures[0].name}: take all with one camera and mode")
        if (corners := _corners(grey, inner_corners)) is not None:
            boards.append(corners)
    if len(boards) < FEWEST_BOARDS:
        raise UserError(
            f"a board with {inner_corners[0]}x{inner_corners[1]} inner corners is whole in only {len(boards)} of"
            f" {len(pictures)} pictures, and {FEWEST_BOARDS} are needed: check --board"
        )
    grid = np.zeros((math.prod(inner_corners), 3), np.float32)
    grid[:, :2] = np.mgrid[: inner_corners[0], : inner_corners[1]].T.reshape(-1, 2)
    error_px, matrix, distortion, turns, _, deviations, *_ = cv2.calibrateCameraExtended(
        [grid] * len(boards), boards, sizes[0], np.eye(3), np.zeros(5)
    )
    focal = float(matrix[0, 0])
    spread = float(deviations.ravel()[0]) / focal
    tilt_deg = math.degrees(math.acos(min(min(abs(cv2.Rodrigues(turn)[0][2, 2]) for turn in turns), 1)))
    if not 0 <= spread < MOST_FOCAL_SPREAD or tilt_deg < LEAST_TILT_DEG:
        raise UserError("these pictures do not fix the lens: add some with the board nearer, and tilted each way")
    fov_deg = math.degrees(2 * math.atan(sizes[0][0] / 2 / focal))
    return LensFit(fov_deg, spread, error_px, len(boards), len(pictures), sizes[0], matrix, distortion)


def _corners(grey: np.ndarray, inner_corners: tuple[int, int]) -> np.ndarray | None:
    shrink = max(1.0, grey.shape[1] / SEARCH_WIDTH)
    small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, inner_corners, flags=flags)
    if not found:
        return None
    reach, stop = round(5 * shrink), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)
    return cv2.cornerSubPix(grey, ((corners + 0.5) * shrink - 0.5).astype(np.float32), (reach, reach), (-1, -1), stop)
