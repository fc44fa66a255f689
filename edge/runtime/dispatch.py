"""Which frame each job takes next: always the newest. It has no threads and reads no clock.

A road frame goes to the network and to speed at once, and to `follow` when both are done with it or have passed it
over. Each camera's frames leave in order.
"""

from collections import deque
from dataclasses import dataclass, field

from edge.results import CameraName
from edge.runtime.scheduler import NEEDS, Scheduler
from edge.runtime.work import Work

# Most important first. Each works on one frame at a time.
JOBS = "road_network", "follow", "speed", "driver"
STAGES_OF_JOB = {"follow": ("lanes", "tracking")}
# Frames wait to leave while an older one is in a slow job; this bounds the memory that they hold.
MAX_OPEN = 6


@dataclass(eq=False)
class Ticket:
    work: Work
    captured_s: float
    arrived_s: float
    pending: set[str]
    """The jobs that have yet to finish with it."""
    cpu_s: dict[str, float] = field(default_factory=dict)

    def skip(self, job: str) -> None:
        self.pending.discard(job)
        self.work.skipped += STAGES_OF_JOB.get(job, (job,))


class Dispatcher:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._open: dict[CameraName, deque[Ticket]] = {"road": deque(), "cabin": deque()}
        self.running: dict[str, tuple[Ticket, float]] = {}
        """What each busy job has, and since when."""
        self._tags_due = False

    @property
    def idle(self) -> bool:
        return not any(self._open.values())

    @property
    def has_finished(self) -> bool:
        return any(tickets and not tickets[0].pending for tickets in self._open.values())

    def admit(self, work: Work, captured_s: float, now: float) -> set[str]:
        """Returns all the stages that the frame is due for, of which the caller sees to video."""
        due, tickets = self._scheduler.due(work.camera, work.frame.t), self._open[work.camera]
        jobs = [job for job in JOBS if NEEDS[job].camera == work.camera]
        for job in jobs:
            if job != "follow" and (waiting := self._waiting(job)):
                waiting.skip(job)
                due.add(job)
        if "road_network" in due:
            due.add("follow")
        # Tags come from the network, so their turn waits for its next.
        self._tags_due |= "tags" in due
        if self._tags_due and "road_network" in due:
            self._tags_due = False
        elif work.camera == "road":
            work.skipped.append("tags")
        ticket = Ticket(work, captured_s, now, set(jobs))
        for job in jobs:
            if job not in due:
                ticket.skip(job)
        work.skipped += [stage for stage in self._scheduler.recordings(work.camera) if stage not in due]
        tickets.append(ticket)
        if len(tickets) > MAX_OPEN:
            self._drop_one(tickets)
        return due

    def take(self, job: str, now: float) -> Ticket | None:
        if job in self.running:
            return None
        ticket = self._to_follow(now) if job == "follow" else self._waiting(job)
        if ticket:
            self.running[job] = ticket, now
        return ticket

    def done(self, job: str, now: float, cpu_s: float) -> None:
        ticket, started = self.running.pop(job)
        ticket.pending.discard(job)
        ticket.cpu_s[job] = cpu_s
        self._scheduler.measured(job, now - started)
        if job == "driver" or (job == "follow" and "road_network" in ticket.cpu_s):
            side_by_side_s = max((seconds for other, seconds in ticket.cpu_s.items() if other != job), default=0)
            self._scheduler.finished(now - ticket.arrived_s, side_by_side_s + cpu_s)

    def finished(self) -> list[Ticket]:
        leaving = []
        for tickets in self._open.values():
            while tickets and not tickets[0].pending:
                leaving.append(tickets.popleft())
        return leaving

    def _waiting(self, job: str) -> Ticket | None:
        busy, _ = self.running.get(job, (None, 0))
        return next((one for one in self._open[NEEDS[job].camera] if job in one.pending and one is not busy), None)

    def _to_follow(self, now: float) -> Ticket | None:
        """The newest frame that the network has seen, or else the newest that there is time to predict."""
        ready = []
        for ticket in self._open["road"]:
            if ticket.pending - {"follow"}:
                break
            if ticket.pending:
                ready.append(ticket)
        if not ready:
            return None
        seen = [ticket for ticket in ready if ticket.work.scene is not None]
        chosen = (seen or ready)[-1]
        for ticket in ready[: ready.index(chosen)]:
            ticket.skip("follow")
        if not seen and "road_network" in self.running:
            next_scene_s = self.running["road_network"][1] + self._scheduler.cost_s("road_network")
            if now + self._scheduler.cost_s("follow") > next_scene_s:
                chosen.skip("follow")
                return None
        return chosen

    def _drop_one(self, tickets: deque[Ticket]) -> None:
        busy = [ticket for ticket, _ in self.running.values()]
        place = next(place for place, ticket in enumerate(tickets) if ticket not in busy)
        tickets[place + 1].work.dropped_frames += 1 + tickets[place].work.dropped_frames
        del tickets[place]
