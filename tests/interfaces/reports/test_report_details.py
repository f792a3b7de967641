"""The report on paper, with costs and groups, and under the pointer."""

import re
import shlex
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from pages import visit
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports import evidence, sentences
from skerry.interfaces.reports.report import facts_of, render
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import planted
from terminal import QUICK, result_in, write_csv


def facts_for(table, **settings):
    settings = Settings(**{"learner": "nb", "evaluations": 300, "outer": 3} | settings)
    return facts_of(solve(define_problem(table, settings)))


@pytest.fixture
def report(browser, tmp_path):
    def opened(facts, **changes):
        (tmp_path / "report.html").write_text(render(replace(facts, **changes)), "utf-8")
        return visit(browser, (tmp_path / "report.html").as_uri())

    return opened


@pytest.fixture(scope="module")
def default():
    return facts_for(planted(), learner=None)


@pytest.fixture(scope="module")
def twins():
    """The pair x0 and x2 tells the class, and so does the dearer pair x1 and x3."""
    table = planted(informative=1, shift=3)
    table.values[:, 1] = table.values[:, 0] + np.random.default_rng(0).normal(0, 0.01, table.rows)
    table.values[:, 3] = table.values[:, 2]
    return facts_for(table, costs={"x0": 2.5, "x1": 4.0}, together=(("x0", "x2"), ("x1", "x3")), max_cost=5.0)


def test_paper_has_every_list_and_the_settings_and_the_subset_once(report):
    facts = facts_for(planted(features=80, informative=60, shift=1))
    with report(facts) as page:
        assert re.search(r"(?m)^\d+ more", page.inner_text("main"))
        page.emulate_media(media="print")
        page.evaluate("() => addEventListener('beforeprint', () => (window.paper = document.body.innerText))")
        page.pdf()
        paper = page.evaluate("paper")
        assert not re.search(r"(?m)^\d+ more", paper)
        assert paper.count("q < 0.001") + paper.count("q = ") == len(facts.result.related) > 20
        assert facts.result.data.sha256 in paper
        listed = Counter(
            re.findall(r"\bx\d+\b", paper[: paper.index("3. How sure")].replace(facts.words.rivals, ""))
        )
        assert listed == Counter(facts.result.selected)
        expect(page.locator("details[open]")).to_have_count(0)


def test_a_group_is_named_as_one_with_its_cost_and_an_unlisted_feature_costs_one(report, twins):
    with report(twins) as page:
        expect(page.locator("#selected li")).to_have_text(["x0 + x2cost 3.5"])
        expect(page.locator("#point li")).to_have_text(["x0 + x2cost 3.5"])
        expect(page.locator("#frequency li").first).to_contain_text("x0 + x2cost 3.5")
        cells = ["x0 + x2cost 3.5", re.compile(r"\+\d"), "x1 + x3cost 5"]
        expect(page.locator(".worth td")).to_have_text(cells)
        expect(page.locator("#caveats")).to_contain_text("A feature that was given no cost costs 1.")


def test_what_all_folds_chose_and_the_answer_lacks_gets_the_terminals_sentence(report, twins):
    stability = twins.result.stability
    shares = stability.frequency | {"x1": 1.0, "x3": 1.0, "x7": 0.625}
    result = replace(twins.result, stability=replace(stability, frequency=shares))
    with report(twins, result=result, words=replace(twins.words, rivals=evidence.rivals(result))) as page:
        expect(page.locator("#rivals")).to_have_text("Most folds also chose x1 + x3 (100%), x7 (62%).")
        expect(page.locator("#frequency li", has_text="x7")).to_contain_text("62%")
    assert twins.words.rivals == evidence.rivals(twins.result)


def test_the_page_rounds_as_its_sentences_do(report, default):
    values = [n / 400 for n in range(401)] + [1.125, 12.25, 100.5, 999.5, 1234.5, 2.5e-5, 3e12, -0.3125]
    with report(default) as page:
        written = page.evaluate(
            "(values) => values.map((v) => [percent(v), percent(v, 1), figure(v)])", values
        )
    assert written == [[f"{v:.0%}", sentences.loss(v, "accuracy"), sentences.loss(v, "r2")] for v in values]


def test_a_click_on_a_dot_of_the_cost_chart_picks_that_point(report, default):
    result, costs = default.result, [0, 1, 1.1, 1.2, 1.3, 1.4, 500]
    front = [
        replace(p, cost=cost, outer_loss=0.5 - n / 20)
        for n, (p, cost) in enumerate(zip(result.front, costs, strict=False))
    ]
    result = replace(result, front=tuple(front), choice=0, settings=replace(result.settings, costs={}))
    with report(default, result=result) as page:
        for index in (3, 1, 6, 5, 0, 2, 4):
            page.locator("#front .point").nth(index).click(force=True)
            expect(page.locator("#slider")).to_have_value(str(index))


def test_each_point_has_its_loss_on_unseen_rows_first_and_its_blend(report, default):
    result = default.result
    with report(default) as page:
        expect(page.locator("#island-legend span")).to_contain_text(["linear", "kernel", "boost"])
        expect(page.locator("#point p").first).to_contain_text(
            f"unseen rows at this size: {result.estimate.selected:.1%}."
        )
        expect(page.locator("#front .level-name")).to_have_text(
            f"all features: {result.estimate.all_features:.1%}"
        )
        page.get_by_text("points as a table").click()
        expect(page.locator("#points td:nth-child(2)")).to_have_text(
            [f"{p.outer_loss:.1%}" for p in result.front]
        )
        index = max(range(len(result.front)), key=lambda n: len(result.front[n].blend))
        page.locator("#points a").nth(index).click()
        assert len(result.front[index].blend) > 1
        for learner, weight in result.front[index].blend.items():
            expect(page.locator("#point p").first).to_contain_text(f"{learner} ({weight:.0%})")
        expect(page.locator("#point pre").last).to_have_text(f"selector.choose({index})")


def test_the_apply_command_is_copied_and_works_from_any_folder(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "my table.csv")
    assert dispatch(["run", "my table.csv", *QUICK, "--local", "--out", "my run"]) == 0
    url = (tmp_path / "my run/report.html").as_uri()
    with visit(browser, url, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.get_by_label("Point of the front").press("Home")
        page.get_by_label("Copy the line that uses this point").click()
        expect(page.get_by_label("Copy the line that uses this point")).to_have_text("Copied")
        _, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert dispatch(arguments) == 0
    assert list(pd.read_csv("selected.csv")) == [
        *result_in(tmp_path / "my run")["front"][0]["features"],
        "label",
    ]
