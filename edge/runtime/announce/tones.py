"""Each signal's tune. Rhythms differ as well as pitches, since a buzzer has only one note."""

from dataclasses import dataclass

import numpy as np

from edge.results import AlertKind

SAMPLE_HZ = 48_000
FADE_S = 0.005
LOUDNESS = {1: 0.6, 2: 0.85, 3: 1.0}


@dataclass(frozen=True)
class Note:
    hz: float
    on_s: float
    off_s: float


Tune = tuple[Note, ...]

READY: Tune = (Note(523, 0.12, 0.03), Note(659, 0.12, 0.03), Note(784, 0.3, 0.1))
FAULT: Tune = (Note(392, 0.6, 0.15), Note(311, 0.6, 0.15), Note(262, 0.9, 0.2))
SNOOZED: Tune = (Note(880, 0.05, 0.1),)
TUNES: dict[AlertKind, Tune] = {
    "collision": (Note(2000, 0.07, 0.04),) * 7,
    "unresponsive": (Note(1800, 0.25, 0.02), Note(1200, 0.25, 0.02)) * 2,
    "drowsiness": (Note(1000, 0.12, 0.06), Note(1500, 0.5, 0.15)) * 2,
    "lane_departure": (Note(440, 0.04, 0.03),) * 12,
    "distraction": (Note(1175, 0.15, 0.1),) * 3,
    "phone": (Note(1319, 0.08, 0.05), Note(1047, 0.08, 0.3)) * 2,
    "headway": (Note(698, 0.2, 0.2),) * 2,
    "degraded": (Note(659, 0.4, 0.08), Note(440, 0.15, 0.1)),
}


def samples_of(tune: Tune, amplitude: float) -> np.ndarray:
    """16-bit mono. An overtone carries low notes on a small speaker, and the fades keep it from clicking."""
    parts = []
    for note in tune:
        t = np.arange(round((note.on_s + note.off_s) * SAMPLE_HZ)) / SAMPLE_HZ
        envelope = (np.minimum(t, note.on_s - t) / FADE_S).clip(0, 1)
        phase = 2 * np.pi * note.hz * t
        parts.append(envelope * (np.sin(phase) + 0.3 * np.sin(3 * phase)))
    return (np.concatenate(parts) * amplitude * 32767).astype("<i2")
