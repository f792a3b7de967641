"""What the directory and the agents answer, driven without sockets."""

import dataclasses
import json
import re
import typing
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from simulation import DIRECTORY, VERSION, RunStore, World, answer
from skerry.agents.step_runner import StepRunner
from skerry.protocols.directory.runs import Admit
from skerry.protocols.directory.sniffer import Sniffer
from skerry.protocols.journal import Origin
from skerry.protocols.news import findings_after, marks_of
from skerry.protocols.wire import acl, limits
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.transfer import blob_of, chunk_of
from skerry.selection.data.settings import Settings
from skerry.selection.errors import InputError
from skerry.selection.records import Outcome, Ranking
from skerry.selection.run.definition import define_problem
from skerry.selection.run.epoch_span import Turn
from skerry.selection.run.serial import solve
from support import ROOT, planted

CLIENT = "agents@skerry/client"


@pytest.fixture(scope="module")
def problem():
    return define_problem(planted(rows=60, features=20), Settings(learner="nb", evaluations=600, outer=2))


@pytest.fixture(scope="module")
def undisturbed(problem):
    return answer(solve(problem))


def states(world):
    return {listing.address: listing.state for listing in world.core.listings()}


def test_services_are_found_by_role_and_offer_until_they_deregister():
    world = World()
    island, chi2, _ = world.join(), world.join("filter", ("chi2",)), world.join("filter", ("su",))
    world.pass_time(1)

    def found(**query):
        return [listing.address for listing in world.ask(c.Search(**query))[0].agents]

    assert len(found()) == 4
    assert found(role="island") == [island]
    assert found(role="filter", offer="chi2") == [chi2]
    world.kill(chi2, noticed=False)
    world.send(chi2, acl.opening(DIRECTORY, "bye", c.Deregister()))
    assert found(offer="chi2") == []


def test_a_lease_runs_out_in_silence_and_is_taken_again_on_waking():
    world = World()
    agent = world.join()
    world.pass_time(1)
    world.freeze(agent, limits.LEASE + 3)
    world.pass_time(limits.LEASE - 1.5)
    assert agent in states(world)
    world.pass_time(3)
    assert agent not in states(world)
    world.pass_time(4)
    assert agent in states(world)


def test_an_agent_keeps_its_label_and_no_other_gets_it():
    world = World()
    agents = []
    for _ in range(3):
        agents.append(world.join())
        world.pass_time(1)
    world.kill(agents[0])
    world.ask(c.Control("stop", "agent 2"), seconds=1)
    assert {"agent 1 was lost.", "agent 2 was stopped."} <= set(world.said)
    absent = [(listing.label, listing.state) for listing in world.core.roster.absent()]
    assert absent == [("agent 1", "lost"), ("agent 2", "stopped")]
    newcomer = world.join()
    world.restart_server()
    world.pass_time(61)
    labels = {listing.address: listing.label for listing in world.core.listings(role="island")}
    assert labels == {agents[2]: "agent 3", newcomer: "agent 4"}
    assert [listing.label for listing in world.core.roster.absent()] == ["agent 1"]


def test_a_directory_that_was_itself_stalled_drops_nobody():
    world = World()
    agent = world.join()
    world.pass_time(1)
    world.core.tick(world.now + 3 * limits.LEASE)
    assert agent in states(world)


def test_a_subscriber_hears_of_each_change_until_it_cancels_or_its_lease_ends():
    world = World()

    def heard():
        return [len(m.content.agents) for _, m in world.elsewhere if isinstance(m.content, c.Agents)]

    subscription = acl.opening(DIRECTORY, "islands", c.Subscribe(role="island"))
    world.send(CLIENT, subscription)
    world.pass_time(1)
    agent = world.join()
    world.join("filter", ("su",))
    world.pass_time(1)
    world.kill(agent)
    world.pass_time(1)
    assert heard() == [0, 1, 0]
    world.send(CLIENT, acl.opening(DIRECTORY, "islands", c.Unsubscribe()))
    world.join()
    world.pass_time(1)
    world.send(CLIENT, subscription)
    world.pass_time(limits.LEASE + 1)
    world.join()
    world.pass_time(1)
    assert heard() == [0, 1, 0, 1]


