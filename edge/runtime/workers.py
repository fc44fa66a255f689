"""A thread for each job, fed by the dispatcher."""

import threading
import time
from collections.abc import Callable

from edge.runtime.dispatch import JOBS, Dispatcher, Ticket
from edge.runtime.scheduler import Scheduler
from edge.runtime.work import Work


class Workers:
    """`finish` is called for each camera's frames in order, holding `finishing`."""

    def __init__(self, scheduler: Scheduler, run: Callable[[str, Work], None], finish: Callable[[Ticket], None]):
        self._dispatcher, self._run, self._finish = Dispatcher(scheduler), run, finish
        self.finishing = threading.Lock()
        self._changed = threading.Condition()
        self._stopping = False
        self._threads = [threading.Thread(target=self._work, args=[job], name=job, daemon=True) for job in JOBS]
        for thread in self._threads:
            thread.start()

    def admit(self, work: Work, captured_s: float) -> set[str]:
        with self._changed:
            due = self._dispatcher.admit(work, captured_s, time.monotonic())
            self._changed.notify_all()
            unwanted = self._dispatcher.has_finished
        if unwanted:
            self._hand_over()
        return due

    @property
    def idle(self) -> bool:
        with self._changed:
            return self._dispatcher.idle

    def stuck(self, for_s: float) -> str | None:
        """A job that has had one frame for this long, or whose thread has died."""
        with self._changed:
            running = [job for job, (_, since) in self._dispatcher.running.items() if time.monotonic() - since > for_s]
        return next(iter(running + [thread.name for thread in self._threads if not thread.is_alive()]), None)

    def close(self, timeout_s: float) -> bool:
        """False if a job has not returned."""
        deadline = time.monotonic() + timeout_s
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads)

    def _work(self, job: str) -> None:
        while True:
            with self._changed:
                while not self._stopping and not (ticket := self._dispatcher.take(job, time.monotonic())):
                    # Taking may have passed frames over, which then wait for nothing more.
                    if self._dispatcher.has_finished:
                        break
                    self._changed.wait()
                if self._stopping:
                    return
            if ticket:
                started_cpu_s = time.thread_time()
                self._run(job, ticket.work)
                with self._changed:
                    self._dispatcher.done(job, time.monotonic(), time.thread_time() - started_cpu_s)
                    self._changed.notify_all()
                    if not self._dispatcher.has_finished:
                        continue
            self._hand_over()

    def _hand_over(self) -> None:
        with self.finishing:
            with self._changed:
                tickets = self._dispatcher.finished()
            for ticket in tickets:
                self._finish(ticket)
