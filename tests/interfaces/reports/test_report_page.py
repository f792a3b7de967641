import ast
import pickle
import shlex
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from pages import MARKUP, chromium, fits, visit, worst_contrast
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports.report import facts_of, render, report_html
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.serial import solve
from support import numeric_table, planted
from terminal import answer, result_in, write_csv

NAMES = [
    MARKUP,
    "</script><script>alert(2)</script>",
    '<!-- "quoted" \\ é 字',
    "=1+1",
    "__proto__",
    "w" * 120,
]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A C4.5 run on awkward names, whose table is gone and whose report was rebuilt from the journal alone."""
    home = tmp_path_factory.mktemp("report")
    table = write_csv(home / f"{MARKUP}.csv", planted(informative=6, shift=1), [*NAMES, *"abcdef"])
    options = [
        "--learner",
        "c45",
        "--evaluations",
        "400",
        "--outer",
        "3",
        "--local",
        "--out",
        str(home / "run"),
    ]
    assert dispatch(["run", str(table), *options]) == 0
    first = (home / "run/report.html").read_bytes()
    result = result_in(home / "run")
    (home / "run/report.html").unlink()
    (home / "run/result.json").unlink()
    assert dispatch(["report", str(home / "run")]) == 0
    assert (home / "run/report.html").read_bytes() == first
    return (home / "run/report.html").as_uri(), result


def saved(folder, html):
    (folder / "report.html").write_text(html, "utf-8")
    return (folder / "report.html").as_uri()


def solved(table, **settings):
    return solve(
        define_problem(table, Settings(**{"learner": "nb", "evaluations": 300, "outer": 3} | settings))
    )


def test_it_opens_from_disk_and_answers_the_four_questions_in_order(browser, run):
    url, result = run
    with visit(browser, url, offline=True) as page:
        questions = page.locator(".question, h2").all_inner_texts()
        assert [text.split()[:2] for text in questions] == [
            ["1.", "Which"],
            ["2.", "What"],
            ["3.", "How"],
            ["4.", "How"],
        ]
        figures = [f"{result['estimate'][key]:.1%}" for key in ("selected", "all_features", "no_features")]
        expect(page.locator(".comparison td:nth-child(2)")).to_have_text(figures)
        expect(page.locator("#front .scatterlayer .trace")).to_have_count(3)
        expect(page.locator("#convergence .scatterlayer .trace")).to_have_count(4)
        expect(page.locator(".ranking")).to_have_count(len(result["settings"]["filters"]))
        shares = {name: f"{share:.0%}" for name, share in result["stability"]["frequency"].items() if share}
        assert shares.items() <= {
            tuple(row.split("\n")) for row in page.locator(".shares li").all_inner_texts()
        }


def test_names_stay_text(browser, run):
    url, result = run
    with visit(browser, url) as page:
        expect(page.locator("#selected li")).to_have_text(result["selected"])
        expect(page.locator("#name")).to_have_text(f"{MARKUP}.csv")
        assert set(NAMES) <= set(page.locator(".ranking .name").all_inner_texts())
        assert page.locator("img").count() == 0


def test_a_click_or_a_key_shows_a_points_features_and_tree(browser, run):
    url, result = run
    with visit(browser, url, permissions=["clipboard-read", "clipboard-write"]) as page:

        def shows(point):
            expect(page.locator("#point li")).to_have_text(point["features"])
            assert page.locator(".tree").text_content() == point["tree"]
            page.get_by_label("Copy this point's features").press("Enter")
            expect(page.get_by_label("Copy this point's features")).to_have_text("Copied")
            assert ast.literal_eval(page.evaluate("navigator.clipboard.readText()")) == point["features"]

        assert result["choice"] > 0
        shows(result["front"][result["choice"]])
        page.locator("#front .scatterlayer .point").first.click(force=True)
        shows(result["front"][0])
        page.get_by_label("Point of the front").press("End")
        shows(result["front"][-1])


def test_its_command_repeats_the_run(browser, run, tmp_path):
    url, result = run
    with visit(browser, url) as page:
        program, *arguments = shlex.split(page.locator("#repeat pre").text_content())
    assert program == "skerry"
    assert dispatch([*arguments, "--local", "--out", str(tmp_path)]) == 0
    assert answer(result_in(tmp_path)) == answer(result)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_it_fits_and_is_legible(width, scheme, browser, run):
    with visit(browser, run[0], width, color_scheme=scheme) as page:
        expect(page.locator("#diversity .trace").first).to_be_attached()
        assert fits(page)
        assert worst_contrast(page) >= 4.5


def test_seven_thousand_features_make_a_short_page(browser, tmp_path):
    ledger = solved(planted(rows=60, features=7000, shift=3), filters=("chi2",))
    with visit(browser, saved(tmp_path, report_html(ledger)), 360) as page:
        expect(page.locator("#frequency")).to_contain_text("No fold chose the other 6,")
        expect(page.locator("#caveats")).to_contain_text("screened")
        assert fits(page)
        assert page.locator(".shares li:visible").count() <= 20


def test_substitutes_are_listed(browser, tmp_path):
    table = planted(informative=1, shift=3)
    table.values[:, 1] = table.values[:, 0] + np.random.default_rng(0).normal(0, 0.01, table.rows)
    with visit(browser, saved(tmp_path, report_html(solved(table, max_features=1)))) as page:
        assert sorted(page.locator(".pairs .name").all_inner_texts()) == ["x0", "x1"]


def regression():
    values = np.random.default_rng(0).normal(size=(80, 6))
    return solved(
        numeric_table(values, 1e5 * values[:, 0] + 3e4 * values[:, 1] ** 2, classes=0), learner="linear"
    )


@pytest.mark.parametrize(
    ("ledger", "words"),
    [
        (lambda: solved(planted(informative=0)), "No signal"),
        (lambda: solved(planted(), outer=0, filters=()), "There were no outer folds"),
        (lambda: Ledger(define_problem(planted(), Settings())), "Interrupted before any subset"),
        (regression, "RMSE on unseen rows"),
    ],
    ids=["no signal", "no estimate", "nothing yet", "regression"],
)
def test_every_kind_of_ending_has_a_clean_page(ledger, words, browser, tmp_path):
    with visit(browser, saved(tmp_path, report_html(ledger()))) as page:
        expect(page.locator("#answer")).to_contain_text(words)
        assert not {"NaN", "undefined", "null", "false"} & set(page.locator("main").inner_text().split())


def test_the_facts_can_be_kept_for_later():
    ledger = solved(replace(planted(), target_name="outcome"))
    facts = pickle.loads(pickle.dumps(facts_of(ledger)))
    assert facts.result.selected == result_of(ledger).selected
    assert '"target":"outcome"' in render(facts)