def test_a_paused_agent_gets_no_work_and_the_run_says_why_it_waits(problem, undisturbed):
    world = World(problem)
    agent = world.join()
    world.until(lambda: world.store.journal)
    assert world.ask(c.Control("pause", acl.name_of(agent))) == [c.Agree(), c.Done()]
    found = len(world.store.journal)
    world.restart_server()
    world.pass_time(30)
    assert (states(world)[agent], len(world.store.journal)) == ("paused", found)
    assert "paused" in world.core.waiting
    world.ask(c.Control("resume", agent))
    assert world.finish() == undisturbed
    assert world.ask(c.Control("stop", agent), seconds=1) == [c.Agree(), c.Done()]
    assert world.endings == {agent: None}
    assert isinstance(*world.ask(c.Control("stop", agent)), c.Refuse)


def test_an_agent_of_another_version_is_refused_with_the_reason():
    world = World()
    agent = world.join(version="0.0.9")
    world.pass_time(1)
    assert f"It has Skerry 0.0.9, and the platform has {VERSION}" in str(world.endings[agent])


@pytest.mark.parametrize("standing", [True, False])
def test_an_agent_without_the_users_estimator_is_told_and_gets_no_table(standing):
    world = World(define_problem(planted(), Settings(learner="mine:make")), standing=standing)
    agent = world.join(offers=("other:make",))
    world.pass_time(5)
    told = states(world)[agent] + " ".join(world.said) if standing else str(world.endings[agent])
    assert "refused" in told
    assert "--learner mine:make" in told
    assert not world.kinds["job"]


def test_an_account_with_no_invite_gets_nothing(problem):
    world, stranger = World(problem), "stranger@skerry/x"
    world.core.presence(stranger, True, 0)
    sha256 = world.run.blob.sha256
    for content in (c.Register("island", (), VERSION), c.Search(), c.Fetch(sha256, 0), c.CancelRun("one")):
        assert isinstance(*world.ask(content, stranger), c.Refuse)
    assert not world.run.ended


def test_only_the_directory_can_give_an_agent_orders():
    world = World()
    agent = world.join()
    world.send(CLIENT, acl.opening(agent, "stop", c.Stop("Go.")))
    world.pass_time(1)
    assert isinstance(world.elsewhere[-1][1].content, c.Refuse)
    assert agent in world.hosts


def test_migrants_and_answers_from_an_agent_that_was_not_dealt_them_are_dropped(problem, undisturbed):
    world = World(problem)

    def forge(sender, message):
        content = message.content
        if sender != CLIENT and isinstance(content, c.Migration):
            wrong = replace(content.migrant, subset=bytes(255 - b for b in content.migrant.subset))
            for epoch in (wrong.epoch, wrong.epoch + 1):
                forged = replace(content, migrant=replace(wrong, epoch=epoch))
                world._at(0.004, lambda f=forged: world.send(CLIENT, dataclasses.replace(message, content=f)))
        elif isinstance(content, c.Job):
            world.send(CLIENT, acl.Acl(DIRECTORY, message.conversation, c.Failure("No."), "fipa-request"))
        return message

    world.tamper = forge
    world.join(), world.join()
    assert world.finish() == undisturbed


