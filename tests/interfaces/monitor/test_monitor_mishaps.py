"""What the monitor shows when agents die, runs fail, the platform restarts or the connection goes."""

import re
from contextlib import ExitStack, suppress

import psutil
import pytest
from playwright.sync_api import expect

from pages import PropView, island_agent, served, standing, visit
from skerry.agents.launch.own_agents import MOST_RESTARTS
from skerry.agents.platform.home import Home
from skerry.agents.run_folder import RunFolder
from skerry.interfaces.local.threads import run_locally
from skerry.protocols.journal import Origin
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.acl import Acl
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from support import planted
from terminal import ENDLESS, eventually, running, write_csv

ENDLESS_TABLE = planted(features=60)  # Of a dozen features, a search would try every subset and end.


def problem(**settings):
    return define_problem(
        ENDLESS_TABLE, Settings(**{"learner": "nb", "evaluations": 10**9, "outer": 2} | settings)
    )


def queue(home, call, *names):
    for name in names:
        RunFolder.create(problem(), Origin(name), home.runs / name).close()
        call(lambda view, name=name: view.take_up(home.runs / name))


def fork_server(pid=None):
    return next(p for p in psutil.Process(pid).children() if "agent_process" in " ".join(p.cmdline()))


def test_a_runs_own_agents_keep_one_name_and_are_started_again_a_few_times_at_most(browser, tmp_path):
    options = [*ENDLESS, "--seed-filter", "none", "--agents", "2", "--server", "builtin"]
    with (
        running(tmp_path, "run", write_csv(tmp_path / "a.csv", ENDLESS_TABLE), *options) as skerry,
        visit(browser, skerry.said(r"Monitor: (\S+)")) as page,
    ):
        ring, pid = page.locator("#ring .member .label"), skerry.process.pid
        expect(ring).to_have_text(["agent 1", "agent 2"])
        for agent in fork_server(pid).children():
            agent.kill()
        expect(page.locator("#notice")).to_contain_text(re.compile("Agent 1.* agent 2.* were started again"))
        expect(ring).to_have_text(["agent 1", "agent 2"])

        page.get_by_label("Stop agent 2").click()
        expect(ring).to_have_text(["agent 1"])
        skerry.said(r"(agent 2 was stopped\.)")
        page.locator("#sequence").scroll_into_view_if_needed()
        expect(page.locator("#by-agent option")).to_contain_text(["any", "directory", "agent 1", "agent 2"])
        assert "island-" not in page.inner_text("#agents") + skerry.log.read_text()

        fork_server(pid).kill()
        eventually(lambda: skerry.log.read_text().count("agent 1 is started again") == 2)

        def kill_whoever_comes():
            with suppress(psutil.NoSuchProcess, StopIteration):
                for agent in fork_server(pid).children():
                    agent.kill()
            return skerry.process.poll()

        assert eventually(kill_whoever_comes) == 1
        assert skerry.log.read_text().count("agent 1 is started again") == MOST_RESTARTS
        expect(page.locator("#status")).to_have_text("failed")
        expect(page.locator("#cause")).to_contain_text(re.compile("No island agent is left.*SIGKILL"))
        assert skerry.log.read_text().count("agent 2 is started again") == 1


def test_a_platform_outlives_its_agents_and_keeps_its_queue_and_pauses_over_a_restart(browser, tmp_path):
    home, names = Home(tmp_path / "home"), ["d", "b", "c", "a"]
    with standing(home, agents=2) as (url, call), visit(browser, url) as page:
        pills = page.locator("#agents .island .pill")
        expect(pills).to_have_text(["idle", "idle"])
        page.get_by_label("Pause agent 2").click()
        expect(pills).to_have_text(["idle", "paused"])
        queue(home, call, *names)
        expect(page.locator("#status")).to_have_text("running")
        page.evaluate(
            """() => {
            window.statuses = [];
            const pill = byId("status");
            new MutationObserver(() => statuses.push(pill.textContent)).observe(pill, { childList: true });
            }"""
        )
        first, second = fork_server().children()
        first.kill()
        expect(page.locator("#notice")).to_contain_text("Agent 1 died, and was started again.")
        fork_server().kill()
        expect(page.locator("#notice")).to_contain_text("Agent 1 and agent 2 died, and were started again.")
        expect(pills).to_have_text(["working", "paused"])
        assert not second.is_running() or second.status() == psutil.STATUS_ZOMBIE
        assert page.evaluate("statuses") == []
    with standing(home, agents=2) as (url, call), visit(browser, url) as page:
        expect(page.locator("#runs .name")).to_have_text(names)
        expect(page.locator("#runs .pill")).to_have_text(["running", "queued", "queued", "queued"])
        expect(page.locator("#agents .island strong")).to_have_text(["agent 1", "agent 2"])
        expect(page.locator("#agents .island .pill")).to_have_text([re.compile("loading|working"), "paused"])


