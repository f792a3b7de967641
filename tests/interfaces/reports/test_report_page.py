import ast
import pickle
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as amended
from playwright.sync_api import expect

from pages import MARKUP, fits, visit, worst_contrast
from skerry.agents.run_folder import RunFolder, opening
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports.report import facts_of, render, report_html, write_report
from skerry.protocols.journal import Ended, Origin, encode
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


def test_it_opens_from_disk_and_answers_its_questions_in_order(browser, run):
    url, result = run
    with visit(browser, url, offline=True) as page:
        questions = page.locator(".question, h2:visible").all_inner_texts()
        assert [text.split()[:2] for text in questions] == [
            ["1.", "Which"],
            ["2.", "What"],
            ["3.", "How"],
            ["4.", "How"],
            ["5.", "What"],
        ]
        figures = [f"{result['estimate'][key]:.1%}" for key in ("selected", "all_features", "no_features")]
        expect(page.locator(".comparison td:nth-child(2)")).to_have_text(figures)
        expect(page.locator("#front .trace")).to_have_count(2)
        expect(page.locator("#convergence .trace")).to_have_count(3)
        expect(page.locator("#island-legend span")).to_have_text([f"island {n}: c45" for n in (1, 2, 3)])
        expect(page.locator(".ranking th:first-child")).to_contain_text(["info-gain", "relieff"])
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
        page.locator("#front .point").first.click(force=True)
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


def test_it_gives_a_features_worth_its_tested_substitute_and_what_is_related(browser, tmp_path):
    table = planted(informative=1, shift=3)
    table.values[:, 1] = table.values[:, 0] + np.random.default_rng(0).normal(0, 0.01, table.rows)
    ledger = solved(table, max_features=1)
    (entry,) = result_of(ledger).worth
    with visit(browser, saved(tmp_path, report_html(ledger))) as page:
        assert sorted(page.locator(".worth .name").all_inner_texts()) == ["x0", "x1"]
        expect(page.locator(".worth b")).to_have_text(f"{100 * entry.rise:+.1f}")
        expect(page.locator(".q-values .name")).to_have_text(list(result_of(ledger).related))
        expect(page.locator("#related")).to_contain_text("It is not the chance that one feature is false")


def test_with_costs_the_front_is_by_cost(browser, tmp_path):
    ledger = solved(planted(), costs={"x0": 40.0, "x1": 2.5})
    result = result_of(ledger)
    with visit(browser, saved(tmp_path, report_html(ledger))) as page:
        expect(page.locator("#plain")).to_contain_text(f"at a cost of {result.front[result.choice].cost:g}.")
        expect(page.locator("#front")).to_have_attribute("aria-label", "The front: error by cost")
        places = [dot.bounding_box()["x"] for dot in page.locator("#front .point").all()]
        assert np.corrcoef(places, np.log([point.cost for point in result.front]))[0, 1] > 0.999
        expect(page.locator("#front")).to_contain_text("cost (log scale)")


def test_it_is_under_a_megabyte_however_long_the_front(browser, tmp_path):
    ledger, names = solved(planted(), outer=0), [f"measurement {n} of the sample" for n in range(7000)]
    result = result_of(ledger)
    front = [amended(result.front[0], features=names[:n], search_loss=1 / n) for n in range(100, 7001, 100)]
    started = amended(opening(ledger.problem, Origin()), names=names)
    ended = Ended(at=1.0, result=amended(result, front=front, choice=0))
    (tmp_path / "journal.jsonl").write_bytes(encode(started) + encode(ended))
    assert write_report(tmp_path).stat().st_size < 1_000_000
    with visit(browser, (tmp_path / "report.html").as_uri(), offline=True) as page:
        expect(page.locator("#point li")).to_have_text(names[:100])


def test_it_leads_in_plain_words_and_explains_its_terms(browser, run):
    url, result = run
    with visit(browser, url) as page:
        lead = page.locator("h1 + p").inner_text()
        assert f"recommends {len(result['selected'])} of the 12" in lead
        assert f"wrong {result['estimate']['selected']:.1%} of the time" in lead
        assert not re.search("fold|loss|subset|learner|interval", lead)
        explained = {term.lower() for term in page.locator("dfn:visible").all_inner_texts()}
        assert explained >= {"epoch", "island", "search score", "stability index", "outer folds", "filter"}


def test_on_pure_noise_nothing_suggests_a_finding(browser, tmp_path):
    with visit(browser, saved(tmp_path, report_html(solved(planted(informative=0))))) as page:
        expect(page.locator("#headline")).to_contain_text("No signal")
        assert not re.search(r"Stability \d|\bx\d|Selected", page.locator("main").inner_text())
        expect(page.locator("svg:visible")).to_have_count(0)
        page.locator("#trade summary").click()
        expect(page.locator("#front .point").first).to_be_visible()
        expect(page.locator(".pill, .kept")).to_have_count(0)


def test_a_forced_feature_is_marked_and_counts_for_no_agreement(browser, tmp_path):
    ledger = solved(planted(informative=1, shift=5), keep=("x9", "x0"), max_features=3)
    with visit(browser, saved(tmp_path, report_html(ledger))) as page:
        expect(page.locator("#selected li:has(.tag) bdi")).to_have_text(["x0", "x9"])
        row = page.locator(".shares li", has_text="x9")
        expect(row).to_contain_text("forced")
        expect(row).not_to_contain_text("%")
        expect(page.locator("#stability")).to_contain_text(re.compile("forced", re.IGNORECASE))


@pytest.mark.parametrize(("note", "word"), [("Cancelled.", "Interrupted"), ("Failed: No disk.", "Failed")])
def test_an_unfinished_run_is_only_the_best_so_far_and_says_how_to_go_on(note, word, browser, tmp_path):
    problem = define_problem(planted(), Settings(learner="nb", evaluations=300, outer=3))
    with RunFolder.create(problem, Origin(), tmp_path / "my run") as folder:
        whole = solve(problem).accounts[0]
        for finding in (*whole.rankings.values(), whole.checkpoint):
            folder.record(finding)
        folder.note(note)
        folder.finish()
    with visit(browser, write_report(folder.path).as_uri()) as page:
        expect(page.locator("#headline")).to_contain_text(f"{word}. Best so far")
        expect(page.locator("#point .pill")).to_have_text("best so far")
        assert "recommend" not in page.locator("main").inner_text()
        assert ("No disk" in page.locator("#answer").inner_text()) == (word == "Failed")
        assert shlex.split(page.locator("#resume pre").inner_text()) == ["skerry", "resume", str(folder.path)]


def test_a_tree_has_a_key_and_its_size_says_nodes_or_features(browser, run, tmp_path):
    ledger = solved(planted(), learner=None, search="moga", outer=0)
    for url in (run[0], saved(tmp_path, report_html(ledger))):
        with visit(browser, url) as page:
            expect(page.locator("#point h3")).to_contain_text(
                re.compile(r"\d features?, trees of [\d.]+ nodes")
            )
            expect(page.locator("#front svg").first).to_contain_text("tree size (nodes)")
            expect(page.get_by_label("Key to the tree")).to_contain_text("of another class")
            leaves = page.locator(".tree").inner_text().count(": c")
            expect(page.locator("#point h4")).to_contain_text(f" {2 * leaves - 1} nodes")


def test_printed_charts_are_whole(browser, run):
    """Paper is laid out with no chance to draw again."""
    with visit(browser, run[0]) as page:
        overhangs = page.evaluate(
            """() => {
            for (const { media } of document.styleSheets[0].cssRules) {
                if (media?.mediaText === "print") media.mediaText = "all";
            }
            document.body.style.width = "600px";
            return [...document.querySelectorAll(".chart .trace, .chart text")].map((part) => {
                const [inner, outer] = [part, part.closest(".chart")].map((node) => node.getBoundingClientRect());
                const right = inner.right - Math.min(outer.right, 600);
                return Math.max(right, inner.bottom - outer.bottom, outer.left - inner.left);
            });
            }"""
        )
        assert len(overhangs) > 30
        assert max(overhangs) <= 1


def test_a_long_command_is_shown_whole(browser, tmp_path):
    command = ("run", "table.csv", *(f"--ignore=column-{n}" for n in range(60)))
    html = report_html(solved(planted(), outer=0), Origin(command=command))
    with visit(browser, saved(tmp_path, html), 360) as page:
        box = page.locator("#repeat pre")
        expect(box).to_have_text(shlex.join(["skerry", *command]))
        assert box.evaluate(
            "box => box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth"
        )


def regression():
    values = np.random.default_rng(0).normal(size=(80, 6))
    return solved(
        numeric_table(values, 1e5 * values[:, 0] + 3e4 * values[:, 1] ** 2, classes=0), learner="linear"
    )


@pytest.mark.parametrize(
    ("ledger", "words"),
    [
        (lambda: solved(planted(), outer=0, filters=()), "There were no outer folds"),
        (lambda: Ledger(define_problem(planted(), Settings())), "Interrupted before any subset"),
        (regression, "RMSE on unseen rows"),
    ],
    ids=["no estimate", "nothing yet", "regression"],
)
def test_every_kind_of_ending_has_a_clean_page(ledger, words, browser, tmp_path):
    with visit(browser, saved(tmp_path, report_html(ledger()))) as page:
        expect(page.locator("#answer")).to_contain_text(words)
        assert not re.search(
            r"NaN|undefined|null|(?<!is )false(?! find)|\[object", page.locator("main").inner_text()
        )


def test_the_facts_can_be_kept_for_later():
    ledger = solved(replace(planted(), target_name="outcome"))
    facts = pickle.loads(pickle.dumps(facts_of(ledger)))
    assert facts.result.selected == result_of(ledger).selected
    assert '"target":"outcome"' in render(facts)
