"""The server for machines without Prosody: login, routing and directed presence, on loopback, and no more."""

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


class _Stream:
    """One client's connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
        self.reader, self.writer = reader, writer
        self.address = ""
        self.directed: set[str] = set()  # Who is told when it goes.

    async def open(self, feature: str) -> Element:
        """Start the XML stream anew, offer one feature, and return the client's answer."""
        self._parser: ElementTree.XMLPullParser[Element] = ElementTree.XMLPullParser(("start", "end"))
        self._open: list[Element] = []
        self._stanzas: deque[Element] = deque()
        self._unparsed = 0
        while not self._open:
            await self._read()
        self.write(
            "<?xml version='1.0'?><stream:stream xmlns='jabber:client' version='1.0' "
            f"xmlns:stream='http://etherx.jabber.org/streams' from='{DOMAIN}' id='{secrets.token_hex(8)}'>"
            f"<stream:features>{feature}</stream:features>"
        )
        return await self.stanza()

    async def stanza(self) -> Element:
        while not self._stanzas:
            if not self._open:
                self.write("</stream:stream>")
                raise EOFError
            await self._read()
        return self._stanzas.popleft()

    def write(self, text: str) -> None:
        if self.writer.is_closing() or self.writer.transport.get_write_buffer_size() > _MOST_UNREAD_BYTES:
            self.writer.transport.abort()
        else:
            self.writer.write(text.encode())

    async def _read(self) -> None:
        data = await self.reader.read(2**16)
        self._unparsed += len(data)
        if not data or self._unparsed > _MOST_STANZA_BYTES:
            raise EOFError
        self._parser.feed(data)
        for event, element in self._parser.read_events():  # type: ignore[misc]
            assert isinstance(element, Element)
            if event == "start":
                self._open.append(element)
            elif self._open.pop() is element and len(self._open) == 1:
                self._open[0].remove(element)
                self._stanzas.append(element)
                self._unparsed = 0


class BuiltinServer:
    def __init__(self, site: Site):
        self._site = site
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(site.certificate, site.key)
        self._streams: set[_Stream] = set()
        self._bound: dict[str, _Stream] = {}

    @asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        server = await asyncio.start_server(self._serve, host, port)
        try:
            yield
        finally:
            server.close()
            for stream in self._streams:
                stream.writer.transport.abort()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream = _Stream(reader, writer)
        self._streams.add(stream)
        endings = (EOFError, OSError, ValueError, RecursionError, ElementTree.ParseError)
        with suppress(*endings, asyncio.CancelledError):
            async with asyncio.timeout(_LOGIN_SECONDS):
                account = await self._log_in(stream)
                await self._bind(stream, account)
            while (stanza := await stream.stanza()) is not None and self._site.has_account(account):
                self._route(stream, stanza)
        self._unbind(stream)
        self._streams.remove(stream)
        writer.close()

    async def _log_in(self, stream: _Stream) -> str:
        answer = await stream.open(f"<starttls xmlns='{_XMPP}tls'><required/></starttls>")
        if answer.tag != f"{{{_XMPP}tls}}starttls":
            raise EOFError
        stream.write(f"<proceed xmlns='{_XMPP}tls'/>")
        await stream.writer.start_tls(self._tls)
        answer = await stream.open(
            f"<mechanisms xmlns='{_XMPP}sasl'><mechanism>PLAIN</mechanism></mechanisms>"
        )
        _, account, password = base64.b64decode(answer.text or "").decode().split("\0")
        if not self._site.accepts(account, password):
            stream.write(f"<failure xmlns='{_XMPP}sasl'><not-authorized/></failure>")
            raise EOFError
        stream.write(f"<success xmlns='{_XMPP}sasl'/>")
        return account

    async def _bind(self, stream: _Stream, account: str) -> None:
        request = await stream.open(f"<bind xmlns='{_XMPP}bind'/>")
        resource = request.findtext(f".//{{{_XMPP}bind}}resource") or secrets.token_hex(8)
        stream.address = f"{account}@{DOMAIN}/{resource}"
        if older := self._bound.get(stream.address):
            self._unbind(older)
            older.writer.transport.abort()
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
