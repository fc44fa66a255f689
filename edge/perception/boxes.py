"""Geometry of xyxy boxes."""

import numpy as np


def iou_matrix(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """One row for each of `boxes`, one column for each of `others`."""
    (x0, y0, x1, y1), (u0, v0, u1, v1) = boxes.T[:, :, None], others.T
    across, down = np.minimum(x1, u1) - np.maximum(x0, u0), np.minimum(y1, v1) - np.maximum(y0, v0)
    shared = np.maximum(across, 0) * np.maximum(down, 0)
    return shared / ((x1 - x0) * (y1 - y0) + ((u1 - u0) * (v1 - v0) + 1e-9) - shared)


def best_pairs(affinity: np.ndarray, least: float) -> list[tuple[int, int]]:
    """Rows paired with columns, each at most once, the greatest affinity first."""
    rows, columns = np.nonzero(affinity >= least)
    order = np.argsort(-affinity[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return list(pairs.items())
