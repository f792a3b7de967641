"""What the monitor shows of a default search."""

import pytest
from playwright.sync_api import expect

from pages import PropView, served, visit
from skerry.agents.run_folder import RunFolder
from skerry.interfaces.estimators import load_estimator
from skerry.interfaces.monitor.search_view import search_view
from skerry.interfaces.reports.sentences import figure
from skerry.protocols.journal import Origin
from skerry.selection.data.settings import Settings
from skerry.selection.errors import InputError
from skerry.selection.records import Checkpoint, Conclude, Evolve
from skerry.selection.run.definition import define_problem
from skerry.selection.run.epoch_span import EpochSpan, in_flight
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.work import Work
from skerry.selection.searches.ring import SEEDING
from support import planted
from terminal import running, write_csv

MODELS = """
import os
from sklearn.naive_bayes import GaussianNB

class Breaks(GaussianNB):
    def fit(self, X, y):
        if os.path.exists("run/invite.json"):  # So only on the agents.
            raise ValueError("the licence server is down")
        return super().fit(X, y)
"""


def steps(ledger, work):
    """Does a run, an epoch or a task at a time, and yields each task before doing it."""
    while not ledger.finished:
        yield (task := ledger.due(1)[0])
        if not isinstance(task, Evolve):
            ledger.record(work.perform(task))
            continue
        span = EpochSpan(
            task.brief, task.islands, in_flight(task.brief, task.islands), task.islands[0].epoch + 1
        )
        while turn := span.next_turn():
            span.finish(work.advance(turn))
        ledger.record(Checkpoint(search=task.search, islands=tuple(span.islands.values())))


@pytest.fixture
def folder(tmp_path):
    problem = define_problem(planted(features=40, informative=12, shift=0.6), Settings(outer=2))
    with RunFolder.create(problem, Origin(), tmp_path) as folder:
        yield folder


def test_islands_have_their_learner_and_migrants_and_the_front_stands_beside_its_seeds(browser, folder):
    list(steps(folder.ledger, Work(folder.problem)))
    islands, shown = folder.ledger.accounts[0].checkpoint.islands, search_view(folder.ledger, 0)
    best = [min(point.score for point in island.archive) for island in islands]
    assert [trace[-1][1] for trace in shown["traces"]] == best
    assert shown["front"][-1][1] == min(best)
    assert shown["front"] != shown["seeds"]
    assert all(
        any(s <= size and x <= score for s, x, _ in shown["front"]) for size, score, _ in shown["seeds"]
    )
    assert any(island.arrivals[1] for island in islands)
    # Of two even classes, half the Brier score of guessing is a quarter.
    levels = dict(shown["levels"])
    assert levels["guessing"] == pytest.approx(0.25, abs=0.002)
    assert levels["all features"] == min(island.archive[-1].score for island in islands)
    with served(PropView(folder)) as url, visit(browser, url) as page:
        expect(page.locator("#about")).to_contain_text("learners linear, kernel and boost")
        for n, (learner, island) in enumerate(zip(("linear", "kernel", "boost"), islands, strict=True)):
            came, helped = island.arrivals
            migrants = f"{came} from island {(n - 1) % 3 + 1}, {helped} helped"
            cells = page.locator("#islands tbody tr").nth(n).locator("td")
            expect(cells).to_have_text([str(n + 1), learner, figure(best[n]), migrants])
        expect(page.locator("#front .trace")).to_have_count(2)
        expect(page.locator("#front-legend")).to_contain_text("the seeds")
        expect(page.locator("#front .level-name")).to_have_text(
            [f"{n}: {figure(x)}" for n, x in levels.items()]
        )


def test_each_stage_says_what_the_agents_are_doing(browser, folder):
    said = {
        "Rank": "ranking",
        "Seed": "drops",
        "Breed": "migrants",
        "Fit models": "tuned",
        "Estimate": "testing",
    }

    def stage_of(task):
        if isinstance(task, Evolve):
            return {1: "Seed", SEEDING: "Breed"}.get(task.islands[0].epoch)
        return {"Rank": "Rank", "Conclude": "Fit models", "Appraise": "Estimate"}[type(task).__name__]

    with served(PropView(folder)) as url, visit(browser, url) as page:
        for stage in map(stage_of, steps(folder.ledger, Work(folder.problem))):
            if words := said.pop(stage, None):
                expect(page.locator("#stages [aria-current]")).to_have_text(stage)
                expect(page.locator("#doing")).to_contain_text(words)
        assert not said
        expect(page.locator("#stages .past")).to_have_count(5)


def test_a_users_learner_that_raises_on_the_agents_is_shown_with_its_line(browser, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)
    options = ["--learner", "models:Breaks", "--outer", "2", "--seed-filter", "none", "--server", "builtin"]
    table = write_csv(tmp_path / "a.csv", planted(rows=60, features=3, informative=2))
    with (
        running(tmp_path, "run", table, *options, "--agents", "0", "--out", "run") as skerry,
        visit(browser, skerry.said(r"Monitor: (\S+)")) as page,
    ):
        page.get_by_role("button", name="Add an island agent").click()
        expect(page.locator("#cause")).to_contain_text("ValueError: the licence server is down")
        assert skerry.process.wait(60) == 2
        assert "too few rows" not in page.inner_text("main") + skerry.log.read_text()


def test_an_agent_that_only_concludes_a_failed_search_knows_the_cause_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.py").write_text(MODELS.replace('os.path.exists("run/invite.json")', "True"))
    table = planted(rows=60, features=3, informative=2)
    problem = define_problem(table, Settings(learner="broken:Breaks", outer=0, filters=()))
    with load_estimator("broken:Breaks", table) as first, load_estimator("broken:Breaks", table) as second:
        task = next(
            task for task in steps(Ledger(problem), Work(problem, first)) if isinstance(task, Conclude)
        )
        with pytest.raises(InputError, match="ValueError: the licence server is down"):
            Work(problem, second).perform(task)
