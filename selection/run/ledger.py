"""What a run has found so far, and so what is due next. Both drivers, and `resume`, keep one."""

from dataclasses import dataclass, field

from ..choice.curve import chosen
from ..problem import Problem
from ..records import (
    Appraisal,
    Appraise,
    Brief,
    Checkpoint,
    Conclude,
    Evolve,
    Finding,
    Island,
    Member,
    Outcome,
    Rank,
    Ranking,
    Task,
)
from ..searches import search_class
from .briefing import brief_for

# Roughly the shares of a search's time: the filters, the ring, its conclusion, and a fold's appraisal.
_RANKING, _EVOLVING, _CONCLUDING, _APPRAISING = 0.1, 0.45, 0.35, 0.1


@dataclass
class Account:
    """The findings of one search."""

    rankings: dict[str, Ranking] = field(default_factory=dict)
    brief: Brief | None = None  # Known once the rankings are in.
    checkpoint: Checkpoint | None = None
    outcome: Outcome | None = None
    appraisal: Appraisal | None = None  # Of an outer fold.
    deadline: float | None = None  # Seconds into the run, under a time limit.

    @property
    def evaluations(self) -> int:
        islands = self.checkpoint.islands if self.checkpoint else ()
        return (self.outcome.evaluations if self.outcome else 0) + sum(i.evaluations for i in islands)


class Ledger:
    def __init__(self, problem: Problem):
        self.problem = problem
        self.plan = search_class(problem.settings.search).plan(problem)
        self.accounts = [Account() for _ in range(problem.searches)]
        self._choices: dict[int, Member] = {}

    @property
    def searched(self) -> bool:
        return all(account.outcome for account in self.accounts)

    @property
    def finished(self) -> bool:
        return self.searched and not self._unappraised()

    @property
    def under_way(self) -> bool:
        """Whether any search has evolved. Until then, time goes mostly on starting and compiling."""
        return any(account.checkpoint for account in self.accounts)

    @property
    def progress(self) -> float:
        """From 0 to 1, roughly in proportion to the work."""
        if self.finished:
            return 1.0
        return sum(map(self._progress, self.accounts)) / len(self.accounts)

    def choice(self, search: int) -> Member:
        """Once every search has ended."""
        if search not in self._choices:
            outcomes = [account.outcome for account in self.accounts if account.outcome]
            self._choices[search] = chosen(self.problem, self.plan, outcomes, search)
        return self._choices[search]

    def due(self, width: int, elapsed: float = 0.0) -> list[Task]:
        """The tasks of the first `width` unfinished searches. One stays due until its finding is recorded.

        The width bounds memory and never changes the answer. `elapsed` is the run's age in seconds, and matters only
        under a time limit: each search gets an equal share, and its islands stop breeding in time to conclude.
        """
        if self.searched:
            return [self._appraise(search) for search in self._unappraised()[:width]]
        unfinished = [search for search, account in enumerate(self.accounts) if not account.outcome]
        limit = self.problem.settings.time_limit
        for search in unfinished[:width]:
            if limit is not None and self.accounts[search].deadline is None:
                share = min(1, width / len(unfinished)) * (_RANKING + _EVOLVING)
                self.accounts[search].deadline = elapsed + (limit - elapsed) * share
        return [task for search in unfinished[:width] for task in self._tasks(search, elapsed)]

    def record(self, finding: Finding) -> bool:
        """Whether the finding was news. A repeated or outdated one changes nothing."""
        account, problem = self.accounts[finding.search], self.problem
        match finding:
            case Appraisal() if self.searched and finding.search in self._unappraised():
                account.appraisal = finding
            case _ if account.outcome:
                return False
            case Ranking() if finding.filter in problem.filters and finding.filter not in account.rankings:
                account.rankings[finding.filter] = finding
                if len(account.rankings) == len(problem.filters):
                    rankings = [account.rankings[name] for name in problem.filters]
                    account.brief = brief_for(problem, self.plan, finding.search, rankings)
            case Checkpoint() if finding.epoch > (account.checkpoint.epoch if account.checkpoint else 0):
                account.checkpoint = finding
            case Outcome():
                account.outcome = finding
            case _:
                return False
        return True

    def _unappraised(self) -> list[int]:
        return [
            search for search in range(1, len(self.problem.outer) + 1) if not self.accounts[search].appraisal
        ]

    def _appraise(self, search: int) -> Appraise:
        brief, outcome = self.accounts[search].brief, self.accounts[search].outcome
        assert brief
        assert outcome
        return Appraise(
            brief=brief,
            front=outcome.front,
            point=outcome.front.index(self.choice(search)),
            own=outcome.choice,
        )

    def _tasks(self, search: int, elapsed: float) -> list[Task]:
        account = self.accounts[search]
        brief, checkpoint = account.brief, account.checkpoint
        if brief is None:
            return [Rank(search=search, filter=f) for f in self.problem.filters if f not in account.rankings]
        if checkpoint is None:
            return [Evolve(brief=brief, islands=tuple(Island(index=i) for i in range(brief.islands)))]
        late = account.deadline is not None and elapsed >= account.deadline
        if late or checkpoint.epoch >= brief.epochs or all(island.done for island in checkpoint.islands):
            return [Conclude(brief=brief, islands=checkpoint.islands)]
        return [Evolve(brief=brief, islands=checkpoint.islands)]

    def _progress(self, account: Account) -> float:
        if account.outcome:
            return _RANKING + _EVOLVING + _CONCLUDING + _APPRAISING * bool(account.appraisal)
        if account.brief is None:
            return _RANKING * len(account.rankings) / len(self.problem.filters)
        return (
            _RANKING
            + _EVOLVING * (account.checkpoint.epoch if account.checkpoint else 0) / account.brief.epochs
        )
