"""The server for machines without Prosody: login, routing and directed presence, on loopback, and no more.

Section numbers are those of RFC 6120.
"""

import asyncio
import base64
import secrets
import ssl
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.sax.saxutils import escape, quoteattr

from .site import DOMAIN, Site

_XMPP = "urn:ietf:params:xml:ns:xmpp-"
_MOST_STANZA_BYTES = 256 * 1024
_MOST_UNREAD_BYTES = 64 * 2**20
_LOGIN_SECONDS = 30
_LOGIN_TRIES = 3  # 6.4.5
_CLOSING_SECONDS = 10  # For a client to read what is left, and close its side.
_SHUTDOWN_SECONDS = 0.2
_CLOSING_TAG = "</stream:stream>"


class _StreamError(Exception):
    """Its argument is the condition (4.9.3)."""


class _Stream:
    """One client's connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
        self.reader, self.writer = reader, writer
        self.address = ""
        self.directed: set[str] = set()  # Who is told when it goes.
        self._greeted = False  # Whether our header is out.
        self._ended = self._peer_ended = False

    async def open(self, feature: str) -> Element:
        """Start the XML stream anew, offer one feature, and return the client's answer."""
        self._parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(("start", "end"))
        self._open: list[Element] = []
        self._stanzas: deque[Element] = deque()
        self._unparsed, self._greeted = 0, False
        while not self._open:
            await self._read()
        self.write(f"{self._header()}<stream:features>{feature}</stream:features>")
        return await self.stanza()

    async def stanza(self) -> Element:
        while not self._stanzas:
            await self._read()
        if self._ended:
            raise EOFError
        return self._stanzas.popleft()

    def write(self, text: str) -> None:
        if not (self._ended or self.writer.is_closing()):
            self.writer.write(text.encode())
            if self.writer.transport.get_write_buffer_size() > _MOST_UNREAD_BYTES:
                self.end("resource-constraint")

    def end(self, condition: str | None = None) -> None:
        """The last that is written. An error needs a header before it, even if the client's was bad (4.9.1.2)."""
        if not (self._ended or self.writer.is_closing()):
            error = f"<stream:error><{condition} xmlns='{_XMPP}streams'/></stream:error>" if condition else ""
            self.writer.write(f"{self._header()}{error}{_CLOSING_TAG}".encode())
            asyncio.get_running_loop().call_later(_CLOSING_SECONDS, self.writer.transport.abort)
        self._ended = True

    async def close(self) -> None:
        """Once the client has closed its side (4.4). A socket that is closed with input unread drops its output."""
        with suppress(OSError):
            while not self._peer_ended and (data := await self.reader.read(2**16)):
                self._peer_ended = data.rstrip().endswith(_CLOSING_TAG.encode())
        self.writer.close()

    def _header(self) -> str:
        if self._greeted:
            return ""
        self._greeted = True
        return (
            "<?xml version='1.0'?><stream:stream xmlns='jabber:client' version='1.0' "
            f"xmlns:stream='http://etherx.jabber.org/streams' from='{DOMAIN}' id='{secrets.token_hex(8)}'>"
        )

    async def _read(self) -> None:
        if self._peer_ended or not (data := await self.reader.read(2**16)):
            raise EOFError
        self._unparsed += len(data)
        if self._unparsed > _MOST_STANZA_BYTES:
            raise _StreamError("policy-violation")
        self._parser.feed(data)
        for event, element in self._parser.read_events():  # type: ignore[misc]
            assert isinstance(element, Element)
            if event == "start":
                self._open.append(element)
            elif self._open.pop() is element and len(self._open) == 1:
                self._open[0].remove(element)
                self._stanzas.append(element)
                self._unparsed = 0
            else:
                self._peer_ended = not self._open


