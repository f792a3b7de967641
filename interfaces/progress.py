"""What a run says on stderr while it goes on."""

from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from .text import duration, printable
from .time_left import TimeLeft

if TYPE_CHECKING:
    from ..selection.run.ledger import Ledger

_FIRST_LINE_SECONDS = 5.0
_SLOW_START_SECONDS = 10.0


def stage(ledger: "Ledger") -> str:
    accounts = ledger.accounts
    done = sum(account.outcome is not None for account in accounts)
    if ledger.searched:
        return "done" if ledger.finished else "testing the choice on unseen rows"
    if done:
        return f"{done} of {len(accounts)} searches done"
    return "searching" if any(account.brief for account in accounts) else "ranking features"


class Progress:
    """A bar in a terminal. In a log, a line now and then, ever more rarely."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._live = Live(
            console=self._console,
            auto_refresh=False,  # No thread, since agents are forked from this process.
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._time_left: TimeLeft | None = None
        self._next = 0.0
        self._excused = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        self._live.stop()

    def say(self, line: str) -> None:
        self._console.print(printable(line), soft_wrap=True)

    def show(self, ledger: "Ledger", elapsed: float) -> None:
        interactive = self._console.is_interactive
        if self._time_left is None:
            self._time_left = TimeLeft(ledger.problem.settings.time_limit)
            self._next = 0.0 if interactive else elapsed + _FIRST_LINE_SECONDS
        left = self._time_left.update(elapsed, ledger.progress) if ledger.under_way else None
        if not ledger.under_way and elapsed > _SLOW_START_SECONDS and not self._excused:
            self._excused = True
            self.say("If this is the first run, it is compiling its kernels. Later runs start at once.")
        if elapsed < self._next or ledger.finished:
            return
        words = f"{int(ledger.progress * 100)}%, {stage(ledger)}, {duration(elapsed)} so far"
        words += "" if left is None else f", about {duration(left)} left"
        if not interactive:
            self._next = elapsed + min(300.0, max(_FIRST_LINE_SECONDS, elapsed / 3))
            self.say(words)
            return
        self._next = elapsed + 0.25
        row = Table.grid(padding=(0, 1))
        width = max(5, min(30, self._console.width - 62))
        row.add_row(
            ProgressBar(1.0, ledger.progress, width, complete_style="cyan"), Text(words, no_wrap=True)
        )
        self._live.start()
        self._live.update(row, refresh=True)
