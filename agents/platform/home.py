"""A standing platform's home folder: where its server is, who is invited, and its runs."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

import msgspec

from ...prosody.launcher import dialled
from ...prosody.site import ACCOUNT_NAME, DOMAIN, Site
from ...selection.errors import InputError
from ..files.folder_lock import locked
from ..files.whole_file import write_whole
from ..invite import DIRECTORY, Invite, checked_account, invite_to
from ..launch.posix import require_agents

FORMAT = 1
LOCAL = "local"  # The account of agents that the platform starts itself.


class Place(msgspec.Struct, frozen=True, kw_only=True):
    """Where the platform's server is."""

    format: int = FORMAT
    host: str
    port: int
    # The directory's account on a server that the user runs. Without one, the server is ours.
    account: str | None = None
    password: str = ""
    authority: str | None = None


class Home:
    def __init__(self, path: Path):
        self.path = path.resolve()
        self.runs = self.path / "runs"
        self.local_invite = self.path / "local-invite.json"
        self.memory = self.path / "directory.json"
        self._place = self.path / "platform.json"
        self._invited = self.path / "invited"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Makes the folder if need be, and keeps any other `serve` out of it."""
        require_agents()
        with ExitStack() as stack:
            try:
                self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self._invited.exists() and any(self.path.iterdir()):
                    raise InputError(
                        f"{self.path} holds other files. Name a new or empty folder with --home."
                    )
                self.path.chmod(0o700)
                self._invited.mkdir(exist_ok=True)
                self.runs.mkdir(exist_ok=True)
                stack.enter_context(
                    locked(self.path, f"A platform is already being served from {self.path}.")
                )
            except OSError as error:
                raise InputError(f"Cannot use {self.path} as a home folder: {error.strerror}.") from error
            yield

    @property
    def site(self) -> Site:
        return Site(self.path / "server")

    def place(self) -> Place | None:
        try:
            place = msgspec.json.decode(self._place.read_bytes(), type=Place)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except msgspec.DecodeError as error:
            raise InputError(f"{self._place} is damaged: {error}.") from error
        if place.format != FORMAT:
            raise InputError(f"{self.path} has format {place.format}, and this Skerry reads format {FORMAT}.")
        return place

    def settle(self, place: Place) -> Invite:
        """Remember the place, and return the directory's own login."""
        if place.account:
            own = self._foreign(place, place.account, place.password)
        else:
            own = invite_to(self.site, DIRECTORY, dialled(place.host), place.port)
            if not self._local_fits(own):
                local = invite_to(self.site, LOCAL, own.host, own.port)
                self.local_invite.unlink(missing_ok=True)
                local.write(self.local_invite)
                self._marker(local.account).touch()
        write_whole(self._place, msgspec.json.format(msgspec.json.encode(place)) + b"\n", 0o600)
        return own

    def invite(
        self, place: Place, out: Path, name: str | None, password: str | None, host: str | None
    ) -> Invite:
        """`name` is a new account on our own server, or the address of one that exists on the user's."""
        if out.exists():
            raise InputError(f"{out} already exists and is never overwritten. Name another file with --out.")
        if place.account:
            if not name or "@" not in name or password is None:
                raise InputError(
                    "This platform is on your own server. Give --account NAME@DOMAIN and --password-file."
                )
            if name.lower() == place.account:
                raise InputError(
                    "Whoever had the directory's account could speak as it. Give another account."
                )
            invite = self._foreign(place, checked_account(name), password)
        else:
            name = name or f"guest{secrets.token_hex(3)}"
            if password is not None:
                raise InputError(
                    "This platform has its own server and makes passwords. Drop --password-file."
                )
            if not ACCOUNT_NAME.fullmatch(name) or self.site.has_account(name):
                raise InputError(f'"{name}" is taken, or is not 1 to 40 lower-case letters and digits.')
            everywhere = dialled(place.host) != place.host
            invite = invite_to(
                self.site, name, socket.gethostname() if everywhere else place.host, place.port
            )
        invite = msgspec.structs.replace(invite, host=host or invite.host)
        try:
            invite.write(out)
        except OSError as error:
            if not place.account:
                self.site.remove_account(name)
            raise InputError(f"Cannot write {out}: {error.strerror}.") from error
        self._marker(invite.account).touch()
        return invite

    def revoke(self, place: Place, name: str) -> str:
        """By account or its first part. Returns the account."""
        account = next((a for a in self.accounts() if name.lower() in (a, a.partition("@")[0])), None)
        if account is None:
            raise InputError(f'No invite is for "{name}". There are: {", ".join(self.accounts()) or "none"}.')
        self._marker(account).unlink()
        if not place.account:
            self.site.remove_account(account.partition("@")[0])
        return account

    def accounts(self) -> list[str]:
        return sorted(unquote(marker.name) for marker in self._invited.iterdir())

    def is_invited(self, account: str) -> bool:
        return "@" in account and os.path.isfile(self._marker(account))

    def _marker(self, account: str) -> Path:
        return self._invited / quote(account, safe="@")

    def _local_fits(self, own: Invite) -> bool:
        if not (self.local_invite.exists() and self.is_invited(f"{LOCAL}@{DOMAIN}")):
            return False
        local = Invite.read(self.local_invite)
        return (local.host, local.port) == (own.host, own.port)

    def _foreign(self, place: Place, account: str, password: str) -> Invite:
        return Invite(
            host=place.host,
            port=place.port,
            account=account,
            password=password,
            directory=f"{place.account}/{DIRECTORY}",
            authority=place.authority,
        )
