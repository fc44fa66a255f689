"""The light of a drive. Colours are BGR."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.sim.script import Light

# Zenith, horizon, light from all round, light from the sun.
SKIES: dict[Light, tuple[tuple[int, int, int], tuple[int, int, int], float, float]] = {
    "sun": ((212, 158, 108), (236, 222, 204), 0.72, 0.42),
    "overcast": ((196, 190, 186), (226, 224, 222), 0.84, 0.06),
    "dusk": ((150, 112, 88), (150, 178, 216), 0.5, 0.1),
    "night": ((12, 9, 8), (26, 26, 30), 0.13, 0.0),
}
BEAM_GAIN = 0.75
BEAM_REACH_M = 26.0


@dataclass(frozen=True)
class Lighting:
    zenith: np.ndarray
    horizon: np.ndarray
    ambient: np.ndarray
    sun: float
    to_sun: np.ndarray
    """Right, up, ahead."""
    lamps_on: bool
    dark: bool

    @classmethod
    def of(cls, light: Light, random: np.random.Generator) -> "Lighting":
        zenith, horizon, ambient, sun = SKIES[light]
        tint = random.uniform(0.88, 1.08) * random.normal(1, 0.015, 3)
        bearing, elevation = random.uniform(0, 2 * np.pi), random.uniform(0.65, 1.25)
        to_sun = np.array([np.sin(bearing) * np.cos(elevation), np.sin(elevation), np.cos(bearing) * np.cos(elevation)])
        return cls(zenith * tint, horizon * tint, ambient * tint, sun, to_sun, ambient < 0.6, light == "night")

    @property
    def on_ground(self) -> np.ndarray:
        return self.ambient + self.sun * self.to_sun[1]

    def beam(self, relative: np.ndarray) -> np.ndarray:
        """What our headlights add at ahead_m + 1j * right_m."""
        ahead = np.maximum(relative.real, 0.1)
        spread = np.exp(-((relative.imag / (1.8 + 0.22 * ahead)) ** 2))
        return self.dark * BEAM_GAIN * spread * np.minimum(ahead / 5, 1) / (1 + (ahead / BEAM_REACH_M) ** 2)


def fractal_noise(random: np.random.Generator, size_wh: tuple[int, int], octaves: int, growth: float) -> np.ndarray:
    """Of deviation 1, and seamless when tiled. Each coarser octave is `growth` times as strong."""
    noise = np.zeros((1, 1), np.float32)
    for octave in reversed(range(octaves)):
        width, height = (max(2, side >> octave) for side in size_wh)
        wrapped = cv2.copyMakeBorder(noise, 1, 1, 1, 1, cv2.BORDER_WRAP)
        noise = cv2.resize(wrapped, (width + 4, height + 4))[2:-2, 2:-2] * growth
        noise += random.standard_normal((height, width), np.float32)
    return (noise - noise.mean()) / noise.std()
