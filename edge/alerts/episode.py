"""One warning from its start to its end."""

import math


class Episode:
    """A level counts once it has held for `confirm_s`. It ends after `release_s` without any cause."""

    def __init__(self, confirm_s: float, release_s: float) -> None:
        self._confirm_s, self._release_s = confirm_s, release_s
        self.level = 0
        self._above_since = math.inf
        self._lowest_above = 0
        self._cause_t = -math.inf

    def update(self, t: float, level: int, lingering: bool = False) -> bool:
        """Whether it has just started or escalated. `lingering` keeps it going, but cannot start it."""
        if level or lingering:
            self._cause_t = t
        elif t - self._cause_t >= self._release_s:
            self.level = 0
        if level <= self.level:
            self._above_since = math.inf
            return False
        self._lowest_above = level if self._above_since == math.inf else min(level, self._lowest_above)
        self._above_since = min(self._above_since, t)
        # Timestamps are rounded, and that must not cost a frame.
        if t - self._above_since < self._confirm_s - 1e-3:
            return False
        self.level, self._above_since = self._lowest_above, math.inf
        return True
