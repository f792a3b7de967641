"""The latest messages, for the monitor. Under load it keeps a sample."""

from collections import Counter, deque

import msgspec

from ..wire.acl import Acl
from ..wire.contents import Migration, Status

_MOST_KEPT = 500
_PER_SECOND = 8  # Of each kind, so that rare kinds are not crowded out.


class Sniffed(msgspec.Struct, frozen=True):
    serial: int
    time: float  # By the steady clock.
    sender: str
    receiver: str
    performative: str
    protocol: str
    conversation: str
    kind: str
    size: int  # Characters of content; 0 for a migrant, which the directory only hears about.


class Sniffer:
    def __init__(self) -> None:
        self.seen = 0
        self.kept = 0
        self._latest: deque[Sniffed] = deque(maxlen=_MOST_KEPT)
        self._second = 0
        self._counts: Counter[str] = Counter()

    def since(self, serial: int) -> list[Sniffed]:
        return [sniffed for sniffed in self._latest if sniffed.serial > serial]

    def see(self, time: float, sender: str, receiver: str, message: Acl, size: int) -> None:
        content = message.content
        self.seen += 1
        if self._sampled(time, content.kind):
            about = (content.performative, message.protocol, message.conversation, content.kind)
            self._latest.append(Sniffed(self.kept, time, sender, receiver, *about, size))
        if isinstance(content, Status):
            self.seen += max(content.migrants, len(content.flights))
            for flight in content.flights:
                if self._sampled(time, "migrant"):
                    about = (Migration.performative, Migration.protocol, f"deal-{flight.deal}", "migrant")
                    self._latest.append(
                        Sniffed(self.kept, time - flight.age, sender, flight.receiver, *about, 0)
                    )

    def _sampled(self, time: float, kind: str) -> bool:
        if int(time) != self._second:
            self._second, self._counts = int(time), Counter()
        self._counts[kind] += 1
        keep = self._counts[kind] <= _PER_SECOND * (3 if kind == "migrant" else 1)
        self.kept += keep
        return keep
