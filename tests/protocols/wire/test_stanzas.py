"""Messages on the wire: their fields, their parts and their pace."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.protocols.wire import acl
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.limits import MOST_MESSAGE
from skerry.protocols.wire.stanzas import NEVER_SPLIT, Inbox, Outbox, Stanza

METADATA, BODY = acl.encode(acl.opening("b", "talk", c.Control("pause", "x")), 86_400.25)


def message(body, conversation="talk"):
    return Stanza("b", METADATA | {"conversation-id": conversation}, body)


def drained(outbox, rate=1e9):
    """Each frame, with the time by which a server that reads so many bytes a second has read it."""
    now = 0.0
    while outbox:
        while frame := outbox.take():
            now += (len(frame.body) + 700) / rate
            yield now, frame
        now += 0.003
        outbox.confirm(now)


def test_a_request_has_every_fipa_field_and_its_answer_refers_to_it():
    assert METADATA == {
        "performative": "request",
        "protocol": "fipa-request",
        "ontology": "skerry-1",
        "language": "json",
        "conversation-id": "talk",
        "reply-with": "talk",
        "reply-by": "19700102T000002250Z",
    }
    answer, _ = acl.encode(acl.decode("a", METADATA, BODY).reply(c.Agree()), 0)
    assert (answer["performative"], answer["protocol"], answer["in-reply-to"]) == (
        "agree",
        "fipa-request",
        "talk",
    )


@given(st.text(max_size=200))
def test_any_text_travels_as_characters_that_xml_allows(text):
    text += "\x00\x1b\r\ufffe\uffff"
    metadata, body = acl.encode(acl.opening("b", "talk", c.Notice(text)), 0)
    assert not any(character < " " or character in "\ufffe\uffff" for character in body)
    assert acl.decode("a", metadata, body).content.text == text


@pytest.mark.parametrize(
    ("changes", "body", "cause"),
    [
        ({}, "not json", "not valid"),
        ({}, "[" * 100_000, "not valid"),
        ({}, '{"type": "os.system"}', "not valid"),
        ({}, '{"type": "control", "action": "format", "address": "x"}', "not valid"),
        ({}, '{"type": "cancel-run", "run": "../../x"}', "not valid"),
        ({"performative": "inform"}, BODY, "must be request"),
        ({"ontology": "skerry-2"}, BODY, "skerry-1, not skerry-2"),
        ({"language": "fipa-sl"}, "(done)", "json, not fipa-sl"),
        ({"conversation-id": ""}, BODY, "conversation-id"),
        ({"reply-with": "x" * 201}, BODY, "200 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_message_is_named_as_such(changes, body, cause):
    with pytest.raises(acl.Malformed, match=cause):
        acl.decode("a", METADATA | changes, body)


def test_nobody_objects_to_an_objection():
    assert acl.objection("a", METADATA, c.NotUnderstood("What?")).in_reply_to == "talk"
    assert acl.objection("a", {"performative": "not-understood"}, c.NotUnderstood("What?")) is None


@given(st.lists(st.integers(1, 300_000), max_size=6), st.sampled_from([3e3, 1e9]))
def test_parts_are_small_and_join_to_what_was_sent(lengths, rate):
    outbox, inbox = Outbox(), Inbox()
    bodies = [(f"{n}é" + "".join(map(str, range(997))) * 110)[:length] for n, length in enumerate(lengths)]
    for n, body in enumerate(bodies):
        outbox.put(message(body, str(n)))
    frames = [frame for _, frame in drained(outbox, rate)]
    assert sorted(filter(None, map(inbox.add, frames))) == sorted(bodies)
    assert all(len(frame.body) <= 48 * 1024 for frame in frames)


@pytest.mark.parametrize("rate", [3_000, 10_000])
def test_on_a_slow_server_a_short_message_never_waits_long_behind_a_table(rate):
    outbox, asked, waits = Outbox(), 0.0, []
    outbox.put(message("x" * 500_000))
    for now, frame in drained(outbox, rate):
        if frame.body == "alive":
            waits.append(now - asked)
        elif outbox and len(waits) < 50:
            asked = now
            outbox.put(message("alive"))
    assert len(waits) == 50
    assert max(waits) < 2.5


def test_a_long_message_on_its_way_is_not_sent_again():
    outbox, long = Outbox(), message("x" * (NEVER_SPLIT + 1))
    outbox.put(long), outbox.put(long)
    assert outbox.take() == long
    outbox.put(long)
    assert not outbox
    outbox.confirm(1.0)
    outbox.put(long)
    assert outbox.take() == long


def test_answers_that_nobody_reads_do_not_pile_up_for_ever():
    outbox, body = Outbox(), "x" * MOST_MESSAGE
    for n in range(100):
        outbox.put(message(body, str(n)))
    assert (
        len({frame.metadata["conversation-id"] for _, frame in itertools.islice(drained(outbox), 200)}) == 4
    )


def test_a_message_with_a_part_missing_is_dropped_and_one_too_long_is_refused_at_its_first():
    def part(text, body="ab"):
        return Stanza("a", METADATA | {"part": text}, body)

    inbox = Inbox()
    assert [inbox.add(part(text)) for text in ("1 0 6", "1 4 6", "1 2 6")] == [None] * 3
    with pytest.raises(acl.Malformed, match="limit"):
        inbox.add(part(f"2 0 {MOST_MESSAGE + 1}"))
    with pytest.raises(acl.Malformed, match="three whole numbers"):
        inbox.add(part("2 -1 5"))
