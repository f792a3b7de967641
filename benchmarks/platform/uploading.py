"""How long large uploads keep the start page, and the directory's event loop, from answering.

    python -m benchmarks.platform.uploading

Each table is chosen in Chromium, read, and started with no agent to run it. Meanwhile the page notes its longest
task, and another thread asks the server for its runs, again and again.
"""

import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from urllib.request import urlopen

from playwright.sync_api import expect, sync_playwright

from benchmarks.common import print_table
from benchmarks.launching import monitor_address, skerry, write_table

SHAPES = [(200, 10), (100_000, 50), (200, 7_000)]
NOTE_TASKS = """window.longest = 0;
new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => (longest = Math.max(longest, task.duration))))
  .observe({ type: "longtask" });"""


def slowest_answer(url, done):
    slowest = 0.0
    while not done.wait(0.02):
        began = time.perf_counter()
        urlopen(url).read()
        slowest = max(slowest, time.perf_counter() - began)
    return slowest


def uploaded(page, monitor, table):
    """Seconds until it is read, the page's longest task, and the server's slowest answer."""
    page.goto(monitor.replace("/?", "/start?"))
    page.evaluate(NOTE_TASKS)
    done = Event()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(slowest_answer, monitor.replace("/?", "/runs?"), done)
        try:
            began = time.perf_counter()
            page.set_input_files("#file", table)
            expect(page.locator("#state")).to_contain_text("Ready", timeout=300_000)
            read = time.perf_counter() - began
            page.click("#go")
            page.wait_for_selector("#going", timeout=300_000)
        finally:
            done.set()
    return read, page.evaluate("longest") / 1000, asking.result()


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, rows = Path(name), []
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with skerry(folder, "ui", "--home", "home", "--agents", 0, "--no-browser") as process:
            monitor = monitor_address(folder, process)
            for shape in SHAPES:
                write_table(folder, *shape)
                figures = uploaded(page, monitor, folder / "table.csv")
                size = (folder / "table.csv").stat().st_size / 1e6
                rows.append(["{:,} x {:,}".format(*shape), f"{size:.1f}", *(f"{s:.2f}" for s in figures)])
    print_table(["Table", "MB", "Read in, s", "Page's longest task, s", "Server's slowest answer, s"], rows)


if __name__ == "__main__":
    main()