class BuiltinServer:
    def __init__(self, site: Site):
        self._site = site
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(site.certificate, site.key)
        self._streams: dict[_Stream, asyncio.Task[None]] = {}
        self._bound: dict[str, _Stream] = {}

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._accept, host, port)
        try:
            yield
        finally:
            server.close()
            for stream in self._streams:
                stream.end("system-shutdown")
            try:
                if self._streams:
                    await asyncio.wait(self._streams.values(), timeout=_SHUTDOWN_SECONDS)
            finally:
                for stream in self._streams:
                    stream.writer.transport.abort()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream = _Stream(reader, writer)
        self._streams[stream] = task = asyncio.create_task(self._serve(stream))
        task.add_done_callback(lambda _: self._streams.pop(stream))

    async def _serve(self, stream: _Stream) -> None:
        try:
            async with asyncio.timeout(_LOGIN_SECONDS):
                await self._secure(stream)
                account = await self._log_in(stream)
                await self._bind(stream, account)
            while True:
                stanza = await stream.stanza()
                if not self._site.has_account(account):
                    raise _StreamError("not-authorized")
                self._route(stream, stanza)
        except _StreamError as error:
            stream.end(str(error))
        except (ElementTree.ParseError, ValueError, LookupError):  # The last two are for unknown encodings.
            stream.end("not-well-formed")
        except RecursionError:
            stream.end("policy-violation")
        except TimeoutError:
            stream.end("connection-timeout")
        except (EOFError, OSError):
            stream.end()
        self._unbind(stream)
        await stream.close()

    async def _secure(self, stream: _Stream) -> None:
        answer = await stream.open(f"<starttls xmlns='{_XMPP}tls'><required/></starttls>")
        if answer.tag != f"{{{_XMPP}tls}}starttls":
            raise _StreamError("policy-violation")
        stream.write(f"<proceed xmlns='{_XMPP}tls'/>")
        try:
            await stream.writer.start_tls(self._tls)
        except BaseException:  # Nothing more may be said (5.4.3.2).
            stream.writer.transport.abort()
            stream.reader.feed_eof()
            raise

    async def _log_in(self, stream: _Stream) -> str:
        answer = await stream.open(
            f"<mechanisms xmlns='{_XMPP}sasl'><mechanism>PLAIN</mechanism></mechanisms>"
        )
        for attempt in range(_LOGIN_TRIES):
            answer = await stream.stanza() if attempt else answer
            if answer.tag != f"{{{_XMPP}sasl}}auth":
                raise _StreamError("not-authorized")
            with suppress(ValueError):
                _, account, password = base64.b64decode(answer.text or "").decode().split("\0")
                if self._site.accepts(account, password):
                    stream.write(f"<success xmlns='{_XMPP}sasl'/>")
                    return account
            stream.write(f"<failure xmlns='{_XMPP}sasl'><not-authorized/></failure>")
        raise _StreamError("policy-violation")

    async def _bind(self, stream: _Stream, account: str) -> None:
        request = await stream.open(f"<bind xmlns='{_XMPP}bind'/>")
        if (bind := request.find(f"{{{_XMPP}bind}}bind")) is None:
            raise _StreamError("not-authorized")
        resource = bind.findtext(f"{{{_XMPP}bind}}resource") or secrets.token_hex(8)
        stream.address = f"{account}@{DOMAIN}/{resource}"
        # Of the three ways in 7.7.2.2 this is Prosody's. An agent that lost its line must get its address back.
        if older := self._bound.get(stream.address):
            self._unbind(older)
            older.end("conflict")
        self._bound[stream.address] = stream
        stream.write(
            f"<iq type='result' id={quoteattr(request.get('id', ''))}>"
            f"<bind xmlns='{_XMPP}bind'><jid>{escape(stream.address)}</jid></bind></iq>"
        )

    def _unbind(self, stream: _Stream) -> None:
        if self._bound.get(stream.address) is stream:
            del self._bound[stream.address]
            for address in stream.directed & self._bound.keys():
                gone = Element("presence", {"type": "unavailable", "from": stream.address, "to": address})
                self._bound[address].write(_text(gone))

    def _route(self, stream: _Stream, stanza: Element) -> None:
        kind, to = stanza.tag.removeprefix("{jabber:client}"), stanza.get("to", "")
        stanza.set("from", stream.address)
        if kind == "iq" and stanza.get("type") in ("get", "set"):
            stream.write(_text(_answer(stanza)))
        elif kind in ("message", "presence") and to in self._bound:
            if kind == "presence":
                stream.directed.add(to)
            self._bound[to].write(_text(stanza))


def _answer(request: Element) -> Element:
    """An empty roster, a pong, or a refusal."""
    reply = Element("iq", {"type": "result", "id": request.get("id", ""), "to": request.get("from", "")})
    if "to" in request.attrib:
        reply.set("from", request.attrib["to"])
    if request.find("{jabber:iq:roster}query") is not None:
        SubElement(reply, "{jabber:iq:roster}query")
    elif request.find("{urn:xmpp:ping}ping") is None:
        reply.set("type", "error")
        SubElement(SubElement(reply, "error", type="cancel"), f"{{{_XMPP}stanzas}}service-unavailable")
    return reply


def _text(stanza: Element) -> str:
    return ElementTree.tostring(stanza, encoding="unicode")
