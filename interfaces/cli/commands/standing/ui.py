"""`skerry ui`: a platform with agents of its own, and its start page in the browser."""

from argparse import Namespace
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...driver_options import MOST_WORKERS, add_port_option, within
from ...platform_options import tell
from .serve import platform_in

if TYPE_CHECKING:
    from .....agents.platform.home import Place


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "ui",
        help="go from a file to an answer in the browser",
        description="Start a platform with agents of its own, and open the page that starts runs, until Ctrl-C. "
        "Runs are kept in the home folder, and unfinished ones go on at the next start.",
    )
    option = parser.add_argument
    option(
        "--home",
        type=Path,
        metavar="DIR",
        help="the folder of its runs and their tables (default: skerry/home in your user's data folder)",
    )
    option(
        "--agents",
        type=within(0, MOST_WORKERS),
        metavar="N",
        help="island agents to start (default: one per core)",
    )
    add_port_option(parser)
    option("--no-browser", action="store_true", help="only print the page's address")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from platformdirs import user_data_path

    from ....local.threads import cores
    from ....monitor.browser import opened
    from ....ui.routes import start_address

    home = args.home or user_data_path("skerry") / "home"
    agents = cores() if args.agents is None else args.agents
    with platform_in(home, _place, "auto", args.port, agents) as (up, _):
        address = start_address(up.url or "")
        tell(f"Start a run: {address}")
        tell(f"Monitor: {up.url}")
        tell(f"Runs are kept in {home}. Ctrl-C stops Skerry.")
        with nullcontext() if args.no_browser else opened(address, home):
            up.wait()


def _place(known: "Place | None") -> "Place":
    """Where it was, unless that was a port on loopback which something else has taken since."""
    from .....agents.platform.home import Place
    from .....prosody.launcher import LOOPBACK, ServerError, free_port

    if known and (known.account or known.host != LOOPBACK):
        return known
    with suppress(ServerError):
        return Place(host=LOOPBACK, port=free_port(LOOPBACK, known.port if known else 0))
    return Place(host=LOOPBACK, port=free_port(LOOPBACK))
