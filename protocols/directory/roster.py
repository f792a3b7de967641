"""What people call each agent, and those that are not in the registry: still starting, or gone."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from ..wire import contents as c
from ..wire.limits import MOST_AGENTS

_MOST_GONE = 20
_LEFT_SECONDS = 60.0  # How long an agent that was meant to go stays listed. One that was lost stays.


@dataclass(frozen=True)
class _Gone:
    listing: c.Listing
    at: float


class Roster:
    """A label is never given to a second agent, and one that comes back has its own again."""

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}  # By address, the latest to register last.
        self._given: Counter[str] = Counter()
        self._reserved: dict[str, str] = {}  # By address.
        self._starting: dict[str, c.Listing] = {}  # By address.
        self._gone: dict[str, _Gone] = {}  # By address.

    def label(self, address: str) -> str:
        return self._labels.get(address, "")

    def reserve(self, labels: Mapping[str, str]) -> None:
        """These agents had these labels before the platform was restarted."""
        self._reserved = dict(labels)

    def expect(self, address: str) -> None:
        """An island agent is starting on the directory's machine."""
        self._starting[address] = c.Listing(address, "island", "starting", label=self._name(address, "agent"))

    def arrive(self, address: str, service: c.Register) -> None:
        self._name(address, "agent" if service.role == "island" else (*service.offers, "filter")[0])
        self._starting.pop(address, None)
        self._gone.pop(address, None)

    def depart(self, listing: c.Listing, mishap: str, now: float) -> None:
        """With no `mishap`, it was meant to go."""
        state: c.AgentState = "lost" if mishap else "stopped"
        last = replace(listing, state=state, error=mishap, islands=(), rate=0.0)
        self._gone[listing.address] = _Gone(last, now)
        if len(self._gone) > _MOST_GONE:
            del self._gone[next(iter(self._gone))]

    def exited(self, address: str, mishap: str, now: float) -> None:
        """A process of the directory's machine has ended, which may tell more than its silence did."""
        if starting := self._starting.pop(address, None):
            self.depart(starting, "It never joined.", now)
        if mishap and (gone := self._gone.get(address)) and gone.listing.state == "lost":
            self.depart(gone.listing, mishap, now)

    def tidy(self, members: set[str], now: float) -> None:
        self._gone = {
            address: gone
            for address, gone in self._gone.items()
            if gone.listing.state == "lost" or now < gone.at + _LEFT_SECONDS
        }
        for address in [a for a in self._labels if a not in members][:-MOST_AGENTS]:
            del self._labels[address]

    def absent(self) -> list[c.Listing]:
        return [*self._starting.values(), *(gone.listing for gone in self._gone.values())]

    def _name(self, address: str, stem: str) -> str:
        label = self._labels.pop(address, "") or self._reserved.get(address) or self._new_label(stem)
        self._labels[address] = label
        return label

    def _new_label(self, stem: str) -> str:
        while True:
            self._given[stem] += 1
            label = f"{stem} {self._given[stem]}" if stem == "agent" or self._given[stem] > 1 else stem
            if label not in self._reserved.values():
                return label
