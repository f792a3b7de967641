"""What a run has found so far, and so what is due next. Both drivers, and `resume`, keep one."""

from dataclasses import dataclass, field

from ..learners import contenders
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
from .planning import after_race, brief_for, race_brief


@dataclass
class Account:
    """The findings of one search."""

    rankings: dict[str, Ranking] = field(default_factory=dict)
    trials: dict[str, Trial] = field(default_factory=dict)
    brief: Brief | None = None  # Known once the rankings and trials are in.
    checkpoint: Checkpoint | None = None
    outcome: Outcome | None = None
    deadline: float | None = None  # Seconds into the run, under a time limit.

    @property
    def evaluations(self) -> int:
        islands = self.checkpoint.islands if self.checkpoint else ()
        last = self.outcome.evaluations if self.outcome else 0
        return last + sum(t.evaluations for t in self.trials.values()) + sum(i.evaluations for i in islands)


class Ledger:
    def __init__(self, problem: Problem):
        self.problem = problem
        self.accounts = [Account() for _ in range(problem.searches)]
        self.racers = tuple(learner.name for learner in contenders(problem.learner, problem.table))
        self._races: dict[int, list[Brief]] = {}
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
        return sum(map(self._progress, self.accounts)) / len(self.accounts)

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
            case Trial() if finding.learner in self.racers and finding.learner not in account.trials:
                account.trials[finding.learner] = finding
            case Checkpoint() if finding.epoch > (account.checkpoint.epoch if account.checkpoint else 0):
                account.checkpoint = finding
            case Outcome():
                account.outcome = finding
            case _:
                return False
        self._prepare(finding.search)
        return True

    def _prepare(self, search: int) -> None:
        account, problem = self.accounts[search], self.problem
        if account.brief or len(account.rankings) < len(problem.filters):
            return
        rankings = [account.rankings[name] for name in problem.filters]
        if not self.racers:
            account.brief = brief_for(problem, search, problem.learner.name, rankings)
            return
        if search not in self._races:
            self._races[search] = [
                race_brief(brief_for(problem, search, name, rankings)) for name in self.racers
            ]
        if len(account.trials) == len(self.racers):
            winner = min((account.trials[name] for name in self.racers), key=lambda trial: trial.score)
            account.brief = after_race(problem, winner, rankings, self._races.pop(search))

    def _tasks(self, search: int, elapsed: float) -> list[Task]:
        account = self.accounts[search]
        if len(account.rankings) < len(self.problem.filters):
            return [Rank(search=search, filter=f) for f in self.problem.filters if f not in account.rankings]
        brief, checkpoint = account.brief, account.checkpoint
        if brief is None:
            return [Race(brief=race) for race in self._races[search] if race.learner not in account.trials]
        if checkpoint is None:
            return [Evolve(brief=brief, islands=tuple(Island(index=i) for i in range(brief.islands)))]
        late = account.deadline is not None and elapsed >= account.deadline
        if late or checkpoint.epoch >= brief.epochs or all(island.done for island in checkpoint.islands):
            return [Conclude(brief=brief, islands=checkpoint.islands)]
        return [Evolve(brief=brief, islands=checkpoint.islands)]

    def _progress(self, account: Account) -> float:
        if account.outcome:
            return 1.0
        opening = 0.3 if self.racers else 0.1
        if account.brief is None:
            steps = len(self.problem.filters) + len(self.racers)
            return opening * (len(account.rankings) + len(account.trials)) / steps
        epoch = account.checkpoint.epoch if account.checkpoint else 0
        return opening + (0.95 - opening) * epoch / account.brief.epochs
