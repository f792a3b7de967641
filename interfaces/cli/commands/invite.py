"""skerry invite"""

import shlex
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ....selection.errors import InputError
from ..platform_options import add_home, read_text, tell


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "invite",
        help="write the file with which others join a standing platform, or revoke one",
        description="An invite is one account. Whoever has the file can start agents, submit runs and read "
        "the table of the run that is going on, so pass it on as you would a password.",
    )
    add_home(parser)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--out", type=Path, metavar="INVITE", help="the new file to write")
    what.add_argument(
        "--revoke", metavar="ACCOUNT", help="shut out an account, named or by its invite's file"
    )
    what.add_argument("--list", action="store_true", help="print the invited accounts")
    parser.add_argument(
        "--account",
        metavar="NAME",
        help="a name for the account (default: a random one); on a server of your own, an existing NAME@DOMAIN",
    )
    parser.add_argument(
        "--password-file", type=Path, metavar="FILE", help="on a server of your own, that account's password"
    )
    parser.add_argument(
        "--host",
        help="the name or address by which the joiner reaches the server, if not the one it listens on",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....agents.invite import Invite
    from ....agents.platform.home import Home

    home = Home(args.home)
    deadline = time.monotonic() + 3  # `skerry serve` may have been started just before.
    while (place := home.place()) is None:
        if time.monotonic() > deadline:
            raise InputError(
                f"{args.home} is not a platform's home. Start one there first, with skerry serve."
            )
        time.sleep(0.1)
    if args.list:
        print(*home.accounts(), sep="\n")
    elif args.revoke:
        name = Invite.read(Path(args.revoke)).account if Path(args.revoke).is_file() else args.revoke
        tell(f"{home.revoke(place, name)} is shut out.")
    else:
        password = read_text(args.password_file) if args.password_file else None
        invite = home.invite(place, args.out, args.account, password, args.host)
        tell(f"{args.out} is for {invite.account} at {invite.host}, port {invite.port}. Keep it private.")
        tell(f"Add an agent: skerry island --join {shlex.quote(str(args.out))}")
