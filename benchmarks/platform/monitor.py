"""How soon the monitor page shows a change, and whether memory stays flat while it is open.

python -m benchmarks.platform.monitor [ring | memory | standing] [--quick]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.launching import monitor_address, skerry, timed_run, write_table
from benchmarks.platform.browsing import HEIGHT, WIDTH


def blank_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.wait_for_timeout(3000)
    return page


def ring(browser: Browser, folder: Path, quick: bool) -> None:
    """Both times include the directory's own in finding out."""
    page, joins, exits = blank_page(browser), [], []
    members = page.locator("#ring .member")
    with skerry(
        folder, "run", "table.csv", "--learner", "nb", "--evaluations", 10**7, "--agents", 1
    ) as process:
        page.goto(monitor_address(folder, process))
        members.first.wait_for()
        for _ in range(2 if quick else 10):
            page.wait_for_timeout(1130)
            before = set(psutil.Process(process.pid).children(recursive=True))
            page.get_by_role("button", name="Add an island agent").click()
            joins.append(seconds_until(lambda: members.count() == 2))
            (added,) = set(psutil.Process(process.pid).children(recursive=True)) - before
            page.wait_for_timeout(1000 + 50 * len(exits))  # So that exits fall all through a tick.
            added.kill()
            exits.append(seconds_until(lambda: members.count() == 1))
    page.close()
    for what, seconds in (("the button to a larger ring", joins), ("SIGKILL to a smaller ring", exits)):
        print(f"From {what}: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s.")


def seconds_until(condition: Callable[[], bool]) -> float:
    began = time.perf_counter()
    while not condition():
        if time.perf_counter() - began > 60:
            raise SystemExit("The ring did not change.")
        time.sleep(0.02)
    return time.perf_counter() - began


def memory(browser: Browser, folder: Path, quick: bool) -> None:
    run, minute = ("run", "table.csv", "--learner", "nb"), 8 if quick else 60
    print("Long searches with short epochs, so that messages never stop:")
    with skerry(folder, *run, "--search", "steady-state", "--evaluations", 10**8) as process:
        watch_memory(browser, folder, [process], 6, lambda: time.sleep(minute))
    print("A thousand short searches, so that the charts never stop:")
    with skerry(folder, *run, "--evaluations", 100_000, "--outer", 1000) as process:
        watch_memory(browser, folder, [process], 6, lambda: time.sleep(minute))


def standing(browser: Browser, folder: Path, quick: bool) -> None:
    def submit_for_a_while() -> None:
        until = time.perf_counter() + (8 if quick else 180)
        while time.perf_counter() < until:
            timed_run(guests, folder / "table.csv", "--learner", "nb", "--join", invite)

    print(
        "A standing platform that is given one run after another. It holds a run's findings for ten minutes:"
    )
    home, invite, guests = folder / "home", folder / "invite.json", Path(tempfile.mkdtemp(dir=folder))
    with skerry(folder, "serve", "--home", home) as server:
        monitor_address(folder, server)
        with skerry(guests, "invite", "--home", home, "--out", invite) as inviting:
            inviting.wait()
        with skerry(home, "island", "--join", invite, "--count", 2) as islands:
            watch_memory(browser, folder, [server, islands], 7, submit_for_a_while)


def watch_memory(
    browser: Browser,
    folder: Path,
    started: list[subprocess.Popen[bytes]],
    steps: int,
    step: Callable[[], None],
) -> None:
    """The first process is the directory. The others, and all their children, count as agents."""
    page, began = blank_page(browser), time.perf_counter()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    page.goto(monitor_address(folder, started[0]))
    directory, *others = roots = [psutil.Process(process.pid) for process in started]
    print("  at s  directory MB  agents MB  page heap MB  page nodes")
    for _ in range(steps):
        step()
        if any(process.poll() is not None for process in started):
            raise SystemExit("Skerry ended before the measurement did.")
        tools.send("HeapProfiler.collectGarbage")
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        family = [*others, *(child for root in roots for child in root.children(recursive=True))]
        agents = sum(map(allocated, family))
        sizes = (size / 1e6 for size in (allocated(directory), agents, metrics["JSHeapUsedSize"]))
        figures = (time.perf_counter() - began, *sizes, metrics["Nodes"])
        told = page.inner_text("#stage")[:60], page.inner_text("#sampling")
        print("{:6.0f}{:14.1f}{:11.1f}{:14.1f}{:12.0f}".format(*figures), *told, sep="  ", flush=True)
    page.close()


def allocated(process: psutil.Process) -> int:
    """Its share of anonymous memory. Libraries' pages are left out: they count as private, or not, as unrelated
    processes come and go."""
    lines = Path(f"/proc/{process.pid}/smaps_rollup").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("Pss_Anon:"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {"ring": ring, "memory": memory, "standing": standing}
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
