"""What the monitor page is told about the platform at one moment."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...agents.run_folder import REPORT, RunFolder
from ...protocols.wire.contents import RunListing, RunState
from ...selection.analysis.result import result_of
from ...selection.run.ledger import Account, Ledger
from ..progress import stage
from ..reports import sentences
from ..text import counted, duration
from ..time_left import TimeLeft
from .search_view import search_view

if TYPE_CHECKING:
    from ...agents.platform.view import View

_MOST_RUNS = 50
_RESTART_SECONDS = 10.0  # For how long the page tells of one.

# What the pages call each state of a run, and the tone of its pill.
RUN_STATES: dict[RunState, tuple[str, str]] = {
    "receiving": ("receiving", ""),
    "queued": ("queued", ""),
    "running": ("running", "good"),
    "complete": ("complete", ""),
    "failed": ("failed", "bad"),
    "cancelled": ("stopped", "warn"),
}


class Snapshots:
    def __init__(self, view: "View"):
        self._view = view
        self._path: Path | None = None
        self._time_left = TimeLeft()
        self._ending: dict[str, Any] | None = None

    def take(self, search: int | None, serial: int) -> dict[str, Any]:
        """With the charts of one search, or of the one that is moving, and the messages after `serial`."""
        view, folder, runs = self._view, self._view.folder, self._view.runs()[-_MOST_RUNS:]
        messages, lately = view.sniffer.since(serial), time.monotonic() - _RESTART_SECONDS
        parties = {address for message in messages for address in (message.sender, message.receiver)}
        return {
            "standing": view.standing,
            "directory": view.address,
            "waiting": view.waiting,
            "joinLine": view.join_line,
            "run": self._run(folder) if folder else _past_run(runs),
            "search": search_view(folder.ledger, search) if folder else None,
            "agents": view.agents(),
            "runs": runs if view.standing else [],
            "reported": [run.id for run in runs if _has_report(run)],
            "clock": time.time() - time.monotonic(),
            "messages": messages,
            "labels": {address: label for address in parties if (label := view.label(address))},
            "restarted": sorted({label for when, label in view.restarts() if when > lately}),
            "seen": view.sniffer.seen,
            "kept": view.sniffer.kept,
        }

    def _run(self, folder: RunFolder) -> dict[str, Any]:
        ledger, table = folder.ledger, folder.problem.table
        if folder.path != self._path:
            self._path, self._ending = folder.path, None
            self._time_left = TimeLeft(folder.problem.settings.time_limit)
        listed = next((run for run in self._view.runs() if run.folder == str(folder.path)), None)
        halted = listed if listed and listed.state in ("cancelled", "failed") else None
        *others, last = (learner.name for learner in ledger.plan.distinct)
        learners = f"learners {', '.join(others)} and {last}" if others else f"learner {last}"
        run = {
            "name": folder.started.origin.name,
            "folder": str(folder.path),
            "about": f"{counted(table.rows, 'row')}, {counted(table.features, 'feature')}, {learners}",
            "state": halted.state if halted else "complete" if ledger.finished else "running",
            "error": listed.error if listed else "",
            "progress": ledger.progress,
            "stage": stage(ledger),
            "evaluations": sum(account.evaluations for account in ledger.accounts),
            "searches": [_share(account) for account in ledger.accounts],
            # A run on its own platform has one when it completes or is interrupted.
            "reportFile": None if halted or self._view.standing else str((folder.path / REPORT).absolute()),
        }
        if halted:
            return run
        if ledger.finished:
            self._ending = self._ending or _ending(ledger)
            return run | self._ending
        left = self._time_left.update(folder.elapsed, ledger.progress) if ledger.under_way else None
        return run | {
            "elapsed": duration(folder.elapsed),
            "left": None if left is None or self._view.waiting else duration(left),
        }


def _past_run(runs: list[RunListing]) -> dict[str, Any] | None:
    """The latest that has ended, of which only the listing is at hand."""
    run = next((run for run in reversed(runs) if run.ended), None)
    if run is None:
        return None
    return {
        "past": run.id,
        "name": run.name,
        "folder": run.folder,
        "state": run.state,
        "error": run.error,
        "progress": run.progress,
        "searches": [],
    }


def _has_report(run: RunListing) -> bool:
    return run.state in ("complete", "cancelled") and bool(run.folder) and Path(run.folder, REPORT).is_file()


def _ending(ledger: Ledger) -> dict[str, Any]:
    result = result_of(ledger)
    return {"headline": sentences.headline(result), "verdict": sentences.verdict(result)}


def _share(account: Account) -> float:
    if account.outcome:
        return 1.0
    return (
        0.95 * account.checkpoint.epoch / account.brief.epochs
        if account.checkpoint and account.brief
        else 0.0
    )
