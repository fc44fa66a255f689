"""A stage's state behind a guard, so that one that throws takes no other with it."""

import logging
import math
from collections.abc import Callable
from typing import Generic, TypeVar

from edge.results import Notice
from edge.runtime.work import Work

State = TypeVar("State")
Answer = TypeVar("Answer")

# One bad picture is no reason to forget what was learnt; several in a row point at the state.
FAILURES_BEFORE_RESET = 3
REPORT_EVERY_S = 60.0

log = logging.getLogger(__name__)


class Stage(Generic[State]):
    def __init__(self, name: str, make: Callable[[], State], clock: Callable[[], float]) -> None:
        self.name, self._make, self._clock = name, make, clock
        self.state = make()
        self.failures = 0
        """In a row."""
        self._reported_t = -math.inf

    def run(self, work: Work, call: Callable[[State], Answer]) -> Answer | None:
        started = self._clock()
        try:
            if self.failures and self.failures % FAILURES_BEFORE_RESET == 0:
                self.reset()
            answer = call(self.state)
        except Exception as error:
            self.failures += 1
            work.skipped.append(self.name)
            if work.frame.t - self._reported_t >= REPORT_EVERY_S:
                self._reported_t = work.frame.t
                work.remarks.append(Notice(self.name, f"failed: {error!r}"))
                log.exception("the %s stage failed", self.name, extra={"STAGE": self.name, "FRAME": work.frame.index})
            return None
        self.failures = 0
        work.stage_ms[self.name] = (self._clock() - started) * 1000
        return answer

    def reset(self) -> None:
        self.state = self._make()
