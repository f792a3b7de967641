"""A run's folder: its journal, its result and, until it is complete, the problem that `resume` needs."""

import errno
import hashlib
import itertools
import os
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

import msgspec

from ..prosody.tether import remove
from ..protocols import journal
from ..protocols.journal import Ended, Event, Found, Noted, Origin, Started
from ..selection.analysis.result import FORMAT, Result, result_of
from ..selection.errors import InputError
from ..selection.problem import Problem
from ..selection.records import Checkpoint, Finding
from ..selection.run import packing
from ..selection.run.ledger import Ledger
from .files.folder_lock import locked
from .files.mapped_tables import contents
from .files.whole_file import write_whole
from .procedure import procedure

RUNS = Path("skerry-runs")
JOURNAL, PROBLEM, RESULT, REPORT = "journal.jsonl", "problem.bin", "result.json", "report.html"
INVITE, SCRATCH = "invite.json", "scratch"  # There only while the run has agents of its own.


class WriteError(OSError):
    """The folder could not be written. What it already holds is sound."""


class RunFolder:
    """The one writer of a run's folder. Made by `create` or `reopen`, and used by one thread at a time."""

    def __init__(self, path: Path, held: ExitStack, ledger: Ledger, started: Started, age: float):
        self.path = path
        self.ledger = ledger
        self.started = started
        self.restart: str | None = None  # A line for the user, if `reopen` had to start the search again.
        self._held = held
        self._born = time.monotonic() - age
        self._journal = held.enter_context((path / JOURNAL).open("ab", buffering=0))

    @classmethod
    def create(cls, problem: Problem, origin: Origin, out: Path | None = None, under: Path = RUNS) -> Self:
        """Start a run in `out`, which must be new or empty, or else in a new folder in `under`."""
        pieces = packing.pieces(problem)
        path = _claim(out) if out else _claim_new(under, origin.name)
        with ExitStack() as undo:
            undo.callback((path / JOURNAL).unlink)
            undo.callback((path / PROBLEM).unlink, missing_ok=True)
            held = undo.enter_context(ExitStack())
            with _writing(path, resumable=False):
                held.enter_context(_locked(path))
                # It is the user's table, so only they may read it.
                private = os.open(path / PROBLEM, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
                with os.fdopen(private, "wb") as file:
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(private)
                started = opening(problem, origin, packed := contents(path / PROBLEM))
                (path / JOURNAL).write_bytes(journal.encode(started))
            if not isinstance(
                packed, bytes
            ):  # The table is then in memory once, for this process and its agents.
                problem = packing.unpack(packed)
            folder = cls(path, held, Ledger(problem), started, 0.0)
            undo.pop_all()
        return folder

    @classmethod
    def reopen(cls, path: Path) -> Self:
        """Take up an unfinished run, with all that its journal holds in the ledger.

        The journal of another procedure is kept under another name, and the search starts again.
        """
        started, restart = read_started(path), None
        if not (path / PROBLEM).exists():
            raise InputError(f"The run in {path} cannot go on: it is complete, or {PROBLEM} was removed.")
        with ExitStack() as undo:
            held = undo.enter_context(ExitStack())
            with _writing(path):
                held.enter_context(_locked(path))
            for name in (INVITE, SCRATCH):  # A power cut leaves them.
                remove(path / name)
            packed = contents(path / PROBLEM)
            ledger = Ledger(own_problem(path, packed))
            if started.procedure != procedure():
                restart = (
                    f"This run was started by another build of Skerry ({started.version}), whose answer may differ. "
                    f"The search starts again, and the old journal is kept as {_set_aside(path).name}."
                )
                started = opening(ledger.problem, started.origin, packed)
                with _writing(path):
                    write_whole(
                        path / JOURNAL, journal.encode(started) + journal.encode(Noted(at=0.0, text=restart))
                    )
            age = journal.replay(read_events(path), ledger)
            with (path / JOURNAL).open("r+b") as file:
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
            folder = cls(path, held, ledger, started, age)
            folder.restart = restart
            undo.pop_all()
        return folder

    @property
    def problem(self) -> Problem:
        return self.ledger.problem

    @property
    def elapsed(self) -> float:
        """The run's age in seconds."""
        return round(time.monotonic() - self._born, 3)

    def packed(self) -> bytes:
        return contents(self.path / PROBLEM)

    def record(self, finding: Finding) -> bool:
        """`Ledger.record`, and a line in the journal if the finding was news."""
        whole = self.ledger.accounts[0]
        first = isinstance(finding, Checkpoint) and not finding.search and not whole.checkpoint
        news = self.ledger.record(finding)
        if news:
            self._append(Found(at=self.elapsed, finding=finding, brief=whole.brief if first else None))
        return news

    def note(self, text: str) -> None:
        self._append(Noted(at=self.elapsed, text=text))

    def finish(self) -> Result:
        """Write the answer or, if the ledger is unfinished, the best so far."""
        ended = ending(self.ledger, self.elapsed)
        self._append(ended)
        with _writing(self.path):
            os.fsync(self._journal.fileno())
            write_whole(self.path / RESULT, result_json(ended.result))
        if self.ledger.finished:
            (self.path / PROBLEM).unlink(missing_ok=True)
        return ended.result

    def discard(self) -> None:
        """Remove a run that was refused before any search began."""
        self.close()
        (self.path / PROBLEM).unlink()
        (self.path / JOURNAL).unlink()
        with suppress(OSError):
            self.path.rmdir()

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, event: Event) -> None:
        line, end = memoryview(journal.encode(event)), self._journal.seek(0, os.SEEK_END)
        with _writing(self.path):
            try:
                while line:
                    line = line[self._journal.write(line) :]
            except BaseException:
                self._journal.truncate(end)  # Or the next line would be joined to half of this one.
                raise