def test_a_run_that_fails_before_another_is_told_and_leaves_no_error_on_agents(browser, tmp_path):
    home, address = Home(tmp_path / "home"), "local@skerry/island-host-1"

    def join_and_fail(view):
        core = view._core
        core.presence(address, True, now := core._ticked or 0.0)
        core.hear(Acl(address, "joining", c.Register("island", (), core.version), "fipa-request"), now)
        core.registry.members[address].error = cause
        core.fail(RuntimeError(cause))

    cause = "The learner divided by zero."
    with standing(home) as (url, call), visit(browser, url) as page:
        queue(home, call, "first", "second")
        expect(page.locator("#name")).to_have_text("first")
        call(join_and_fail)
        for _ in ("while watching", "after a reload"):
            expect(page.locator("#name")).to_have_text("second")
            expect(page.locator("#notice")).to_contain_text(f"The run on first failed. {cause}")
            expect(page.locator("#agents .island strong")).to_have_text(["agent 1"])
            expect(page.locator("#agents")).not_to_contain_text(cause)
            page.reload()
        call(lambda view: view.forget("first"))
        expect(page.locator("#runs .name")).to_have_text(["second"])
        expect(page.locator("#notice-lines")).not_to_contain_text("failed")


def test_the_picker_and_the_charts_agree_when_runs_with_other_folds_follow(browser, tmp_path):
    with ExitStack() as stack:
        ten, two, next_ten = (
            stack.enter_context(
                RunFolder.create(problem(outer=outer, evaluations=48), Origin(name), tmp_path / name)
            )
            for name, outer in (("ten", 10), ("two", 2), ("next", 10))
        )
        run_locally(ten.ledger)
        run_locally(two.ledger)
        next_ten.ledger.accounts[0] = ten.ledger.accounts[0]  # Outer fold 7 has not begun.
        view = PropView(ten, standing=True)
        page = stack.enter_context(visit(browser, stack.enter_context(served(view))))
        page.locator("#search").select_option("7")
        expect(page.locator("#search-title")).to_have_text("The search on outer fold 7")
        for view.folder in (two, next_ten):
            expect(page.locator("#name")).to_have_text(view.folder.path.name)
            expect(page.locator("#search option")).to_have_count(len(view.folder.ledger.accounts) + 1)
            expect(page.locator("#search")).to_have_value("")
            expect(page.locator("#search-title")).to_have_text("The search on all rows")
            expect(page.locator("#plots")).to_be_visible()


@pytest.mark.parametrize("button", ["Add an island agent", "Pause agent 2", "Stop agent 2", "Stop a.csv"])
def test_without_a_connection_a_button_is_disabled_and_only_that_is_told(button, cut_off):
    expect(cut_off.get_by_role("button", name=button)).to_be_disabled()
    expect(cut_off.locator("#notice-lines p")).to_have_text([re.compile("^Skerry does not answer")])


def test_the_buttons_and_notices_come_back_with_the_connection(cut_off):
    cut_off.unroute_all()
    expect(cut_off.locator("#notice-lines")).to_contain_text("Agent 1 was lost.")
    expect(cut_off.locator("#notice-lines")).not_to_contain_text("does not answer")
    expect(cut_off.get_by_role("button", disabled=False, name=re.compile("Add|agent 2|a.csv"))).to_have_count(
        4
    )


@pytest.fixture(scope="module")
def cut_off(browser):
    """A page that had notices, and whose requests for snapshots then began to fail."""
    view = PropView(standing=True)
    view.listings += [island_agent(1, label="agent 1", state="lost"), island_agent(2, label="agent 2")]
    view.run_listings = [c.RunListing("r1", "a.csv", "queued")]
    with served(view) as url, visit(browser, url, excused="net::ERR_") as page:
        page.get_by_label("Stop agent 2").click()
        expect(page.locator("#notice-lines p")).to_have_count(2)
        page.route(re.compile("/events"), lambda route: route.abort("connectionreset"))
        page.dispatch_event("#search", "input")
        expect(page.locator("#status")).to_have_text("no connection")
        yield page
