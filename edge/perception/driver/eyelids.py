"""Eye closure over time, against this person's own open eyes and own blinks."""

import math
from collections import deque
from statistics import median

from edge.perception.driver.eyes import CLOSED_ASPECT
from edge.results import Eyes

CLOSED_OPENNESS = 0.85
"""The networks never draw a lid quite shut. Lowered once this person's blinks are seen to go deeper."""
HYSTERESIS = 0.04
MESH_GAIN = 1.4
"""The mesh's lids move less than both networks' mean does."""
WIDE_ASPECT = 1.2 * CLOSED_ASPECT
"""Nobody's shut eye measures this much, so a wide-eyed person who squints stays awake."""
STRANGER_CLOSED_OPENNESS = 0.77
"""Until a person's open eyes are known, narrow eyes and nearly shut ones cannot be told apart above this."""
DOUBT_S, STRANGER_S = 3.0, 10.0
"""Eyes that look doubtful, or shut, for this long from the first sight of them are taken for narrow ones."""
FORGET_UNSEEN_S = 5.0
"""Long enough to change drivers, or glasses."""
FORGET_SQUINT_S = 15.0
"""Eyes that stay only just shut through all the warnings are squinting."""
LONGEST_BLINK_S = 1.0
SLOW_CLOSURE_S = 0.5
PERCLOS_WINDOW_S, PERCLOS_LEAST_S = 60.0, 30.0


