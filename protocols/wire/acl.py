"""FIPA ACL messages, and their form on the wire: SPADE's metadata and a JSON body."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import msgspec

from .contents import AnyContent, Content, NotUnderstood, Refuse, line
from .limits import PATIENCE

ONTOLOGY = "skerry-1"
LANGUAGE = "json"
FIELDS = (
    *("performative", "protocol", "ontology", "language"),
    *("conversation-id", "reply-with", "in-reply-to", "reply-by", "part"),
)
ASKING = ("request", "query-ref", "subscribe", "cancel")  # The performatives that must be answered.
_MOST_FIELD = 200
_DECODER: msgspec.json.Decoder[Content] = msgspec.json.Decoder(AnyContent)


@dataclass(frozen=True)
class Acl:
    """`peer` is the sender of a message that was heard, and the receiver of one to be sent."""

    peer: str
    conversation: str
    content: Content
    protocol: str
    reply_with: str = ""
    in_reply_to: str = ""

    def reply(self, content: Content) -> "Acl":
        return Acl(self.peer, self.conversation, content, self.protocol, in_reply_to=self.reply_with)

    def under(self, parent: str) -> "Acl":
        """An opening message whose conversation is unique only within another, and so is named after that."""
        name = f"{parent}-{self.conversation}"
        return replace(self, conversation=name, reply_with=name)


def unique(topic: str) -> str:
    """A conversation id that no other agent, run or restart has."""
    return f"{topic}-{secrets.token_hex(8)}"


def new_conversation(receiver: str, content: Content) -> Acl:
    return opening(receiver, unique(content.kind), content)


def opening(receiver: str, conversation: str, content: Content) -> Acl:
    """A cancel shares the conversation of what it cancels, so their answers differ in `in-reply-to`."""
    reply_with = conversation if content.performative in ASKING else ""
    if content.performative == "cancel":
        reply_with = f"cancel-{conversation}"
    return Acl(receiver, conversation, content, content.protocol, reply_with)


def account_of(address: str) -> str:
    return address.partition("/")[0]


def name_of(address: str) -> str:
    """Enough for a person to tell agents apart."""
    return address.partition("/")[2] or address


class Malformed(ValueError):
    pass


def encode(message: Acl, time: float) -> tuple[dict[str, str], str]:
    """Metadata and body. `time` is the wall clock."""
    metadata = {
        "performative": message.content.performative,
        "protocol": message.protocol,
        "ontology": ONTOLOGY,
        "language": LANGUAGE,
        "conversation-id": message.conversation,
        "in-reply-to": message.in_reply_to,
        "reply-with": message.reply_with,
    }
    if message.reply_with:
        metadata["reply-by"] = (
            datetime.fromtimestamp(time + PATIENCE, UTC).strftime("%Y%m%dT%H%M%S%f")[:-3] + "Z"
        )
    # JSON allows these two characters and XML does not.
    body = (
        msgspec.json.encode(message.content)
        .decode()
        .replace("\ufffe", "\\ufffe")
        .replace("\uffff", "\\uffff")
    )
    return {field: value for field, value in metadata.items() if value}, body


def decode(sender: str, metadata: Mapping[str, str], body: str) -> Acl:
    try:
        content = _DECODER.decode(body)
    except (msgspec.DecodeError, RecursionError) as error:
        _check_vocabulary(metadata)
        raise Malformed(f"Its content is not valid: {str(error)[:200]}.") from error
    # Every version must be able to say why it will not talk.
    if not isinstance(content, Refuse | NotUnderstood):
        _check_vocabulary(metadata)
    if metadata.get("performative") != content.performative:
        raise Malformed(f'The performative of "{content.kind}" must be {content.performative}.')
    if not metadata.get("conversation-id") or any(len(value) > _MOST_FIELD for value in metadata.values()):
        raise Malformed(f"It needs a conversation-id, and no field over {_MOST_FIELD} characters.")
    return _heard(sender, metadata, content)


def objection(sender: str, metadata: Mapping[str, str], content: Refuse | NotUnderstood) -> Acl | None:
    """The answer to a message that was not decoded. There is none to an objection, or two agents would loop."""
    if metadata.get("performative") in ("not-understood", "refuse", "failure"):
        return None
    return _heard(sender, metadata, content).reply(content)


def _heard(sender: str, metadata: Mapping[str, str], content: Content) -> Acl:
    conversation, protocol, reply_with, in_reply_to = (
        metadata.get(field, "")[:_MOST_FIELD]
        for field in ("conversation-id", "protocol", "reply-with", "in-reply-to")
    )
    return Acl(sender, conversation or "none", content, protocol or content.protocol, reply_with, in_reply_to)


def _check_vocabulary(metadata: Mapping[str, str]) -> None:
    for field, ours in (("ontology", ONTOLOGY), ("language", LANGUAGE)):
        if (theirs := metadata.get(field)) != ours:
            raise Malformed(line(f"The {field} here is {ours}, not {str(theirs)[:40]}."))
