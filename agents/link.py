"""One agent's connection to its server: always TLS, always verified, and only to the host in its invite."""

import asyncio
import ssl
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from slixmpp.exceptions import IqTimeout

from ..behaviours.stack import SPADE_X_METADATA
from ..protocols.wire.stanzas import Stanza
from ..selection.errors import InputError
from .invite import Invite

_LOGIN_SECONDS = 20
_PING_SECONDS = 20
_BARE = "The server does not offer TLS, so nothing was sent to it."


class Link:
    def __init__(self, client: Any, invite: Invite):
        """`client` is SPADE's, not yet connected."""
        self.up, self.down = asyncio.Event(), asyncio.Event()
        self.down.set()
        self._client, self._invite = client, invite
        self._attempt: asyncio.Future[Exception | None] = asyncio.Future()
        self._pong: asyncio.Future[Any] = asyncio.Future()
        self._ousted = False
        self.place = place = f"{invite.host}:{invite.port}"
        client.ssl_context = _trusting(invite.authority)
        client["xep_0199"].disable_keepalive()
        # Python cannot bind SCRAM to a TLS 1.3 channel.
        client["feature_mechanisms"].use_mechs = {"SCRAM-SHA-256", "SCRAM-SHA-1", "PLAIN"}
        rejected = f"The server at {place} did not let {invite.account} log in. Was the invite revoked?"
        for event, handler in {
            "session_start": lambda _: self._settle(None if self._encrypted else InputError(_BARE)),
            "failed_all_auth": lambda _: self._settle(InputError(rejected if self._encrypted else _BARE)),
            "ssl_invalid_chain": self._disconnected,
            "connection_failed": lambda error: self._settle(ConnectionError(_cause(error))),
            "stream_error": self._stream_error,
            "disconnected": self._disconnected,
        }.items():
            client.add_event_handler(event, handler)

    async def dial(self) -> None:
        """Log in once. Raises ConnectionError if it is worth trying again, and InputError if it is not."""
        if self._ousted:
            raise InputError(f"Another agent has logged in as {self._client.boundjid}.")
        self._attempt = asyncio.Future()
        self._client.connect(host=self._invite.host, port=self._invite.port)
        await asyncio.wait([self._attempt], timeout=_LOGIN_SECONDS)
        if error := self._attempt.result() if self._attempt.done() else ConnectionError("no answer"):
            self.cut()
            raise error
        if not self._client.is_connected():
            raise ConnectionError("the server closed the connection")
        self.down.clear()
        self.up.set()

    def write(self, stanza: Stanza) -> None:
        """The stanza that SPADE would make, at a small part of the cost.

        It is a headline, because a server hands a chat message for an agent that has gone to another agent of
        the same account, or stores it.
        """
        fields = "".join(
            f"<field var='{name}'><value>{escape(value)}</value></field>"
            for name, value in stanza.metadata.items()
        )
        self._send(
            f"<message to={quoteattr(stanza.peer)} type='headline'><body>{escape(stanza.body)}</body>"
            f"<x xmlns='jabber:x:data' type='form'><title>{SPADE_X_METADATA}</title>{fields}</x></message>"
        )

    def greet(self, address: str) -> None:
        """Directed presence: the server will tell that address when we go."""
        self._send(f"<presence to={quoteattr(address)}/>")

    async def ping(self) -> bool:
        """Whether the server answered, having read all that was written. If not, the connection is cut."""
        if not self.up.is_set():
            return False
        self._pong = pong = self._client["xep_0199"].send_ping(
            self._client.boundjid.host, timeout=_PING_SECONDS
        )
        await asyncio.wait([pong])
        if not pong.cancelled() and isinstance(pong.exception(), IqTimeout):
            self.cut()
        return self.up.is_set() and not pong.cancelled()  # A refusal is an answer too.

    def cut(self) -> None:
        self._client.cancel_connection_attempt()
        self._client.abort()
        self.up.clear()
        self.down.set()

    @property
    def _encrypted(self) -> bool:
        return isinstance(self._client.socket, ssl.SSLObject)

    def _send(self, stanza: str) -> None:
        if self.up.is_set():
            self._client.send_raw(stanza)

    def _settle(self, error: Exception | None) -> None:
        if not self._attempt.done():
            self._attempt.set_result(error)

    def _stream_error(self, error: Any) -> None:
        self._ousted = error["condition"] == "conflict"
        self._settle(ConnectionError(error["condition"]))

    def _disconnected(self, cause: object) -> None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            untrusted = f"The server at {self.place} is not the one that the invite is for"
            self._settle(InputError(f"{untrusted}: {cause.verify_message}."))
        self._settle(ConnectionError("the server closed the connection"))
        self._pong.cancel()
        self.up.clear()
        self.down.set()


def _trusting(authority: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cadata=authority)
    except (ssl.SSLError, TypeError) as error:
        raise InputError("The invite's certificate is damaged. Ask for a new invite.") from error


def _cause(error: object) -> str:
    return "connection refused" if isinstance(error, ConnectionRefusedError) else str(error)
