import os
import pty
import re
import signal

import psutil
import pytest
from playwright.sync_api import expect

from pages import DIRECTORY, MARKUP, PropView, chromium, fits, island_agent, served, visit, worst_contrast
from skerry.agents.run_folder import RunFolder
from skerry.interfaces.local.threads import run_locally
from skerry.protocols.journal import Origin
from skerry.protocols.wire.contents import RunListing
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from support import planted
from terminal import QUICK, eventually, result_in, running

ADDRESS = r"Monitor: (\S+)"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    problem = define_problem(planted(), Settings(learner="nb", evaluations=400, outer=3))
    with RunFolder.create(problem, Origin(name=MARKUP), tmp_path_factory.mktemp("run")) as folder:
        run_locally(folder.ledger)
        yield folder


def family(process):
    return set(psutil.Process(process.pid).children(recursive=True))


def test_a_real_run_is_watched_grown_cut_and_reloaded(browser, tmp_path):
    options = ["--learner", "nb", "--evaluations", "4000", "--outer", "100", "--agents", "1", "--out", "run"]
    with running(tmp_path, "demo", *options) as skerry, visit(browser, skerry.said(ADDRESS)) as page:
        ring = page.locator("#ring .member")
        expect(ring).to_have_count(1)
        expect(page.locator("#convergence .scatterlayer .trace")).to_have_count(4)
        expect(page.locator("#front .point").first).to_be_attached()
        expect(page.locator("#agents .island")).to_contain_text("Evolve")

        before = family(skerry.process)
        page.get_by_role("button", name="Add an island agent").click()
        expect(page.locator("#ring .member.working")).to_have_count(2)
        (added,) = family(skerry.process) - before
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

        added.send_signal(signal.SIGKILL)
        expect(ring).to_have_count(1)
        page.get_by_label("Stop agent 1").click()
        expect(ring).to_have_count(0)
        expect(page.locator("#status")).to_have_text("waiting")

        everyone = family(skerry.process)
        assert skerry.interrupt() == 130
        expect(page.locator("#status")).to_have_text("stopped")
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
        expect(page.locator("#agents .error").nth(15)).to_have_text(MARKUP)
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


def test_a_cancelled_run_is_not_shown_as_running(browser, folder, tmp_path):
    with RunFolder.create(folder.problem, Origin(), tmp_path) as unfinished:
        view = PropView(unfinished, standing=True)
        with served(view) as url, visit(browser, url) as page:
            expect(page.locator("#status")).to_have_text("running")
            view.run_listings = [RunListing("r1", "table", "cancelled", folder=str(tmp_path))]
            expect(page.locator("#status")).to_have_text("cancelled")
            expect(page.locator("#timing")).to_have_text("0 subsets scored")


def test_a_standing_platform_shows_its_queue_and_past_runs(browser, folder):
    view = PropView(folder, standing=True)
    view.listings.append(island_agent(1))
    view.run_listings = [
        RunListing("r1", "old.csv", "complete", 1.0, "x"),
        RunListing("r2", "new.csv", "queued"),
    ]
    with served(view) as url, visit(browser, url) as page:
        expect(page.locator("#runs .name")).to_have_text(["new.csv", "old.csv"])
        expect(page.locator("#runs a")).to_have_attribute("href", re.compile("run=r1"))
        page.get_by_label("Cancel new.csv").click()
        page.get_by_label("Stop agent 1").click()
        expect(page.locator("#notice")).to_contain_text("There is no agent")
        assert view.actions == [("cancel", "r2")]
        page.locator("#search").select_option("2")
        page.locator("#charts").scroll_into_view_if_needed()
        expect(page.locator("#search-title")).to_have_text("The search on outer fold 2")
        expect(page.locator("#front .point")).to_have_count(len(folder.ledger.accounts[2].outcome.front))
