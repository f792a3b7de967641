"""skerry filter"""

from argparse import Namespace
from typing import Any

from ....agents.launch.posix import require_agents
from ....selection.errors import InputError
from ..platform_options import add_join


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "filter",
        help="add a filter agent to a platform or a run",
        description="Start an agent that ranks features by one filter. Without it, island agents do that too.",
    )
    parser.add_argument("name", metavar="NAME", help="the filter, as for skerry rank")
    add_join(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    require_agents()
    from ....agents.launch.fork_server import Order, agent_name
    from ....selection.filters import FILTERS
    from ..agent_process import be_agent

    if args.name not in FILTERS:
        raise InputError(f'There is no filter "{args.name}". Choose from {", ".join(FILTERS)}.')
    be_agent(Order(agent_name(args.name), "filter", (args.name,), bytes(args.join), b"", quiet=False))
