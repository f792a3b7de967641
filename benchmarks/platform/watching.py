"""How much an open monitor page slows a run. It wants two quiet cores, and takes five minutes a run.

    python -m benchmarks.platform.watching [--runs N]

Two whole runs can differ by more than the page costs, as a machine's speed drifts. So this shows and hides the page's
tab every few seconds of a run, and compares how fast searches end. A hidden tab disconnects.
All of the page is in view, in a Chromium that has no GPU and shares the agents' cores. `opening.py` adds the loading.
"""

import argparse
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import print_table
from benchmarks.launching import cpu_used, monitor_address, skerry, timed_run, write_table
from benchmarks.pairs import in_turn, ratio
from benchmarks.platform.browsing import PlainBrowser
from skerry.agents.run_folder import JOURNAL
from skerry.protocols.journal import Found, decode
from skerry.selection.records import Outcome

# Short searches, so that many end in each spell.
RUN = ("table.csv", "--learner", "nb", "--evaluations", 60_000)
SPELL_SECONDS = 6  # The longest that the charts rest, so each spell pays for drawing them.
PAIRS = 20


class Timeline:
    """When a run's searches ended, told from the growth of its journal."""

    def __init__(self, journal):
        self._journal, self._times, self._sizes = journal, [], []

    def wait(self, seconds):
        until = time.perf_counter() + seconds
        while (now := time.perf_counter()) < until:
            self._times.append(now)
            self._sizes.append(self._journal.stat().st_size)
            time.sleep(0.05)

    def searches_ended(self, times):
        """By each of the times, with a share of the next."""
        lines = self._journal.read_bytes()[: self._sizes[-1]].splitlines(keepends=True)
        sizes = [
            size
            for event, size in zip(decode(lines), np.cumsum([len(line) for line in lines]), strict=False)
            if isinstance(event, Found) and isinstance(event.finding, Outcome)
        ]
        ends = np.take(self._times, np.searchsorted(self._sizes, sizes))
        return np.interp(times, ends, np.arange(len(ends)), left=np.nan, right=np.nan)


def spells(browser, folder, out):
    """For each spell: searches a second, and the cores that the browser and the directory kept busy."""
    with skerry(folder, "run", *RUN, "--outer", 1000, "--out", out) as process:
        url, directory = monitor_address(folder, process), psutil.Process(process.pid)
        # Not about:blank, where a caret blinks in the address bar.
        tabs = {"hidden": browser.open_tab("data:text/plain,other"), "shown": browser.open_tab(url)}
        timeline = Timeline(folder / out / JOURNAL)

        def clocks():
            return time.perf_counter(), browser.cpu_seconds(), cpu_used(directory)

        def spell(way):
            before = clocks()
            browser.show_tab(tabs[way])
            timeline.wait(SPELL_SECONDS)
            return before, clocks()

        timeline.wait(20)
        measured = in_turn(tabs, PAIRS, spell)
        browser.show_tab(tabs["shown"])
        timeline.wait(10)
        browser.check_drawn(url, "running")
        for tab in tabs.values():
            browser.close_tab(tab)
    for way, readings in measured.items():
        times, *cpu = np.transpose(readings, (2, 1, 0))
        spent = [after - before for before, after in (timeline.searches_ended(times), *cpu)]
        measured[way] = np.array(spent) / (times[1] - times[0])
    return measured


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=5)
    count = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as name, closing(PlainBrowser(Path(name) / "profile")) as browser:
        write_table(Path(name), 2000, 200)
        timed_run(Path(name), *RUN, "--outer", 2)  # Compiles.
        runs = [spells(browser, Path(name), f"run-{number}") for number in range(count)]
    rates = {way: np.hstack([run[way] for run in runs]) for way in runs[0]}
    print_table(
        ["Page", "Searches a second", "Browser's cores", "Directory's cores"],
        ([way, *(f"{mean:.3f}" for mean in rows.mean(axis=1))] for way, rows in rates.items()),
    )
    print(
        f"With the page shown, a run takes {ratio(rates['hidden'][0], rates['shown'][0], 3)} times as long."
    )


if __name__ == "__main__":
    main()
