"""How soon Ctrl-C ends a run, from start-up to mid-search, with kernels compiled and not.

python -m benchmarks.platform.interrupt [--quick]
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.launching import ctrl_c, skerry, write_table

MOMENTS = (0.3, 2, 6) if "--quick" in sys.argv else (0.2, 0.5, 1, 1.5, 2, 3, 4, 6, 9, 14)


def main() -> None:
    print("Seconds from Ctrl-C to exit, by the run's age; ! marks a traceback or a status other than 130")
    print(f"{'':18}", *(f"{moment:>5} s" for moment in MOMENTS))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = write_table(folder, 2000, 200)
        with skerry(folder, "run", table, "--local", "--evaluations", 200, "--outer", 2) as warm_up:
            warm_up.wait()
        for driver in ([], ["--local"]):
            for cold in (False, True):
                cells = []
                for moment in MOMENTS:
                    cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if cold else {}
                    with skerry(folder, "run", table, "--evaluations", 10**6, *driver, **cache) as process:
                        time.sleep(moment)
                        seconds = ctrl_c(process)
                    clean = process.returncode == 130 and "Traceback" not in (folder / "log.txt").read_text()
                    cells.append(f"{seconds:6.2f}{' ' if clean else '!'}")
                label = f"{'threads' if driver else 'agents'}, {'first run' if cold else 'compiled'}"
                print(f"{label:18}", *cells, flush=True)


if __name__ == "__main__":
    main()
