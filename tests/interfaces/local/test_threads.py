import itertools
import threading
import time

import pytest

from skerry.interfaces.local.contention import Contention
from skerry.interfaces.local.threads import run_locally
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.serial import solve
from skerry.selection.run.work import Work
from support import planted


def answer(ledger):
    result = result_of(ledger)
    return result.status, result.selected, result.front, result.estimate


class Hooked:
    """Naive Bayes as a user's estimator, which calls `hook` before it scores."""

    def __init__(self, hook):
        self.hook = hook

    def __call__(self, *arguments):
        scorer = scorer_of(LEARNERS["nb"], *arguments)
        score = scorer.score
        scorer.score = lambda masks: (self.hook(), score(masks))[1]
        return scorer


def own_problem(**settings):
    return define_problem(planted(features=30), Settings(learner="mine:model", evaluations=800, **settings))


@pytest.mark.parametrize("workers", [1, 2, 7])
@pytest.mark.parametrize("outer", [0, 3])
def test_any_number_of_workers_gives_the_serial_answer(workers, outer):
    problem = define_problem(
        planted(features=30, shift=0.7), Settings(learner="nb", evaluations=900, outer=outer)
    )
    ledger = Ledger(problem)
    run_locally(ledger, workers=workers)
    assert answer(ledger) == answer(solve(problem))


def test_crowded_threads_take_epochs_one_at_a_time(monkeypatch):
    evolving, company, advance = [], [], Work.advance

    def watched(work, turn):
        evolving.append(turn)
        time.sleep(0.002)  # Any thread that may join in now does.
        company.append(len(evolving))
        evolving.remove(turn)
        return advance(work, turn)

    problem = define_problem(planted(features=30), Settings(learner="nb", evaluations=900, outer=3))
    ledger, expected = Ledger(problem), answer(solve(problem))
    monkeypatch.setattr(Work, "advance", watched)
    monkeypatch.setattr(Contention, "single_file", lambda *_: True)
    run_locally(ledger, workers=4)
    assert set(company) == {1}
    assert answer(ledger) == expected


@pytest.mark.parametrize("spell", [1, 7])
def test_going_in_and_out_of_single_file_leaves_the_answer_unchanged(spell, monkeypatch):
    verdicts = itertools.cycle([True] * spell + [False] * spell)
    monkeypatch.setattr(Contention, "single_file", lambda *_: next(verdicts))
    problem = define_problem(planted(features=30, shift=0.7), Settings(evaluations=900, outer=3))
    ledger = Ledger(problem)
    run_locally(ledger, workers=4)
    assert answer(ledger) == answer(solve(problem))


def test_threads_that_wait_for_a_users_estimator_are_not_taken_for_crowded(monkeypatch):
    verdicts, single_file = [], Contention.single_file
    monkeypatch.setattr(Contention, "single_file", lambda *given: verdicts.append(single_file(*given)))
    run_locally(Ledger(own_problem(outer=3)), estimator=Hooked(lambda: time.sleep(0.005)), workers=4)
    assert set(verdicts) == {False}


def test_the_islands_of_a_single_search_work_at_the_same_time():
    together = threading.Barrier(4, timeout=60)
    met = threading.Event()

    def meet():
        if not met.is_set():
            together.wait()
            met.set()

    ledger = Ledger(own_problem(outer=0, islands=4))
    run_locally(ledger, estimator=Hooked(meet), workers=4)
    assert met.is_set()
    assert ledger.finished


def test_an_interrupt_does_not_wait_for_a_long_task_and_keeps_the_best_so_far():
    ledger = Ledger(own_problem(outer=0))
    stuck, released = threading.Event(), threading.Event()

    def hang():
        if ledger.accounts[0].checkpoint:
            stuck.set()
            released.wait()

    def press_ctrl_c():
        if stuck.is_set():
            raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        run_locally(ledger, estimator=Hooked(hang), workers=2, watch=press_ctrl_c)
    kept = result_of(ledger)
    released.set()
    for worker in set(threading.enumerate()) - before:
        worker.join()
    assert kept.status == "interrupted"
    assert kept.selected
    assert result_of(ledger) == kept


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_locally(Ledger(own_problem(outer=2)), estimator=Hooked(lambda: 1 / 0), workers=3)


def test_a_finished_ledger_needs_no_work():
    ledger = solve(own_problem(outer=0), Hooked(lambda: None))
    before = answer(ledger)
    run_locally(ledger, estimator=Hooked(lambda: 1 / 0))
    assert answer(ledger) == before
