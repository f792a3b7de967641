"""The directory's list of agents: JADE's DF and AMS, with leases."""

from dataclasses import dataclass, field

from ..wire.acl import name_of
from ..wire.contents import Register, Status
from ..wire.limits import LEASE


@dataclass
class Registration:
    address: str
    service: Register
    heard: float
    label: str  # What people call it.
    stopping: bool = False
    error: str = ""  # The last one.
    status: Status = field(default_factory=Status)
    reported: float | None = None
    rate: float = 0.0

    def report(self, status: Status, now: float) -> None:
        if self.reported is not None and now > self.reported:
            self.rate = max(0, status.evaluations - self.status.evaluations) / (now - self.reported)
        self.status, self.reported = status, now


class Registry:
    def __init__(self) -> None:
        self.members: dict[str, Registration] = {}
        self.present: set[str] = set()
        # Labels by address, so that an agent stays paused when it registers again.
        self.paused: dict[str, str] = {}

    def active(self) -> list[Registration]:
        """Those that may be given work, in order of address."""
        members = (self.members[address] for address in sorted(self.members))
        return [m for m in members if not m.stopping and m.address not in self.paused]

    def renew(self, address: str, now: float) -> None:
        if member := self.members.get(address):
            member.heard = now

    def excuse(self, seconds: float) -> None:
        """The directory itself was not listening for so long."""
        for member in self.members.values():
            member.heard += seconds

    def lapsed(self, now: float) -> list[str]:
        return [address for address, member in self.members.items() if now > member.heard + LEASE]

    def named(self, name: str) -> list[Registration]:
        """By label, by full address, or by resource alone."""
        return [m for m in self.members.values() if name in (m.label, m.address, name_of(m.address))]