SPOILERS = {
    "another search": lambda r: isinstance(r, Ranking) and replace(r, search=r.search + 1),
    "no such feature": lambda r: isinstance(r, Ranking) and replace(r, features=(20,), scores=(1.0,)),
    "another kind": lambda r: isinstance(r, Ranking) and c.Evolved(()),
    "island missing": lambda r: isinstance(r, c.Evolved) and c.Evolved(r.islands[1:]),
    "wrong epoch": lambda r: (
        isinstance(r, c.Evolved) and c.Evolved(tuple(replace(i, epoch=99) for i in r.islands))
    ),
    "short subsets": lambda r: (
        isinstance(r, c.Evolved) and c.Evolved(tuple(replace(i, population=b"x") for i in r.islands))
    ),
    "no such choice": lambda r: isinstance(r, Outcome) and replace(r, choice=len(r.front)),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_an_answer_that_does_not_fit_its_task_is_not_used(spoil, problem, undisturbed):
    world = World(problem)
    faulty = world.join()

    def tamper(sender, message):
        if (
            sender == faulty
            and isinstance(message.content, c.Finished)
            and (bad := spoil(message.content.result))
        ):
            return dataclasses.replace(message, content=c.Finished(bad))
        return message

    world.tamper = tamper
    world.until(lambda: states(world).get(faulty) == "refused", seconds=60)
    assert any("was not used" in line for line in world.said)
    world.join()
    assert world.finish() == undisturbed


def test_a_table_that_changes_on_the_way_is_not_used(problem):
    world = World(problem)

    def flip(sender, message):
        if isinstance(chunk := message.content, c.Chunk):
            return dataclasses.replace(message, content=replace(chunk, data=chunk.data[::-1]))
        return message

    world.tamper = flip
    world.join()
    world.pass_time(5)
    assert "does not match its SHA-256" in world.core.waiting
    assert not world.store.journal


@pytest.mark.parametrize(("raised", "ending"), [(InputError, InputError), (ZeroDivisionError, RuntimeError)])
def test_a_task_that_raises_ends_its_run_and_the_next_goes_on(raised, ending, problem, undisturbed):
    class Faulty(StepRunner):
        def do(self, step):
            if isinstance(step.action, Turn) and not world.run.ended:
                raise raised("The cause.")
            return super().do(step)

    world, store = World(problem), RunStore(problem)
    second = world.queue("two", store)
    world.join(runner=Faulty())
    world.until(lambda: second.ended)
    assert (world.run.state, type(world.run.error)) == ("failed", ending)
    assert "The cause." in str(world.run.error)
    assert answer(store.ledger) == undisturbed


def test_rankings_go_to_the_filter_agent_that_offers_them(problem, undisturbed):
    world, rankers = World(problem), {}

    def watch(sender, message):
        if isinstance(message.content, c.Finished) and isinstance(message.content.result, Ranking):
            rankers[message.content.result.search, message.content.result.filter] = sender
        return message

    world.tamper = watch
    gain = world.join("filter", ("info-gain",))
    world.pass_time(1)
    island = world.join()
    assert world.finish() == undisturbed
    assert (rankers[0, "info-gain"], rankers[1, "info-gain"], rankers[0, "relieff"]) == (gain, gain, island)


def test_a_filter_agent_is_sent_no_test_row(problem):
    world = World(problem)
    (where,) = world.ask(c.Rows("one", 1))
    (chunk,) = world.ask(c.Fetch(where.blob.sha256, 0))
    rows = json.loads(zlib.decompress(chunk.data))
    assert rows["columns"] == problem.table.values[problem.outer[0][0]].T.tolist()
    assert isinstance(*world.ask(c.Rows("one", 3)), c.Refuse)


def test_a_submitted_table_is_fetched_in_chunks_and_verified():
    for sent, state in ((bytes(500_000), "receiving"), (bytes(499_999) + b"x", "failed")):
        world = World()
        assert world.ask(c.Submit("r", VERSION, blob_of(bytes(500_000)), Origin())) == [c.Agree()]
        for _ in range(3):
            fetch = world.elsewhere[-1][1]
            world.send(
                CLIENT, dataclasses.replace(fetch.reply(chunk_of(sent, fetch.content)), peer=DIRECTORY)
            )
            world.pass_time(0.1)
        assert world.core.queue.runs["r"].state == state
        assert [e.data for e in world.effects if isinstance(e, Admit)] == [sent] * (state == "receiving")


def test_submissions_past_a_limit_are_refused_at_once():
    world = World()

    def reply(run, size, version=VERSION):
        return world.ask(c.Submit(run, version, c.Blob("0" * 64, size), Origin()))[0]

    assert f"{limits.MOST_TABLE:,}" in reply("huge", limits.MOST_TABLE + 1).reason
    assert "0.0.9" in reply("old", 1, "0.0.9").reason
    assert all(reply(f"r{n}", 1) == c.Agree() for n in range(limits.MOST_QUEUED))
    assert "full" in reply("more", 1).reason
    world.pass_time(limits.UPLOAD_SILENCE + 1)
    assert reply("more", 1) == c.Agree()


def test_a_flood_is_refused_once_and_others_are_still_answered():
    world = World()
    for n in range(3 * limits.MOST_PER_SECOND):
        world.send("agents@skerry/loud", acl.opening(DIRECTORY, str(n), c.ListRuns()))
    assert isinstance(*world.ask(c.Search()), c.Agents)
    assert (world.kinds["runs"], world.kinds["refuse"]) == (limits.MOST_PER_SECOND, 1)


def test_runs_go_in_order_and_a_cancelled_one_is_skipped(problem, undisturbed):
    world, last = World(problem), RunStore(problem)
    skipped, third = world.queue("two", RunStore(problem)), world.queue("three", last)
    assert "behind 2" in world.ask(c.Follow("three", ()))[0].waiting
    assert world.ask(c.CancelRun("two")) == [c.Agree(), c.Done()]
    world.join()
    world.until(lambda: last.journal)
    assert (world.run.state, skipped.state, skipped.progress) == ("complete", "cancelled", 0)
    world.until(lambda: third.ended)
    assert answer(last.ledger) == undisturbed


def test_a_submitter_catches_up_from_any_point(problem, undisturbed):
    world = World(problem)
    world.join()
    world.finish()
    for known in range(len(world.store.journal)):
        mirror = RunStore(problem, world.store.journal[:known])
        for findings in findings_after(world.store.ledger.accounts, marks_of(mirror.ledger)):
            for finding in findings:
                mirror.record(finding)
        assert answer(mirror.ledger) == undisturbed


def test_the_sniffer_samples_a_flood_and_keeps_the_rare_message():
    sniffer = Sniffer()
    for _ in range(1000):
        sniffer.see(5.0, "a", "b", acl.opening("b", "x", c.Agree()), 1)
    status = c.Status(migrants=7, flights=(c.Flight(0.5, "c", 3),))
    sniffer.see(5.5, "a", "b", acl.opening("b", "lease", status), 1)
    migrant = sniffer.since(0)[-1]
    assert (migrant.kind, migrant.sender, migrant.receiver, migrant.time) == ("migrant", "a", "c", 5.0)
    assert (sniffer.seen, sniffer.kept) == (1008, 10)
    assert sniffer.since(migrant.serial) == []


KINDS = [kind.__struct_config__.tag for kind in typing.get_args(c.AnyContent)]
FIELDS = sorted({field for kind in typing.get_args(c.AnyContent) for field in kind.__struct_encode_fields__})
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 2**70)
    | st.sampled_from(["one", "island", "stop", "0" * 64, "\0"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@given(
    st.lists(
        st.tuples(st.sampled_from(typing.get_args(c.AnyContent)), st.lists(VALUES, max_size=5)), min_size=20
    )
)
def test_no_content_harms_the_directory_or_an_agent(problem, messages):
    world = World(problem)
    agent = world.join()
    world.pass_time(0.1)
    for kind, values in messages:
        metadata, _ = acl.encode(acl.opening(DIRECTORY, "x", c.Done()), 0)
        content = {
            "type": kind.__struct_config__.tag,
            **dict(zip(kind.__struct_encode_fields__, values, strict=False)),
        }
        try:
            message = acl.decode(CLIENT, metadata | {"performative": kind.performative}, json.dumps(content))
        except acl.Malformed:
            continue
        for core in (world.core, world.hosts[agent]):
            core.hear(message, world.now)
    world.pass_time(0.25)
    assert agent in states(world)
    assert world.run.state != "failed"


def test_the_protocol_page_names_every_message_and_field():
    page = (ROOT / "docs" / "protocol.md").read_text()
    quoted = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    assert {*KINDS, *FIELDS, *acl.FIELDS} <= quoted
