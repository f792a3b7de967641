"""Messages as stanzas of a size, and at a rate, that any server allows.

A server that limits a client's rate simply reads it more slowly. Whatever was written then waits in line,
so a table written at once would hold up a lease's renewal for minutes. Instead, only as much is written as
the server has lately read in half a second; a ping, which it answers in order, tells when that is done.
"""

import itertools
import re
from collections import deque
from dataclasses import dataclass, field

from .acl import Malformed
from .limits import MOST_MESSAGE

NEVER_SPLIT = 2048
_LARGEST_PART = 48 * 1024
_ENVELOPE = 700  # About the bytes of XML round a body.
_WINDOWS = (4096, 2**20)
_MEMORY_SECONDS = 2.0
# Past these, messages are dropped. Whoever still wants one will ask again.
_MOST_WAITING, _MOST_HELD = 10_000, 4 * MOST_MESSAGE
_PART = re.compile(r"(\d{1,15}) (\d{1,15}) (\d{1,15})", re.ASCII)


@dataclass(frozen=True)
class Stanza:
    peer: str
    metadata: dict[str, str]
    body: str


class Outbox:
    """Short messages go first. Long ones take turns, a part at a time."""

    def __init__(self) -> None:
        self._short: deque[Stanza] = deque(maxlen=_MOST_WAITING)
        self._long: deque[tuple[int, int, Stanza]] = deque()  # Number, offset and whole message.
        self._numbers = itertools.count()
        self._unread: set[tuple[str, ...]] = set()  # Long messages that the server has not yet read.
        self._held = 0  # Characters of long messages.
        self._written = 0
        self._window = _WINDOWS[0]
        self._read: deque[tuple[float, int]] = deque()

    def __bool__(self) -> bool:
        return bool(self._short or self._long)

    @property
    def full(self) -> bool:
        """Whether nothing more may be written before `confirm`."""
        return self._written >= self._window

    def holds_for(self, peer: str) -> bool:
        return any(message.peer == peer for message in (*self._short, *(long[2] for long in self._long)))

    def put(self, message: Stanza) -> None:
        """A long message that is still on its way is not sent twice, so asking again is always harmless."""
        if len(message.body) <= NEVER_SPLIT:
            self._short.append(message)
        elif self._held < _MOST_HELD and (
            _key(message) not in self._unread or message.metadata["protocol"] == "fipa-subscribe"
        ):
            self._held += len(message.body)
            self._unread.add(_key(message))
            self._long.append((next(self._numbers), 0, message))

    def take(self) -> Stanza | None:
        if self.full or not self:
            return None
        stanza = self._short.popleft() if self._short else self._next_part()
        self._written += len(stanza.body) + _ENVELOPE
        return stanza

    def confirm(self, now: float) -> None:
        """The server has read all that was taken."""
        self._read.append((now, self._written))
        while self._read[0][0] < now - _MEMORY_SECONDS:
            self._read.popleft()
        self._window = min(max(sum(size for _, size in self._read) // 4, _WINDOWS[0]), _WINDOWS[1])
        self._written = 0
        self._unread = {_key(message) for _, _, message in self._long}

    def _next_part(self) -> Stanza:
        number, offset, message = self._long.popleft()
        end, total = offset + min(self._window, _LARGEST_PART), len(message.body)
        if end < total:
            self._long.append((number, end, message))
        else:
            self._held -= total
            if not offset:
                return message
        metadata = {**message.metadata, "part": f"{number} {offset} {total}"}
        return Stanza(message.peer, metadata, message.body[offset:end])


def _key(message: Stanza) -> tuple[str, ...]:
    return message.peer, message.metadata["conversation-id"], message.metadata["performative"]


@dataclass
class _Partial:
    parts: list[str] = field(default_factory=list)
    length: int = 0


class Inbox:
    """Joins parts. A message with a part missing is dropped, and will be asked for again."""

    def __init__(self) -> None:
        self._partial: dict[tuple[str, str], _Partial] = {}
        self._held = 0

    def add(self, stanza: Stanza) -> str | None:
        """The whole body, if this stanza completes one."""
        if "part" not in stanza.metadata:
            return stanza.body
        if not (part := _PART.fullmatch(stanza.metadata["part"])):
            raise Malformed('Its "part" must be three whole numbers.')
        key, offset, total = (stanza.peer, part[1]), int(part[2]), int(part[3])
        if total > MOST_MESSAGE and not offset:
            raise Malformed(f"It has {total:,} characters, and the limit is {MOST_MESSAGE:,}.")
        earlier = self._pop(key)
        partial = earlier if offset else _Partial()
        if partial.length != offset or total > MOST_MESSAGE:
            return None
        partial.parts.append(stanza.body)
        partial.length += len(stanza.body)
        if partial.length >= total:
            return "".join(partial.parts)
        self._partial[key] = partial
        self._held += partial.length
        while self._held > _MOST_HELD or len(self._partial) > _MOST_WAITING:
            self._pop(next(iter(self._partial)))
        return None

    def _pop(self, key: tuple[str, str]) -> _Partial:
        partial = self._partial.pop(key, _Partial())
        self._held -= partial.length
        return partial
