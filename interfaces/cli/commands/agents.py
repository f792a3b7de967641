"""skerry agents"""

from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...text import printable
from ..platform_options import add_join, tell

if TYPE_CHECKING:
    from ....protocols.wire.contents import Content

_ACTIONS = {
    "pause": "take an agent out of the ring, by its name, its address or the part after the slash",
    "resume": "put a paused agent back",
    "stop": "tell an agent to exit",
}


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "agents",
        help="list a platform's agents and runs; pause, resume or stop an agent; cancel a run",
        description="Ask a platform's directory who is there. Island agents are listed in the ring's order.",
    )
    add_join(parser)
    parser.add_argument("--json", action="store_true", help="print the list as JSON")
    what = parser.add_mutually_exclusive_group()
    for action, text in _ACTIONS.items():
        what.add_argument(f"--{action}", metavar="AGENT", help=text)
    what.add_argument("--watch", action="store_true", help="list again whenever an agent comes or goes")
    what.add_argument("--runs", action="store_true", help="list the queue and past runs")
    what.add_argument("--cancel", metavar="RUN", help="cancel a run that is queued or going on")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    import asyncio

    from ....agents.invite import Invite
    from ....agents.platform.client import Client
    from ....protocols.wire import contents as c

    async def main() -> None:
        async with Client(Invite.read(args.join), tell) as client:
            if args.watch:
                await client.subscribe(c.Subscribe(), lambda agents: _show(agents, args.json))
            for action in _ACTIONS:
                if address := getattr(args, action):
                    await client.ask(c.Control(action, address))  # type: ignore[arg-type]
            if args.cancel:
                await client.ask(c.CancelRun(args.cancel))
            _show(await client.ask(c.ListRuns() if args.runs or args.cancel else c.Search()), args.json)

    asyncio.run(main())


def _show(answer: "Content", as_json: bool) -> None:
    import json

    import msgspec

    from ....protocols.wire.contents import Agents, Runs

    assert isinstance(answer, Agents | Runs)
    if as_json:
        print(json.dumps(msgspec.to_builtins(answer.agents if isinstance(answer, Agents) else answer.runs)))
    elif isinstance(answer, Agents):
        rows = [
            (
                a.label,
                a.address,
                a.role,
                a.state,
                ",".join(a.offers),
                f"{a.rate:,.0f}" if a.rate else "",
                a.error,
            )
            for a in answer.agents
        ]
        _table([("NAME", "ADDRESS", "ROLE", "STATE", "OFFERS", "SUBSETS/S", "LAST ERROR"), *rows])
    else:
        runs = [(r.id, r.name, r.state, f"{r.progress:.0%}", r.error) for r in answer.runs]
        _table([("RUN", "DATA", "STATE", "DONE", "ERROR"), *runs])
    print(end="", flush=True)


def _table(rows: Sequence[Sequence[str]]) -> None:
    """Without the columns that are empty."""
    columns = [[printable(cell) for cell in column] for column in zip(*rows, strict=True)]
    columns = [column for column in columns if any(column[1:]) or len(column) == 1]
    for row in zip(
        *([cell.ljust(max(map(len, column))) for cell in column] for column in columns), strict=True
    ):
        print("  ".join(row).rstrip())