class OwnLevel:
    """The usual size of a measure while the eyes are open; anybody's until there are a few readings."""

    def __init__(self, every_s: float) -> None:
        self._readings: deque[float] = deque(maxlen=150)
        self._every_s, self._last_t = every_s, -math.inf
        self.level = CLOSED_ASPECT / CLOSED_OPENNESS

    @property
    def known(self) -> bool:
        return len(self._readings) >= 6

    def learn(self, t: float, reading: float) -> None:
        if not self.known or t - self._last_t >= self._every_s:
            self._readings.append(reading)
            self._last_t = t
            if self.known:
                self.level = max(sorted(self._readings)[len(self._readings) * 2 // 3], 0.1)


class Eyelids:
    """The mesh measures every frame. The iris network, surer but dearer, has a say until the lids next move."""

    def __init__(self) -> None:
        self._perclos = Perclos()
        self._seen_t = -math.inf
        self.eyes: Eyes = "unknown"
        self.openness: float | None = None
        self.blink_s: float | None = None
        self._forget()

    def _forget(self) -> None:
        self._mesh, self._iris = OwnLevel(0.1), OwnLevel(0.0)
        self._iris_readings: deque[tuple[float, float]] = deque(maxlen=2)  # with the mesh's aspect at the time
        self._blink_depths: deque[float] = deque(maxlen=21)
        self._threshold, self._depth = CLOSED_OPENNESS, 1.0
        self._closed_since: float | None = None
        self._first_t = math.inf

    @property
    def perclos(self) -> float | None:
        return self._perclos.share

    def shut_beyond_a_blink(self, t: float) -> bool:
        return self._closed_since is not None and t - self._closed_since > SLOW_CLOSURE_S

    def wants_iris(self, t: float) -> bool:
        """Whether a second opinion is worth having before its usual turn."""
        return self.shut_beyond_a_blink(t) or (self.eyes == "open" and not self._iris.known)

    def unseen(self, t: float) -> None:
        self.eyes, self.openness, self.blink_s, self._closed_since = "unknown", None, None, None
        self._iris_readings.clear()
        self._perclos.update(t, None)

    def update(self, t: float, mesh_aspect: float, iris_aspect: float | None, narrowing: float = 1.0) -> None:
        """`narrowing` is the share of their usual aspect that open eyes may have just now."""
        closed_s = 0.0 if self._closed_since is None else t - self._closed_since
        squinting = closed_s > FORGET_SQUINT_S and (self.openness or 0) > STRANGER_CLOSED_OPENNESS
        if squinting or t - self._seen_t > FORGET_UNSEEN_S:
            self._forget()
        self._first_t, self._seen_t = min(self._first_t, t), t
        if iris_aspect is not None:
            self._iris_readings.append((iris_aspect, mesh_aspect))
        openness, wide = self._measure(mesh_aspect)
        limit = self._threshold * narrowing + (HYSTERESIS if self._closed_since is not None else 0)
        self.eyes, self.openness, self.blink_s = "open", max(openness, 0.0), None
        if openness < limit and not wide:
            sure = self._mesh.known or self._closed_since is not None or openness < STRANGER_CLOSED_OPENNESS
            self.eyes = "closed" if sure else "unknown"
        if self.eyes == "closed":
            if self._closed_since is None:
                self._closed_since, self._depth = t, openness
            self._depth = min(self._depth, openness)
        elif self._closed_since is not None:
            self._reopened(t - self._closed_since)
        self._perclos.update(t, t - self._closed_since if self._closed_since is not None else 0.0)

        patience_s = {"open": 0.0, "unknown": DOUBT_S, "closed": STRANGER_S}[self.eyes]
        for own, aspect in ((self._mesh, mesh_aspect), (self._iris, iris_aspect)):
            usual = self.eyes == "open" and narrowing >= 0.95 if own.known else t - self._first_t >= patience_s
            if aspect is not None and usual:
                own.learn(t, aspect)

    def _measure(self, mesh_aspect: float) -> tuple[float, bool]:
        """The openness, and whether the eyes are open whoever's they are."""
        by_mesh = mesh_aspect / self._mesh.level
        standing = [iris for iris, mesh in self._iris_readings if abs(mesh - mesh_aspect) < 0.04 * self._mesh.level]
        if not standing:
            return 1 - MESH_GAIN * (1 - by_mesh) if self._mesh.known else by_mesh, False
        iris_aspect = sum(standing) / len(standing)
        return (by_mesh + iris_aspect / self._iris.level) / 2, (mesh_aspect + iris_aspect) / 2 > WIDE_ASPECT

    def _reopened(self, closed_s: float) -> None:
        self._closed_since = None
        if closed_s <= LONGEST_BLINK_S:
            self.blink_s = closed_s
            self._blink_depths.append(self._depth)
            if len(self._blink_depths) >= 7:
                # Where blinks show clearly, lids lowered to the instruments need not pass for shut.
                self._threshold = min(CLOSED_OPENNESS, 1 - 0.45 * (1 - max(median(self._blink_depths), 0.0)))


class Perclos:
    """The share of the last minute that the eyes spent in slow closures, of the time they could be seen."""

    def __init__(self) -> None:
        self._steps: deque[tuple[float, float, float]] = deque()
        self._seen_s = self._closed_s = self._counted_s = 0.0
        self._last_t = math.inf

    @property
    def share(self) -> float | None:
        return min(max(self._closed_s / self._seen_s, 0.0), 1.0) if self._seen_s >= PERCLOS_LEAST_S else None

    def update(self, t: float, closed_for_s: float | None) -> None:
        """`closed_for_s` is 0 for open eyes and None for unseen ones."""
        seen_s = 0.0 if closed_for_s is None else min(max(t - self._last_t, 0.0), 1.0)
        slow_s = closed_for_s if closed_for_s and closed_for_s >= SLOW_CLOSURE_S else 0.0
        closed_s = max(slow_s - self._counted_s, 0.0)
        self._steps.append((t, seen_s, closed_s))
        self._seen_s, self._closed_s = self._seen_s + seen_s, self._closed_s + closed_s
        self._last_t, self._counted_s = t, slow_s
        while self._steps[0][0] < t - PERCLOS_WINDOW_S:
            _, seen_s, closed_s = self._steps.popleft()
            self._seen_s, self._closed_s = self._seen_s - seen_s, self._closed_s - closed_s