def opening(problem: Problem, origin: Origin, packed: bytes = b"") -> Started:
    return Started(
        at=0.0,
        format=journal.FORMAT,
        version=version("skerry"),
        time=datetime.now().astimezone().isoformat(timespec="seconds"),
        origin=origin,
        names=problem.table.names,
        procedure=procedure(),
        problem=hashlib.sha256(packed).hexdigest(),
    )


def ending(ledger: Ledger, age: float) -> Ended:
    return Ended(at=age, result=result_of(ledger))


def result_json(result: Result) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result), indent=2) + b"\n"


def read_events(path: Path) -> Iterator[Event]:
    """The journal of a run's folder, which may still be growing."""
    if not (path / JOURNAL).is_file():
        raise InputError(f"{path} is not a run's folder: it has no {JOURNAL}. Runs are kept in {RUNS}/.")
    with (path / JOURNAL).open("rb") as file:
        yield from journal.decode(file)


def read_started(path: Path) -> Started:
    first = next(read_events(path), None)
    if not isinstance(first, Started):
        raise InputError(f"The run in {path} never started: its journal is empty. Start a new one.")
    return first


def read_complete(path: Path) -> Result | None:
    """The answer, if the run is over and done with."""
    if (path / PROBLEM).exists():
        return None
    results = [event.result for event in read_events(path) if isinstance(event, Ended)]
    return results[-1] if results and results[-1].status == "complete" else None


def read_to_an_end(path: Path) -> Iterator[Event]:
    """The journal, and the ending that it lacks if its writer had no chance to add one."""
    ended = False
    for event in read_events(path):
        ended = isinstance(event, Ended) or (ended and isinstance(event, Noted))
        yield event
    if not ended:
        if not (path / PROBLEM).exists():
            raise InputError(f"The run in {path} did not end, and its {PROBLEM} is gone.")
        ledger = Ledger(own_problem(path, contents(path / PROBLEM)))
        yield ending(ledger, journal.read_back(read_events(path), ledger))


def read_result(path: Path) -> Result:
    """The answer, or the best so far. An unfinished run's is in its journal, which may be ahead of `result.json`."""
    if (path / PROBLEM).exists():
        return [event.result for event in read_to_an_end(path) if isinstance(event, Ended)][-1]
    try:
        result = msgspec.json.decode((path / RESULT).read_bytes(), type=Result)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} has no {RESULT}. Name the folder of a run.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path / RESULT} is damaged: {error}.") from error
    if result.format != FORMAT:
        raise InputError(f"{path / RESULT} has format {result.format}, and this Skerry reads {FORMAT}.")
    return result


def own_problem(path: Path, packed: bytes) -> Problem:
    """What a folder's packed problem holds, unless it is that of another run."""
    started, problem = read_started(path), packing.unpack(packed)
    if started.problem:
        fits = started.problem == hashlib.sha256(packed).hexdigest()
    else:  # All that a journal of 0.1.0 knows of its problem.
        results = [event.result for event in read_events(path) if isinstance(event, Ended)]
        fits = started.names == problem.table.names and all(
            (result.data.sha256, result.settings) == (problem.table.sha256, problem.settings)
            for result in results
        )
    if not fits:
        raise InputError(
            f"{path / PROBLEM} belongs to another run. Put this run's own back, or start a new run."
        )
    return problem


def _set_aside(path: Path) -> Path:
    """A copy of the journal, so that the folder has one whenever the process dies."""
    names = (path / f"journal-{number}.jsonl" for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    with _writing(path):
        write_whole(kept, (path / JOURNAL).read_bytes())
    return kept


def _claim(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError
        (path / JOURNAL).touch(exist_ok=False)
    except FileExistsError:
        again = (
            f", or go on with: skerry resume {shlex.quote(str(path))}" if (path / PROBLEM).exists() else "."
        )
        raise InputError(f"{path} already exists and is never overwritten. Name another{again}") from None
    except OSError as error:
        raise _unusable(path, error) from error
    return path


def _claim_new(under: Path, name: str) -> Path:
    stem = re.sub(r"[^\w-]+", "-", name.partition(".")[0]).strip("-")[:40] or "table"
    stem += datetime.now().strftime("-%Y%m%d-%H%M%S")
    try:
        under.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            path = under / (stem if attempt == 1 else f"{stem}-{attempt}")
            try:
                path.mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise _unusable(under, error) from error
    return _claim(path)


def _unusable(path: Path, error: OSError) -> Exception:
    kind = WriteError if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
    return kind(f"Cannot make the run's folder {path}: {error.strerror}. Name another place with --out.")


def _locked(path: Path) -> AbstractContextManager[None]:
    return locked(path, f"The run in {path} is still going in another process. Stop that first.")


@contextmanager
def _writing(path: Path, resumable: bool = True) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Free some space" if full else f"{error.strerror}. Mend that"
        then = f"go on with: skerry resume {shlex.quote(str(path))}" if resumable else "start again."
        raise WriteError(f"Cannot write to {path}: {cause}, then {then}") from error
