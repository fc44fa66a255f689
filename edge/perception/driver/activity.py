"""State Farm's ten activities, smoothed over time."""

import math

import numpy as np

from edge.perception.classifier import Classifier

PHONE = ("c1", "c2", "c3", "c4")
"""Texting and phoning, with either hand."""
EYES_OFF_ROAD = ("c1", "c3", "c5", "c7")
"""Texting, the radio and reaching behind. Not c8 or c9, which safe driving is too often taken for."""
SURE = 0.7
EVERY_S, SMOOTHING_S = 0.25, 0.6


def is_doing(activity: dict[str, float] | None, labels: tuple[str, ...]) -> bool:
    return activity is not None and sum(activity.get(label, 0.0) for label in labels) >= SURE


class ActivityWatch:
    def __init__(self, classifier: Classifier | None) -> None:
        self._classifier = classifier
        self._last_t = -math.inf
        self.probabilities: dict[str, float] | None = None

    def step_if_due(self, t: float, picture: np.ndarray) -> None:
        if self._classifier and t - self._last_t >= EVERY_S:
            latest = self._classifier.probabilities(picture)
            before, kept = self.probabilities or latest, math.exp((self._last_t - t) / SMOOTHING_S)
            self.probabilities = {label: kept * before[label] + (1 - kept) * latest[label] for label in latest}
            self._last_t = t
