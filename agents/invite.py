"""An invite: one private file with all that an agent needs to join a platform."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Self

import msgspec

from ..prosody.site import DOMAIN, Site
from ..selection.errors import InputError

FORMAT = 1
DIRECTORY = "directory"  # Its account on a server of our own, and its resource on any.
_MOST_BYTES = 2**20
_ACCOUNT = r"\A[\w.+-]+@[\w.-]+\Z"


class _Header(msgspec.Struct):
    format: int


class Invite(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    host: str
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)]
    account: Annotated[str, msgspec.Meta(pattern=_ACCOUNT)]
    password: str
    directory: str  # Its full address.
    authority: str | None  # The only certificates to trust, as PEM. None means the system's.
    one_run: bool = (
        False  # Whether the platform ends with its run, so that there is no use in waiting for it.
    )

    def __repr__(self) -> str:
        return f"Invite({self.account} at {self.host}:{self.port})"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(_MOST_BYTES)
            if (found := msgspec.json.decode(content, type=_Header).format) != FORMAT:
                raise InputError(f"{path} is an invite of format {found}, and this Skerry reads {FORMAT}.")
            return msgspec.json.decode(content, type=cls)
        except OSError as error:
            hint = "A run's invite goes when the run ends; make a lasting one with skerry invite."
            raise InputError(f"Cannot read the invite {path}: {error.strerror}. {hint}") from error
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not an invite: {error}. Make one with skerry invite.") from error

    def write(self, path: Path) -> None:
        """To a new file that only its owner can read."""
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


def invite_to(site: Site, name: str, host: str, port: int, one_run: bool = False) -> Invite:
    """Makes the account too."""
    return Invite(
        host=host,
        port=port,
        account=f"{name}@{DOMAIN}",
        password=site.add_account(name),
        directory=f"{DIRECTORY}@{DOMAIN}/{DIRECTORY}",
        authority=site.authority,
        one_run=one_run,
    )


def checked_account(text: str) -> str:
    """As a server spells it."""
    if not re.match(_ACCOUNT, text):
        raise InputError(f'"{text}" is not an account. Write NAME@DOMAIN.')
    return text.lower()


def join_line(path: Path, imports: tuple[str, ...] = ()) -> str:
    """The command that adds an island agent."""
    return shlex.join(["skerry", "island", "--join", str(path.resolve()), *learner_options(imports)])


def learner_options(imports: tuple[str, ...]) -> list[str]:
    """What lets a command import a user's estimator."""
    return [word for name in imports for word in ("--learner", name)]
