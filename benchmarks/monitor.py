"""What an open monitor page costs a run, how soon it shows a change, and whether memory stays flat.

    python benchmarks/monitor.py [time | ring | memory] [--quick]

Headless Chromium runs on the agents' own cores and draws without a GPU, which is the worst case.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from launching import skerry, write_table
from playwright.sync_api import Browser, Page, sync_playwright


def address(folder: Path, process: subprocess.Popen[bytes]) -> str:
    while not (found := re.search(r"Monitor: (\S+)", log := (folder / "log.txt").read_text())):
        if process.poll() is not None:
            raise SystemExit(log)
        time.sleep(0.02)
    return found[1]


def browser_seconds() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2]) if "chrom" in process.name() else 0
    return total


def blank_page(browser: Browser) -> Page:
    """Tall enough to show the whole monitor, as what is out of sight is not drawn."""
    page = browser.new_page(viewport={"width": 1280, "height": 1900})
    page.wait_for_timeout(3000)
    return page


def timed_run(browser: Browser, folder: Path, outer: int, watched: bool) -> tuple[float, ...]:
    """Wall seconds from the printing of the address to the end, then CPU seconds within them: the browser's
    until its first charts, the browser's after that, and the directory's."""
    page = blank_page(browser)
    options = ["--learner", "nb", "--evaluations", 100_000, "--outer", outer]
    with skerry(folder, "run", "table.csv", *options) as process:
        url, directory = address(folder, process), psutil.Process(process.pid)
        began, blank, first = time.perf_counter(), browser_seconds(), sum(directory.cpu_times()[:2])
        if watched:
            page.goto(url)
            page.wait_for_selector("#diversity .trace", state="attached", timeout=120_000)
        loaded, last = browser_seconds(), first
        while process.poll() is None:
            last = sum(directory.cpu_times()[:2])
            page.wait_for_timeout(250)
        costs = time.perf_counter() - began, loaded - blank, browser_seconds() - loaded, last - first
    if process.returncode:
        raise SystemExit((folder / "log.txt").read_text())
    page.close()
    return costs


def slowdown(browser: Browser, folder: Path, quick: bool) -> None:
    timed_run(browser, folder, 0, watched=False)  # Compiles.
    order = [False, True] if quick else [False, True, True, False]
    runs = [(watched, timed_run(browser, folder, 10 if quick else 50, watched)) for watched in order]
    print("page      wall s  CPU s: loading  watching  directory")
    for watched, costs in runs:
        print("{:8}{:8.1f}{:16.2f}{:10.2f}{:11.2f}".format("open" if watched else "closed", *costs))
    closed, opened = (np.mean([c for w, c in runs if w == watched], axis=0) for watched in (False, True))
    cores = len(psutil.Process().cpu_affinity())
    share = (opened - closed)[2:].sum() / (opened[0] * cores)
    print(f"With the page open, its loading included, a run takes {opened[0] / closed[0]:.3f} times as long.")
    print(f"Once loaded, the page and its server take {share:.1%} of {cores} cores.")


def ring(browser: Browser, folder: Path, quick: bool) -> None:
    """Both times include the directory's own in finding out."""
    page, joins, deaths = blank_page(browser), [], []
    members = page.locator("#ring .member")
    with skerry(
        folder, "run", "table.csv", "--learner", "nb", "--evaluations", 10**7, "--agents", 1
    ) as process:
        page.goto(address(folder, process))
        members.first.wait_for()
        for _ in range(2 if quick else 10):
            page.wait_for_timeout(1130)
            before = set(psutil.Process(process.pid).children(recursive=True))
            page.get_by_role("button", name="Add an island agent").click()
            joins.append(seconds_until(lambda: members.count() == 2))
            (added,) = set(psutil.Process(process.pid).children(recursive=True)) - before
            page.wait_for_timeout(1000 + 50 * len(deaths))  # So that deaths fall all through a tick.
            added.kill()
            deaths.append(seconds_until(lambda: members.count() == 1))
    page.close()
    for what, seconds in (("the button to a larger ring", joins), ("SIGKILL to a smaller ring", deaths)):
        print(f"From {what}: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s.")


def seconds_until(condition: Callable[[], bool]) -> float:
    began = time.perf_counter()
    while not condition():
        if time.perf_counter() - began > 60:
            raise SystemExit("The ring did not change.")
        time.sleep(0.02)
    return time.perf_counter() - began


def memory(browser: Browser, folder: Path, quick: bool) -> None:
    print("Long searches with short epochs, so that messages never stop:")
    watch_memory(browser, folder, quick, "--search", "steady-state", "--evaluations", 10**8)
    print(
        "A thousand short searches, so that the charts never stop. The directory keeps what each one found:"
    )
    watch_memory(browser, folder, quick, "--evaluations", 60_000, "--outer", 1000)


def watch_memory(browser: Browser, folder: Path, quick: bool, *options: object) -> None:
    page, seconds = blank_page(browser), 8 if quick else 60
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    print("  at s  directory MB  agents MB  page heap MB  page nodes")
    with skerry(folder, "run", "table.csv", "--learner", "nb", *options) as process:
        page.goto(address(folder, process))
        directory = psutil.Process(process.pid)
        for step in range(1, 7):
            page.wait_for_timeout(seconds * 1000)
            if process.poll() is not None:
                raise SystemExit("The run ended before the measurement did.")
            tools.send("HeapProfiler.collectGarbage")
            metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
            agents = sum(child.memory_full_info().uss for child in directory.children(recursive=True))
            sizes = (size / 1e6 for size in (directory.memory_info().rss, agents, metrics["JSHeapUsedSize"]))
            figures = "{:6}{:14.1f}{:11.1f}{:14.1f}{:12.0f}".format(step * seconds, *sizes, metrics["Nodes"])
            print(figures, page.inner_text("#stage"), page.inner_text("#sampling"), sep="  ", flush=True)
    page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"time": slowdown, "ring": ring, "memory": memory}
    parser.add_argument("part", nargs="?", choices=parts)
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        write_table(Path(name), 2000, 200)
        for part in [args.part] if args.part else parts:
            parts[part](browser, Path(name), args.quick)


if __name__ == "__main__":
    main()
