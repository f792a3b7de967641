"""A real browser, and pages for it: of a real platform, or of a prop directory that a test can pose."""

import asyncio
import threading
import time
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from urllib.parse import urljoin

from playwright.sync_api import expect, sync_playwright

from skerry.agents.platform.home import Place
from skerry.agents.platform.standing import standing_platform
from skerry.interfaces.monitor.server import serving
from skerry.interfaces.reports.report import write_report
from skerry.interfaces.ui.routes import serving_with_start
from skerry.prosody import launcher
from skerry.protocols.directory.sniffer import Sniffed
from skerry.protocols.wire.contents import Listing
from skerry.selection.errors import InputError
from support import program

MARKUP = "<img src=x onerror=alert(1)>"
DIRECTORY = "directory@skerry/directory"


@contextmanager
def chromium():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser
        browser.close()


@contextmanager
def visit(browser, url, width=1280, excused=None, **options):
    """Fails on a dialog, a request that leaves the page's own place, or what is not `excused` in the console."""
    context = browser.new_context(viewport={"width": width, "height": 900}, **options)
    page, trouble = context.new_page(), []
    home = url if url.startswith("file:") else urljoin(url, "/")
    page.on("console", lambda said: (excused and excused in said.text) or trouble.append(said.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on(
        "dialog", lambda d: d.accept() if d.type == "confirm" else (trouble.append(d.message), d.dismiss())
    )
    page.on("request", lambda request: request.url.startswith(home) or trouble.append(request.url))
    try:
        page.goto(url)
        yield page
        assert trouble == []
    finally:
        context.close()


def settled(page):
    """What the start page says of its table, once it has read it."""
    expect(page.locator("#state")).not_to_have_class("busy")
    return page.locator("#state").inner_text()


def choose(page, path):
    page.get_by_label("Choose a table").set_input_files(path)
    return settled(page)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def worst_contrast(page):
    """WCAG's ratio, over every piece of visible HTML text and the colour behind it."""
    return page.evaluate(
        """() => {
        const channels = (css) => css.match(/[\\d.]+/g).map(Number);
        const linear = (c) => (c <= 10 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
        const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
        const behind = (node) => {
            const own = channels(getComputedStyle(node).backgroundColor);
            return own[3] === 0 ? behind(node.parentElement) : own;
        };
        const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
        const texts = [...document.querySelectorAll("main *")].filter((node) => node.offsetParent && hasText(node));
        const ratios = texts.map((node) => light(channels(getComputedStyle(node).color)) / light(behind(node)));
        return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
        }"""
    )


def island_agent(number, **fields):
    return Listing(f"guest@skerry/island-host-{number}", "island", fields.pop("state", "working"), **fields)


class PropSniffer:
    def __init__(self):
        self.messages = []
        self.seen = self.kept = 0

    def since(self, serial):
        return self.messages[serial:]

    def add(self, sender, receiver, performative, kind, conversation):
        self.seen, self.kept = self.seen + 1, self.kept + 1
        about = (performative, "fipa-request", conversation, kind, 100)
        self.messages.append(Sniffed(self.kept, time.monotonic(), sender, receiver, *about))


class PropView:
    address = DIRECTORY
    join_line = "skerry island --join invite.json"

    def __init__(self, folder=None, standing=False):
        self.folder, self.standing, self.waiting = folder, standing, ""
        self.listings = [Listing(DIRECTORY, "directory", "idle")]
        self.run_listings, self.actions = [], []
        self.sniffer = PropSniffer()

    def agents(self):
        return self.listings

    def runs(self):
        return self.run_listings

    def target_of(self, run):
        return ""

    def label(self, address):
        return next((agent.label for agent in self.listings if agent.address == address), "")

    def restarts(self):
        return []

    def add_island(self):
        self.actions.append(("add",))

    def pause(self, address):
        self.actions.append(("pause", address))

    def resume(self, address):
        self.actions.append(("resume", address))

    def stop(self, address):
        raise InputError(f"There is no agent {address}.")

    def cancel(self, run):
        self.actions.append(("cancel", run))


@contextmanager
def served(view, port=0):
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield asyncio.run_coroutine_threadsafe(stack.enter_async_context(serving(view, port)), loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@contextmanager
def standing(home, agents=0):
    """A real platform in this process. Gives its monitor's address, and a way to call its view."""
    held = []

    @asynccontextmanager
    async def page(view):
        held.extend([view, asyncio.get_running_loop()])
        async with serving_with_start(view, home, 0, agents) as url:
            yield url

    def call(action):
        async def on_its_loop():
            result = action(held[0])
            return await result if asyncio.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(on_its_loop(), held[1]).result()

    with home.held():
        place = Place(host=launcher.LOOPBACK, port=launcher.free_port(launcher.LOOPBACK))
        with standing_platform(
            home, place, home.settle(place), server="builtin", page=page, report=write_report, say=print
        ) as up:
            yield up.url, call
