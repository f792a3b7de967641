"""skerry island"""

import signal
import time
from argparse import Namespace
from typing import Any

from ....agents.launch.posix import require_agents
from ..driver_options import MOST_WORKERS, within
from ..platform_options import add_join, tell


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "island",
        help="add island agents to a platform or a run",
        description="Start island agents on this machine. They work until they are stopped, and may come "
        "and go at any time without changing an answer.",
    )
    add_join(parser)
    parser.add_argument(
        "--count",
        type=within(1, MOST_WORKERS),
        default=1,
        metavar="N",
        help="agents to start; each uses one core (default: 1)",
    )
    parser.add_argument(
        "--learner",
        metavar="MODULE:FACTORY",
        help="your own estimator, which a run may then ask these agents for",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> int:
    require_agents()
    from ....agents.invite import Invite
    from ....agents.launch.fork_server import ForkServer, Order, agent_name
    from ...importing import imported

    Invite.read(args.join)
    offers = (args.learner,) if args.learner else ()
    if args.learner:
        imported(args.learner, "fit")
    if args.count == 1:
        from ..agent_process import be_agent

        be_agent(Order(agent_name("island"), "island", offers, bytes(args.join), b"", quiet=False))
        return 0
    with ForkServer() as fork_server:
        for _ in range(args.count):
            fork_server.start("island", args.join, offers, quiet=False)
        statuses = []
        while fork_server.alive:
            time.sleep(0.1)
            for ended in fork_server.exits():
                statuses.append(ended.status if ended.status >= 0 else 1)
                if ended.status < 0:
                    tell(f"{ended.name} was ended by {signal.Signals(-ended.status).name}.")
    return max(statuses)
