"""Sees a run through for the command line: starts its driver, shows its progress and gives its answer.

Heavy modules are imported late, so that the agents' fork server loads its own while the table is read.
"""

import ctypes
import shlex
import signal
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ...agents.launch import posix
from ...selection.errors import InputError
from ..progress import Progress
from .exit_status import DONE, INTERRUPTED

if TYPE_CHECKING:
    from ...agents.run_folder import RunFolder
    from ...protocols.journal import Origin
    from ...selection.problem import Problem


class Driver:
    def __init__(self, args: Namespace, pace: float = 0.0, browse: bool = False, stay: bool = False):
        """`args` has the driver options. `browse` opens the monitor page, and `stay` keeps it up at the end."""
        if args.threads and not args.local:
            raise InputError("--threads goes with --local. To say how many agents to start, use --agents.")
        if (args.local or args.join) and (args.port or args.server != "auto"):
            raise InputError("--server and --port are for a run's own agents, not for --local or --join.")
        self._args = args
        self._pace, self._browse, self._stay = pace, browse, stay
        self._stack = ExitStack()
        self._progress = self._stack.enter_context(Progress())
        self._estimator: Any = None
        self.say = self._progress.say

    def __enter__(self) -> Self:
        args = self._args
        asked = args.local or args.join or args.agents is not None or args.port or args.server != "auto"
        if not (asked or posix.agents_can_run()):
            args.local = True
            self.say(f"{posix.LACKING} This run uses threads, as with --local, and has no monitor page.")
        if not (args.local or args.join):
            from ...agents.launch.fork_server import ForkServer

            self._fork_server = self._stack.enter_context(ForkServer())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def open(self, problem: "Problem", origin: "Origin") -> "RunFolder":
        """The folder has its own map of a large table, so the caller should then let go of the problem."""
        from ...agents.run_folder import RunFolder

        self._try_estimator(problem)
        return self._stack.enter_context(RunFolder.create(problem, origin, self._args.out))

    def start(self, folder: "RunFolder") -> int:
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)  # Or glibc keeps the memory of the table that was read.
        try:
            return self._see_through(folder)
        except InputError:
            if not any(a.checkpoint for a in folder.ledger.accounts):
                folder.discard()
            raise

    def resume(self, path: Path) -> int:
        from ...agents.run_folder import RunFolder, read_complete, read_started
        from .summary import show

        if result := read_complete(path):
            show(result, path, read_started(path).origin, self._args.json)
            return DONE
        folder = self._stack.enter_context(RunFolder.reopen(path))
        if folder.restart:
            self.say(folder.restart)
        learner = folder.problem.learner
        if self._args.learner != learner.name and (learner.imports or self._args.learner):
            raise InputError(
                f"This run's learner is {learner.name}. To go on with it, add --learner {shlex.quote(learner.name)}"
            )
        self.say(f"Resuming at {int(folder.ledger.progress * 100)}%.")
        self._try_estimator(folder.problem)
        folder.note("Resumed.")
        return self._see_through(folder)

    def _try_estimator(self, problem: "Problem") -> None:
        if not problem.learner.imports or self._args.join:
            return
        from ..estimators import load_estimator

        self._estimator = self._stack.enter_context(load_estimator(problem.learner.name, problem.table))
        self.say(self._estimator.forecast(problem, self._workers() or 1))
        if not self._args.local:
            self._estimator.close()  # Agents start their own.

    def _workers(self) -> int:
        from ..local.threads import cores

        asked = self._args.threads if self._args.local else self._args.agents
        return cores() if asked is None else asked

    def _see_through(self, folder: "RunFolder") -> int:
        # Loaded before the work starts: after Ctrl-C they would have to share the processor with it.
        from ..reports.report import write_report
        from ..reports.sentences import resume_command
        from .summary import show

        def conclude() -> None:
            with _undisturbed():
                self._progress.clear()
                result = folder.finish()
                try:
                    write_report(folder.path)
                finally:
                    show(result, folder.path, folder.started.origin, self._args.json)

        concluded = False
        try:
            _ = folder.problem.table.sha256
            with self._computed(folder) as url:
                if url:  # While the monitor is up, so that it can hand the report to open pages.
                    conclude()
                    concluded = True
                if url and self._stay:
                    self.say(f"The monitor stays up until Ctrl-C: {url}")
                    while True:
                        time.sleep(3600)
        except KeyboardInterrupt:
            if self._estimator:
                self._estimator.salvage(folder.ledger)
        except InputError as error:
            if not (self._estimator and self._estimator.gave_up(error, folder.ledger)):
                raise
            self.say(str(error))
        except RuntimeError as error:
            with suppress(OSError):
                folder.note(f"Failed: {error}")
            again = resume_command(folder.path, folder.problem.learner.name)
            raise RuntimeError(f"{str(error).rstrip('.')}. What was found is kept: {again}") from error
        if not concluded:
            conclude()
        return DONE if folder.ledger.finished else INTERRUPTED

    @contextmanager
    def _computed(self, folder: "RunFolder") -> Iterator[str | None]:
        """Fills the folder's ledger, then gives the address of the monitor page while there is one."""
        args, ledger = self._args, folder.ledger

        def watch() -> None:
            self._progress.show(ledger, folder.elapsed)

        if args.local:
            from ..local.threads import run_locally

            run_locally(
                ledger,
                estimator=self._estimator,
                workers=self._workers(),
                record=folder.record,
                watch=watch,
                elapsed=folder.elapsed,
            )
            yield None
        elif args.join:
            from ...agents.platform.submitter import run_on_platform

            origin = folder.started.origin
            run_on_platform(ledger, args.join, origin=origin, record=folder.record, watch=watch, say=self.say)
            yield None
        else:
            from ...agents.platform.private import private_platform
            from ...agents.run_folder import SCRATCH
            from ..monitor.browser import opened
            from ..monitor.server import serving

            with ExitStack() as stack:
                platform = stack.enter_context(
                    private_platform(
                        folder,
                        self._fork_server,
                        agents=self._workers(),
                        server=args.server,
                        page=partial(serving, port=args.port, lively=self._pace > 0),
                        say=self.say,
                        pace=self._pace,
                    )
                )
                self.say(f"Monitor: {platform.url}")
                self.say(f"Add an agent: {platform.join_line}")
                if self._browse and platform.url:
                    stack.enter_context(opened(platform.url, folder.path / SCRATCH))
                platform.wait(watch)
                yield platform.url


@contextmanager
def _undisturbed() -> Iterator[None]:
    """A second Ctrl-C must not cost the answer that the first one kept."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield
