import os
import pty
import re
from contextlib import ExitStack, nullcontext

import psutil
import pytest
from playwright.sync_api import expect

import pages
from pages import DIRECTORY, MARKUP, PropView, fits, served, standing, visit, worst_contrast
from skerry.agents.platform.home import Home
from skerry.agents.run_folder import RunFolder
from skerry.interfaces.local.threads import run_locally
from skerry.interfaces.monitor.search_view import search_view
from skerry.protocols.journal import Origin
from skerry.protocols.wire.contents import RunListing
from skerry.selection.data.settings import Settings
from skerry.selection.errors import InputError
from skerry.selection.run.definition import define_problem
from support import planted
from terminal import QUICK, eventually, result_in, running, write_csv

ADDRESS = r"Monitor: (\S+)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    problem = define_problem(planted(), Settings(learner="nb", evaluations=400, outer=3))
    with RunFolder.create(problem, Origin(name=MARKUP), tmp_path_factory.mktemp("run")) as folder:
        run_locally(folder.ledger)
        yield folder


def island_agent(number, **fields):
    return pages.island_agent(number, label=f"agent {number}", **fields)


def hide(page, hidden):
    """As the browser does when another tab is chosen. A headless one has no tabs."""
    with page.expect_response(re.compile("events")) if hidden else nullcontext():
        page.evaluate(
            """(hidden) => {
            Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )


def family(process):
    return set(psutil.Process(process.pid).children(recursive=True))


def test_a_real_run_is_watched_grown_cut_and_reloaded(browser, tmp_path):
    options = ["--learner", "nb", "--evaluations", "4000", "--outer", "100", "--agents", "1", "--out", "run"]
    options += ["--pace", "0.4"]
    with running(tmp_path, "demo", *options) as skerry, visit(browser, skerry.said(ADDRESS)) as page:
        ring = page.locator("#ring .member")
        expect(ring).to_have_count(1)
        expect(page.locator("#convergence .trace")).to_have_count(3)
        expect(page.locator("#front .point").first).to_be_attached()
        expect(page.locator("#agents .island")).to_contain_text("Evolve")

        page.get_by_role("button", name="Add an island agent").click()
        expect(page.locator("#agents .island strong")).to_have_text(["agent 1", "agent 2"])
        expect(page.locator("#ring .member.working")).to_have_count(2)
        page.wait_for_selector("#ring .migrant", state="attached", timeout=60_000)

        page.get_by_label("Pause agent 1").press("Enter")
        expect(page.get_by_label("Resume agent 1")).to_be_focused()
        expect(page.locator("#ring .member.paused")).to_have_count(1)
        page.keyboard.press("Enter")
        expect(page.locator("#ring .member.paused")).to_have_count(0)

        page.reload()
        expect(ring).to_have_count(2)
        expect(page.locator("#front .point").first).to_be_attached()
        page.get_by_label("Performative").scroll_into_view_if_needed()
        expect(page.locator("#sequence .message").first).to_be_attached()

        for members in (3, 4):
            page.get_by_role("button", name="Add an island agent").click()
            expect(ring).to_have_count(members)
        page.get_by_label("Stop agent 2").click()
        expect(ring.locator(".label")).to_have_text(["agent 1", "agent 3", "agent 4"])

        # The second click of a slow double click, which comes after the agent has gone.
        stop = page.get_by_label("Stop agent 3")
        stop.click()
        spot = stop.bounding_box()
        expect(page.locator("#agents .island .pill").nth(2)).to_have_text("stopped")
        assert stop.bounding_box() == spot
        page.mouse.click(spot["x"] + 5, spot["y"] + 5)
        page.get_by_label("Stop agent 1").dblclick()
        expect(page.locator("#agents .island .pill").first).to_have_text("stopped")
        expect(ring.locator(".label")).to_have_text(["agent 4"])
        page.get_by_label("Stop agent 4").press("Enter")
        expect(ring).to_have_count(0)
        expect(page.get_by_label("Stop agent 4")).to_be_focused()
        expect(page.locator("#status")).to_have_text("waiting")

        everyone = family(skerry.process)
        assert skerry.interrupt() == 130
        expect(page.locator("#status")).to_have_text("stopped")
        expect(page.get_by_role("link", name="Open the best so far")).to_be_visible()
    assert result_in(tmp_path / "run")["selected"]
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in everyone), 20)


def test_in_a_terminal_the_demo_opens_its_page_and_stays_up_with_the_report(browser, tmp_path):
    opener = tmp_path / "opener"
    opener.write_text('#!/bin/sh\necho "$1" > opened.tmp && mv opened.tmp opened\n')
    opener.chmod(0o700)
    keyboard, terminal = pty.openpty()
    environment = os.environ | {"BROWSER": str(opener), "TERM": "dumb"}
    arguments = ["demo", *QUICK, "--pace", "0", "--agents", "1", "--out", "run"]
    with running(tmp_path, *arguments, stdin=terminal, stderr=terminal, env=environment) as skerry:
        eventually((tmp_path / "opened").exists)
        link = (tmp_path / "opened").read_text().strip()
        assert "token" not in link
        skerry.said(r"(Report) +run/report.html")
        page = browser.new_page()
        page.goto(link)
        expect(page.locator("#progress")).to_have_text(re.compile(r"Keep \d+ of 30 features"))
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        expect(report.value.locator("#selected li")).to_have_text(result_in(tmp_path / "run")["selected"])
        page.context.close()
        assert skerry.interrupt() == 0
    os.close(keyboard)
    os.close(terminal)
    assert {path.name for path in (tmp_path / "run").iterdir()} == {
        "journal.jsonl",
        "result.json",
        "report.html",
    }


def test_a_run_that_ends_while_its_tab_is_hidden_is_shown_finished_and_its_report_opens(browser, tmp_path):
    arguments = ["run", write_csv(tmp_path / "table.csv"), *QUICK, "--agents", "0", "--out", "run"]
    with running(tmp_path, *arguments) as skerry, visit(browser, skerry.said(ADDRESS)) as page:
        page.get_by_role("button", name="Add an island agent").click()
        hide(page, True)
        assert skerry.process.wait(120) == 0
        hide(page, False)
        expect(page.locator("#status")).to_have_text("finished")
        expect(page.locator("#report-file pre")).to_have_text(str(tmp_path / "run" / "report.html"))
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").press("Enter")
        expect(report.value.locator("#selected li")).to_have_text(result_in(tmp_path / "run")["selected"])


def test_a_tab_that_comes_back_shows_what_happened_meanwhile(browser):
    view = PropView()
    with served(view) as url, visit(browser, url) as page:
        expect(page.locator("#status")).to_have_text("idle")
        hide(page, True)
        view.listings += [island_agent(1, state="lost", error="It is gone."), island_agent(2)]
        hide(page, False)
        expect(page.locator("#ring .member .label")).to_have_text(["agent 2"])
        expect(page.locator("#notice-lines")).to_have_text("Agent 1 was lost. It is gone.")
        expect(page.locator("#status")).to_have_text("idle")


def test_a_failed_run_is_shown_with_its_cause_before_and_after_a_restart(browser, folder, tmp_path):
    home, cause = Home(tmp_path / "home"), "The learner divided by zero."

    def says_it_failed(page):
        expect(page.locator("#status")).to_have_text("failed")
        expect(page.locator("#cause")).to_have_text(cause)
        expect(page.locator("#runs .pill")).to_have_text("failed")
        expect(page.locator("#runs .error")).to_have_text(cause)
        assert "report" not in page.inner_text("main").lower()

    with ExitStack() as platform:
        url, call = platform.enter_context(standing(home))
        RunFolder.create(folder.problem, Origin(), path := home.runs / "one").close()
        call(lambda view: view.take_up(path))
        for refused in (lambda view: view.take_up(path), lambda view: view.forget("one")):
            with pytest.raises(InputError, match="Run one"):
                call(refused)
        with visit(browser, url) as page:
            call(lambda view: view._core.fail(RuntimeError(cause)))
            says_it_failed(page)
            platform.close()
            expect(page.locator("#notice")).to_contain_text("Skerry has exited")
            says_it_failed(page)
    with standing(home) as (url, call), visit(browser, url) as page:
        says_it_failed(page)
        call(lambda view: view.take_up(path))
        expect(page.locator("#cause")).to_be_hidden()
        page.get_by_label("Stop table").click()
        expect(page.get_by_role("link", name="Best so far")).to_be_visible()
    with standing(home) as (url, call), visit(browser, url) as page:
        expect(page.locator("#runs .pill")).to_have_text("stopped")
        call(lambda view: view.forget("one"))
        expect(page.locator("#name")).to_have_text("No run yet")


def test_adding_an_agent_is_acknowledged_before_the_directory_answers(browser):
    view, held = PropView(), []
    with served(view) as url, visit(browser, url) as page:
        page.route(re.compile("/act"), lambda route: held.append(route))
        page.get_by_role("button", name="Add an island agent").dblclick()
        expect(page.locator("#notice-lines")).to_have_text("Starting an island agent.")
        view.listings.append(island_agent(1, state="starting"))
        expect(page.locator("#agents .island .pill")).to_have_text("starting")
        (request,) = held
        request.continue_()
        expect(page.locator("#notice-lines")).to_have_text("Agent 1 is starting.")
        view.listings[-1] = island_agent(1)
        expect(page.locator("#notice")).to_be_hidden()


def test_on_a_phone_a_notice_is_in_view_wherever_the_page_is_scrolled_and_moves_nothing(browser, folder):
    view = PropView(folder)
    view.listings += [island_agent(n) for n in range(1, 9)]
    with served(view) as url, visit(browser, url, 360) as page:
        stop = page.get_by_label("Stop agent 8")
        stop.focus()
        expect(page.locator("#name")).not_to_be_in_viewport()
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("There is no agent")
        expect(page.locator("#notice")).to_be_in_viewport(ratio=1)
        height = page.evaluate("document.body.scrollHeight")
        page.get_by_role("button", name="Dismiss").press("Enter")
        expect(page.locator("#notice")).to_be_hidden()
        assert page.evaluate("document.body.scrollHeight") == height
        terms = {term.lower() for term in page.locator("dfn").all_text_contents()}
        assert {"epoch", "performative", "search score", "outer fold", "island", "migrant"} <= terms


@pytest.mark.parametrize(("width", "scheme"), [(1280, "dark"), (360, "light")])
def test_sixteen_agents_fit_and_are_legible_and_names_stay_text(width, scheme, browser, folder):
    view = PropView(folder, standing=True)
    view.listings += [island_agent(n, islands=((0, n % 4),), rate=1000.0 * n) for n in range(15)]
    view.listings += [island_agent(MARKUP, state="paused", behaviours=(MARKUP,), error=MARKUP)]
    view.run_listings = [RunListing("r1", MARKUP, "failed", error=MARKUP)]
    for agent in view.listings[1:]:
        view.sniffer.add(DIRECTORY, agent.address, "request", MARKUP, MARKUP)
    with served(view) as url, visit(browser, url, width, color_scheme=scheme) as page:
        bodies = page.locator("#ring .body")
        expect(bodies).to_have_count(16)
        first, second = (bodies.nth(n).bounding_box() for n in (0, 1))
        assert first["x"] + first["width"] < second["x"]
        expect(page.locator("#name")).to_have_text(MARKUP)
        expect(page.locator("#agents .error", has_text=MARKUP)).to_have_count(1)
        expect(page.locator("#runs .name")).to_have_text(MARKUP)
        page.locator("#sequence").scroll_into_view_if_needed()
        expect(page.locator("#sequence .words").first).to_contain_text(MARKUP)
        assert page.locator("img").count() == 0
        assert fits(page)
        assert worst_contrast(page) >= 4.5


def test_the_sniffer_filters_and_says_when_it_samples(browser):
    view = PropView()
    view.listings += [island_agent(1), island_agent(2)]
    one, two = (agent.address for agent in view.listings[1:])
    view.sniffer.add(DIRECTORY, one, "request", "span", "talk-1")
    view.sniffer.add(one, DIRECTORY, "agree", "span", "talk-1")
    view.sniffer.add(DIRECTORY, two, "request", "rank", "talk-2")
    with served(view) as url, visit(browser, url) as page:
        page.locator("#sequence").scroll_into_view_if_needed()
        words = page.locator("#sequence .words")
        expect(words).to_have_text(["request span", "agree span", "request rank"])
        expect(page.locator("#sampling")).not_to_contain_text("sampled")
        page.locator("#by-agent").select_option(label="agent 2")
        expect(words).to_have_text(["request rank"])
        page.locator("#by-agent").select_option(label="any")
        page.get_by_label("Performative").select_option("request")
        expect(words).to_have_text(["request span", "request rank"])
        page.get_by_label("Performative").select_option(label="any")
        words.first.click()
        expect(page.get_by_label("Conversation")).to_have_value("talk-1")
        expect(words).to_have_text(["request span", "agree span"])
        page.get_by_label("Hold still").check()
        view.sniffer.add(one, DIRECTORY, "inform", "done", "talk-1")
        view.sniffer.seen = 900
        expect(page.locator("#sampling")).to_contain_text("900 messages so far; sampled")
        expect(words).to_have_count(2)
        page.get_by_label("Hold still").uncheck()
        expect(words).to_have_count(3)


def test_a_migrant_crosses_the_ring_step_by_step_and_is_then_gone(browser):
    view = PropView()
    view.listings += [island_agent(1), island_agent(2)]
    with served(view) as url, visit(browser, url) as page:
        expect(page.locator("#ring .member")).to_have_count(2)
        page.evaluate(
            """() => {
            window.places = [];
            const note = () => places.push(document.querySelector(".migrant")?.transform.baseVal[0].matrix.e);
            new MutationObserver(note).observe(document.querySelector("#ring"), { childList: true, subtree: true });
            }"""
        )
        view.sniffer.add(*(agent.address for agent in view.listings[1:]), "inform", "migrant", "deal-1")
        page.wait_for_function("() => places.length && places.at(-1) === undefined")
        left, middle, right, _ = page.evaluate("places")
        assert left < middle < right


def test_with_costs_the_front_is_drawn_by_cost(browser, tmp_path):
    table = planted()
    settings = Settings(learner="nb", evaluations=100, outer=0, costs={table.names[0]: 2.5})
    with RunFolder.create(define_problem(table, settings), Origin(), tmp_path) as priced:
        run_locally(priced.ledger)
        with served(PropView(priced)) as url, visit(browser, url) as page:
            expect(page.locator("#front")).to_contain_text("cost")
            expect(page.locator("#charts h3").first).to_contain_text("within each cost")


def test_a_cancelled_run_is_not_shown_as_running(browser, folder, tmp_path):
    with RunFolder.create(folder.problem, Origin(), tmp_path) as unfinished:
        view = PropView(unfinished, standing=True)
        with served(view) as url, visit(browser, url) as page:
            expect(page.locator("#status")).to_have_text("running")
            view.run_listings = [RunListing("r1", "table", "cancelled", folder=str(tmp_path))]
            expect(page.locator("#status")).to_have_text("stopped")
            expect(page.locator("#timing")).to_have_text("0 subsets scored")


def test_a_standing_platform_shows_its_queue_and_past_runs(browser, folder, tmp_path):
    (tmp_path / "report.html").touch()
    view = PropView(folder, standing=True)
    view.listings.append(island_agent(1))
    view.run_listings = [
        RunListing("r1", "old.csv", "complete", 1.0, str(tmp_path)),
        RunListing("r3", "gone.csv", "complete", 1.0, str(tmp_path / "gone")),
        RunListing("r2", "new.csv", "queued"),
    ]
    with served(view) as url, visit(browser, url) as page:
        expect(page.locator("#runs .name")).to_have_text(["new.csv", "gone.csv", "old.csv"])
        expect(page.locator("#runs a")).to_have_attribute("href", re.compile("run=r1"))
        page.get_by_label("Stop new.csv").click()
        page.get_by_label("Stop agent 1").click()
        expect(page.locator("#notice")).to_contain_text("There is no agent")
        assert view.actions == [("cancel", "r2")]
        page.locator("#search").select_option("2")
        page.locator("#charts").scroll_into_view_if_needed()
        expect(page.locator("#search-title")).to_have_text("The search on outer fold 2")
        expect(page.locator("#front .point")).to_have_count(len(search_view(folder.ledger, 2)["front"]))
