"""The driver without agents: worker threads in this process. Kernels release the GIL, so they can use every core."""

import os
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from ...selection.learners import learner_named
from ...selection.learners.base import ScorerFactory
from ...selection.records import Appraise, Checkpoint, Conclude, Evolve, Finding, Island, Rank
from ...selection.run.epoch_span import EpochSpan, Turn, in_flight
from ...selection.run.ledger import Ledger
from ...selection.run.work import Work
from .compiling import compiling_ahead
from .contention import Contention

SPAN_SECONDS = 1.0  # About the most that an interruption loses, unless one epoch takes longer.
_TICK_SECONDS = 0.1

_Job = Turn | Rank | Conclude | Appraise


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(
    ledger: Ledger,
    *,
    estimator: ScorerFactory | None = None,
    workers: int | None = None,
    record: Callable[[Finding], object] | None = None,
    watch: Callable[[], object] | None = None,
    elapsed: float = 0.0,
    spare_core: bool = False,
) -> None:
    """Fill the ledger, on one thread per core unless `workers` says otherwise.

    `record` takes the place of `ledger.record`, as a run folder's does. `watch` is called in this thread ten
    times a second, while the ledger is still. `elapsed` is the age of a resumed run. With several workers, or
    a `spare_core`, a second process helps to compile the kernels of a first run.

    KeyboardInterrupt, or a worker's error, is raised at once and leaves the best so far in the ledger. A
    worker in the middle of a task is left to end it, and what it finds is dropped.
    """
    workers = workers or cores()
    threads = _Threads(
        ledger, Work(ledger.problem, estimator, workers), workers, record or ledger.record, elapsed
    )
    helped = (workers > 1 or spare_core) and cores() > 1
    with compiling_ahead(ledger.problem) if helped else nullcontext():
        try:
            for number in range(workers):
                threading.Thread(target=threads.work, name=f"skerry-{number}", daemon=True).start()
            while not threads.over.wait(_TICK_SECONDS):
                if watch:
                    with threads.changed:
                        watch()
        finally:
            threads.stop()
    if threads.error:
        raise threads.error


@dataclass
class _OpenSpan:
    span: EpochSpan
    since: int  # The epoch that it began at.
    began: float = field(default_factory=time.monotonic)


class _Threads:
    """Each worker takes its own next job, under one lock. An epoch can be over in a millisecond, so waking a
    scheduler for each would leave the cores idle."""

    def __init__(
        self, ledger: Ledger, work: Work, width: int, record: Callable[[Finding], object], elapsed: float
    ):
        self.changed = threading.Condition()
        self.over = threading.Event()
        self.error: BaseException | None = None
        self._ledger = ledger
        self._work = work
        self._width = width  # A search always has a job to offer, so one each keeps every worker busy.
        self._record = record
        self._born = time.monotonic() - elapsed
        self._offered: set[str] = set()
        self._waiting: list[Rank | Conclude | Appraise] = []
        self._spans: dict[int, _OpenSpan] = {}
        self._strides: dict[int, int] = {}  # Epochs in each search's next span.
        self._hands: Counter[int] = Counter()  # Workers on each search.
        self._evolving: Counter[str] = Counter()  # Workers on each learner's epochs.
        self._contention: defaultdict[str, Contention] = defaultdict(Contention)
        self._plan()

    def work(self) -> None:
        try:
            while job := self._take():
                self._hand_in(job, self._advance(job) if isinstance(job, Turn) else self._work.perform(job))
        except BaseException as error:
            self.stop(error)

    def stop(self, error: BaseException | None = None) -> None:
        with self.changed:
            if not self.over.is_set():
                self.error = error
            self.over.set()
            self.changed.notify_all()

    def _advance(self, turn: Turn) -> Island:
        learner, began, cpu = turn.brief.learner, time.monotonic(), time.thread_time()
        island = self._work.advance(turn)
        now, cpu = time.monotonic(), time.thread_time() - cpu
        if learner_named(learner).threaded:
            with self.changed:
                self._contention[learner].measure(now - began, cpu, self._hands.total(), now)
        return island

    def _single_file(self, learner: str) -> bool:
        return self._contention[learner].single_file(time.monotonic())

    def _take(self) -> _Job | None:
        with self.changed:
            while not self.over.is_set():
                if job := self._next_job():
                    self._hands[_search_of(job)] += 1
                    return job
                self.changed.wait()
        return None

    def _next_job(self) -> _Job | None:
        """From the search with the fewest workers: two on one search would wait while it is prepared."""
        searches = {*self._spans, *(task.search for task in self._waiting)}
        for search in sorted(searches, key=lambda search: (self._hands[search], search)):
            if task := next((task for task in self._waiting if task.search == search), None):
                self._waiting.remove(task)
                return task
            span = self._spans[search].span
            learner = span.brief.learner
            if not (self._evolving[learner] and self._single_file(learner)) and (turn := span.next_turn()):
                self._evolving[learner] += 1
                return turn
        return None

    def _hand_in(self, job: _Job, made: Island | Finding) -> None:
        search = _search_of(job)
        with self.changed:
            if self.over.is_set():
                return
            self._hands[search] -= 1
            finding = self._after_turn(search, made) if isinstance(made, Island) else made
            if finding:
                self._record(finding)
                self._plan()
            if isinstance(job, Turn):
                self._evolving[job.brief.learner] -= 1
                if not finding and self._single_file(job.brief.learner):
                    return  # This worker takes the next turn too.
            self.changed.notify_all()

    def _after_turn(self, search: int, island: Island) -> Checkpoint | None:
        opened = self._spans[search]
        span = opened.span
        span.receive(span.finish(island))
        if not span.over:
            return None
        del self._spans[search]
        epochs, seconds = span.until - opened.since, time.monotonic() - opened.began
        self._strides[search] = max(1, min(4 * epochs, int(epochs * SPAN_SECONDS / (seconds + 1e-6))))
        return Checkpoint(search=search, islands=tuple(span.islands.values()))

    def _plan(self) -> None:
        if self._ledger.finished:
            self.over.set()
        for task in self._ledger.due(self._width, time.monotonic() - self._born):
            if task.search in self._spans or task.key in self._offered:
                continue
            if isinstance(task, Evolve):
                since = task.islands[0].epoch
                until = min(task.brief.epochs, since + self._strides.get(task.search, 1))
                span = EpochSpan(task.brief, task.islands, in_flight(task.brief, task.islands), until)
                self._spans[task.search] = _OpenSpan(span, since)
            else:
                self._offered.add(task.key)
                self._waiting.append(task)


def _search_of(job: _Job) -> int:
    return job.brief.search if isinstance(job, Turn) else job.search
