"""skerry serve"""

import shlex
import socket
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from .....selection.errors import InputError
from ...driver_options import add_port_option
from ...platform_options import add_home, read_text, tell

if TYPE_CHECKING:
    from .....agents.platform.home import Place
    from .....agents.platform.standing import Standing


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "serve",
        help="start a standing platform, which agents join and runs are submitted to",
        description="Start an XMPP server, the directory agent and the pages that start and watch runs, until "
        "Ctrl-C. The home folder remembers the address, so later starts need only --home, and unfinished runs "
        "then go on.",
    )
    add_home(parser)
    parser.add_argument(
        "--listen",
        metavar="ADDRESS",
        help="HOST or HOST:PORT for agents to connect to; 0.0.0.0 for all of this machine's addresses "
        "(default: loopback, on a free port)",
    )
    parser.add_argument(
        "--server",
        choices=["auto", "prosody", "builtin", "none"],
        default="auto",
        help="the XMPP server to start (default: Prosody if it is installed); none if you start Prosody by hand",
    )
    add_port_option(parser)
    yours = parser.add_argument_group("an XMPP server that you already run")
    yours.add_argument("--account", metavar="NAME@DOMAIN", help="the directory's account on it")
    yours.add_argument(
        "--password-file", type=Path, metavar="FILE", help="a file with that account's password"
    )
    yours.add_argument(
        "--connect", metavar="ADDRESS", help="its HOST or HOST:PORT (default: DOMAIN, port 5222)"
    )
    yours.add_argument(
        "--ca", type=Path, metavar="FILE", help="the certificate to verify it against (default: the system's)"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    with platform_in(args.home, partial(_place, args), args.server, args.port) as (up, place):
        from ....ui.routes import start_address

        tell(f"Serving at {place.host}, port {place.port}. Ctrl-C stops the platform.")
        tell(f"Monitor: {up.url}")
        tell(f"Start a run: {start_address(up.url or '')}")
        tell(f"Add an agent: {up.join_line}")
        tell(f"Invite another machine: skerry invite --home {shlex.quote(str(args.home))} --out invite.json")
        up.wait()


@contextmanager
def platform_in(
    folder: Path, placed: "Callable[[Place | None], Place]", kind: str, port: int, agents: int = 0
) -> "Iterator[tuple[Standing, Place]]":
    """A standing platform with its pages. `placed` says where its server is, given where it was."""
    from .....agents.platform.home import Home
    from .....prosody.launcher import ServerError, choose

    home = Home(folder)
    with home.held():
        try:
            place = placed(home.place())
            server = None if place.account or kind == "none" else choose(kind, place.host)
        except ServerError as error:
            raise InputError(str(error)) from error
        own = home.settle(place)

        from .....agents.platform.standing import standing_platform
        from ....reports.report import write_report
        from ....ui.routes import serving_with_start

        # On the user's own server, agents need accounts that only the user can make.
        page = partial(serving_with_start, home=home, port=port, agents=0 if place.account else agents)
        with standing_platform(
            home, place, own, server=server, page=page, report=write_report, say=tell
        ) as up:
            yield up, place


def _place(args: Namespace, known: "Place | None") -> "Place":
    from .....agents.invite import checked_account
    from .....agents.platform.home import Place
    from .....prosody.launcher import LOOPBACK, free_port

    yours = args.account or args.password_file or args.connect or args.ca
    if known and (args.listen if known.account else yours):
        raise InputError(f"{args.home} was made for another kind of server. Name a new folder with --home.")
    if yours:
        if args.listen or not (args.account and args.password_file):
            raise InputError("A server of your own needs --account and --password-file, and not --listen.")
        account = checked_account(args.account)
        host, port = _address(args.connect or account.partition("@")[2])
        authority = read_text(args.ca) if args.ca else None
        password = read_text(args.password_file)
        return Place(host=host, port=port or 5222, account=account, password=password, authority=authority)
    if known and not args.listen:
        return known
    name, port = _address(args.listen or LOOPBACK)
    try:
        host = name if ":" in name else socket.gethostbyname(name)
    except (OSError, UnicodeError) as error:
        raise InputError(f'"{name}" is not an address of this machine.') from error
    port = port or (known.port if known else 0)
    return Place(host=host, port=port if port and args.server == "none" else free_port(host, port))


def _address(text: str) -> tuple[str, int]:
    """The port is 0 if none is given."""
    try:
        parts = urlsplit(f"//[{text}]" if text.count(":") > 1 and "[" not in text else f"//{text}")
        if parts.hostname and not parts.path:
            return parts.hostname, parts.port or 0
    except ValueError:
        pass
    raise InputError(f'"{text}" is not an address. Write HOST or HOST:PORT.')
