"""The speeds a drive really had, and how they line up with its frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.errors import UserError

# Across a longer hole in a track, such as a tunnel, the speed is not known.
LONGEST_GAP_S = 3.0
SEARCH_STEP_S = 0.1
LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class Reference:
    name: str
    mps: np.ndarray
    frames: np.ndarray | None = None
    """The frame of each speed, which may lie between two."""
    times_s: np.ndarray | None = None
    """Or its time. With neither there is one speed a frame."""
    own_clock: bool = False
    """The times count from the track's start, which need not be the video's."""

    def at_frames(self, times_s: np.ndarray, estimate: np.ndarray, offset_s: float | None = None) -> np.ndarray:
        """NaN where unknown. `offset_s` is the track's time at the first frame; `estimate` helps to find it."""
        if self.frames is not None:
            return _resampled(np.arange(len(times_s)), self.frames, self.mps, LONGEST_GAP_S * 20)
        if self.times_s is None:
            # Recorders and decoders disagree about a last frame or two.
            if abs(len(self.mps) - len(times_s)) > 2:
                raise UserError(
                    f"{self.name} has {len(self.mps)} speeds for {len(times_s)} frames: give one each, or a time column"
                )
            return np.append(self.mps, [np.nan] * 2)[: len(times_s)]
        if offset_s is None:
            offset_s = self._offset(self.times_s, times_s, estimate) if self.own_clock else 0.0
        return _resampled(times_s + offset_s, self.times_s, self.mps, LONGEST_GAP_S)

    def _offset(self, track_s: np.ndarray, times_s: np.ndarray, estimate: np.ndarray) -> float:
        """Where in the track the speed rises and falls as the picture's does."""
        seen = np.isfinite(estimate)
        # The first and last seconds are left out, so that a track cut to the video's length still has room to slide.
        probe_s = np.arange(times_s[0] + 2, times_s[-1] - 2, SEARCH_STEP_S)
        track = np.interp(np.arange(0, track_s[-1], SEARCH_STEP_S), track_s, self.mps).astype(np.float32)
        if seen.sum() > 1 and 20 < len(probe_s) <= len(track):
            probe = np.interp(probe_s, times_s[seen], np.abs(estimate[seen])).astype(np.float32)
            agreement = cv2.matchTemplate(track[None], probe[None], cv2.TM_CCOEFF_NORMED).ravel()
            if agreement.max() > LEAST_AGREEMENT and probe.std() > 0.05 * probe.mean():
                return float(agreement.argmax() * SEARCH_STEP_S - probe_s[0])
        raise UserError(
            f"cannot tell where in {self.name} the video starts: give --offset, the seconds from the track's start"
        )


def _resampled(wanted: np.ndarray, known: np.ndarray, values: np.ndarray, longest_gap: float) -> np.ndarray:
    after = np.searchsorted(known, wanted).clip(1, len(known) - 1)
    resampled = np.interp(wanted, known, values, left=np.nan, right=np.nan)
    return np.where(known[after] - known[after - 1] > longest_gap, np.nan, resampled)
