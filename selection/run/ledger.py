"""What a run has found so far, and so what is due next. Both drivers, and `resume`, keep one."""

from dataclasses import dataclass, field

from ..problem import Problem
from ..records import (
    Brief,
    Checkpoint,
    Conclude,
    Evolve,
    Finding,
    Island,
    Outcome,
    Race,
    Rank,
    Ranking,
    Task,
    Trial,
)
from .race.standings import Standings, entrants


@dataclass
class Account:
    """The findings of one search."""

    rankings: dict[str, Ranking] = field(default_factory=dict)
    heats: dict[str, Trial] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)
    brief: Brief | None = None  # Known once the rankings and trials are in.
    checkpoint: Checkpoint | None = None
    outcome: Outcome | None = None
    deadline: float | None = None  # Seconds into the run, under a time limit.

    @property
    def evaluations(self) -> int:
        islands = self.checkpoint.islands if self.checkpoint else ()
        last = self.outcome.evaluations if self.outcome else 0
        return (
            last
            + sum(t.evaluations for t in (*self.heats.values(), *self.trials.values()))
            + sum(i.evaluations for i in islands)
        )


class Ledger:
    def __init__(self, problem: Problem):
        self.problem = problem
        self.accounts = [Account() for _ in range(problem.searches)]
        self.racers = tuple(learner.name for learner in entrants(problem))
        self._races: dict[int, list[Race]] = {}  # Those that are due, in each search.
        for search in range(problem.searches):
            self._prepare(search)

    @property
    def finished(self) -> bool:
        return all(account.outcome for account in self.accounts)

    @property
    def under_way(self) -> bool:
        """Whether any search has evolved. Until then, time goes mostly on starting and compiling."""
        return any(account.checkpoint for account in self.accounts)

    @property
    def progress(self) -> float:
        """From 0 to 1, roughly in proportion to the work."""
        return sum(map(self._progress, range(len(self.accounts)))) / len(self.accounts)

    def due(self, width: int, elapsed: float = 0.0) -> list[Task]:
        """The tasks of the first `width` unfinished searches. One stays due until its finding is recorded.

        The width bounds memory and never changes the answer. `elapsed` is the run's age in seconds, and
        matters only under a time limit: each search gets an equal share, and always has its first span.
        """
        unfinished = [search for search, account in enumerate(self.accounts) if not account.outcome]
        limit = self.problem.settings.time_limit
        for search in unfinished[:width]:
            if limit is not None and self.accounts[search].deadline is None:
                share = min(1, width / len(unfinished))
                self.accounts[search].deadline = elapsed + 0.8 * (limit - elapsed) * share
        return [task for search in unfinished[:width] for task in self._tasks(search, elapsed)]

    def record(self, finding: Finding) -> bool:
        """Whether the finding was news. A repeated or outdated one changes nothing."""
        account = self.accounts[finding.search]
        match finding:
            case _ if account.outcome:
                return False
            case Ranking() if (
                finding.filter in self.problem.filters and finding.filter not in account.rankings
            ):
                account.rankings[finding.filter] = finding
            case Trial() if (finding.learner, finding.heat) in self._due_trials(finding.search):
                (account.heats if finding.heat else account.trials)[finding.learner] = finding
            case Checkpoint() if finding.epoch > (account.checkpoint.epoch if account.checkpoint else 0):
                account.checkpoint = finding
            case Outcome():
                account.outcome = finding
            case _:
                return False
        self._prepare(finding.search)
        return True

    def _due_trials(self, search: int) -> list[tuple[str, bool]]:
        return [(race.brief.learner, race.heat) for race in self._races.get(search, ())]

    def _prepare(self, search: int) -> None:
        account, problem = self.accounts[search], self.problem
        if account.brief or len(account.rankings) < len(problem.filters):
            return
        rankings = [account.rankings[name] for name in problem.filters]
        standings = Standings(problem, search, rankings, account.heats, account.trials)
        self._races[search] = standings.due()
        if not self._races[search]:
            account.brief = standings.brief()

    def _tasks(self, search: int, elapsed: float) -> list[Task]:
        account = self.accounts[search]
        if len(account.rankings) < len(self.problem.filters):
            return [Rank(search=search, filter=f) for f in self.problem.filters if f not in account.rankings]
        brief, checkpoint = account.brief, account.checkpoint
        if brief is None:
            return [*self._races[search]]
        if checkpoint is None:
            return [Evolve(brief=brief, islands=tuple(Island(index=i) for i in range(brief.islands)))]
        late = account.deadline is not None and elapsed >= account.deadline
        if late or checkpoint.epoch >= brief.epochs or all(island.done for island in checkpoint.islands):
            return [Conclude(brief=brief, islands=checkpoint.islands)]
        return [Evolve(brief=brief, islands=checkpoint.islands)]

    def _progress(self, search: int) -> float:
        account = self.accounts[search]
        if account.outcome:
            return 1.0
        opening = 0.7 if self.racers else 0.1
        if account.brief is None:
            steps = len(self.problem.filters) + len(self.racers)
            early = (len(account.rankings) + len(account.heats)) / steps
            finals = len(account.trials) / (len(account.trials) + len(self._races.get(search, ())) + 1)
            return opening * (0.3 * early + 0.7 * finals if self.racers else early)
        epoch = account.checkpoint.epoch if account.checkpoint else 0
        return opening + (0.95 - opening) * epoch / account.brief.epochs
