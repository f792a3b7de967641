"""A filter agent written from docs/protocol.md with aioxmpp. It imports neither Skerry nor SPADE.

    pip install '.[aioxmpp]'        # in a checkout of Skerry, on Python 3.11 or 3.12
    python examples/aioxmpp_filter.py invite.json

It offers `info-gain`, in plain Python: fine for a few thousand rows. Change `score` to rank in another way.
"""

import asyncio
import base64
import hashlib
import itertools
import json
import math
import secrets
import sys
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import aioxmpp
import aioxmpp.forms
from cryptography import x509
from OpenSSL import SSL, crypto

FILTER = "info-gain"


def entropy(counts):
    total = sum(counts.values())
    return -sum(n / total * math.log2(n / total) for n in counts.values() if n)


def bins(pairs):
    """Fayyad and Irani's split of sorted (value, class) pairs, as the class counts of each bin."""
    whole, left = Counter(label for _, label in pairs), Counter()
    cuts, n = [], len(pairs)
    for i, ((value, label), (following, _)) in enumerate(itertools.pairwise(pairs), 1):
        left[label] += 1
        if value < following:
            right = whole - left
            cuts.append((round((i * entropy(left) + (n - i) * entropy(right)) / n, 12), i, +left, right))
    if not cuts:
        return [whole]
    remaining, i, left, right = min(cuts)
    model = math.log2(3 ** len(whole) - 2) - len(whole) * entropy(whole)
    model += len(left) * entropy(left) + len(right) * entropy(right)
    if n * (entropy(whole) - remaining) <= math.log2(len(cuts)) + model + 1e-9:
        return [whole]
    return bins(pairs[:i]) + bins(pairs[i:])


def score(column, nominal, target):
    """Information gain in bits. Rows with no value are shared among the bins, in proportion."""
    known = sorted((value, label) for value, label in zip(column, target, strict=True) if value is not None)
    missing = Counter(label for value, label in zip(column, target, strict=True) if value is None)
    if nominal:
        groups = [Counter(label for _, label in same) for _, same in itertools.groupby(known, lambda p: p[0])]
    else:
        groups = bins(known)
    if len(groups) < 2:
        return 0.0
    for group in groups:
        share = group.total() / len(known)
        group.update({label: n * share for label, n in missing.items()})
    return entropy(Counter(target)) - sum(group.total() / len(target) * entropy(group) for group in groups)


def rank(rows):
    columns = zip(rows["columns"], rows["categories"], strict=True)
    scores = [score(column, categories is not None, rows["target"]) for column, categories in columns]
    best = sorted(range(len(scores)), key=lambda feature: -round(scores[feature], 12))[:300]
    return {"features": best, "scores": [float(f"{scores[feature]:.5g}") for feature in best]}


def client_for(invite):
    """A client that dials only the invite's host, and trusts only the invite's certificate if it has one."""

    async def nowhere(*_, **__):
        return []

    def names(certificate, host):
        alternatives = certificate.to_cryptography().extensions.get_extension_for_class(
            x509.SubjectAlternativeName
        )
        return host in alternatives.value.get_values_for_type(x509.DNSName)

    class Verifier(aioxmpp.security_layer.PKIXCertificateVerifier):
        def setup_context(self, context, transport):
            self.transport = transport
            context.set_verify(SSL.VERIFY_PEER, self.verify_callback)
            if invite["authority"] is None:
                context.set_default_verify_paths()
                return
            for certificate in x509.load_pem_x509_certificates(invite["authority"].encode()):
                context.get_cert_store().add_cert(crypto.X509.from_cryptography(certificate))

    aioxmpp.node.discover_connectors = nowhere  # It would go on to the domain's port 5222.
    aioxmpp.security_layer.check_x509_hostname = names  # Its own uses calls that pyOpenSSL has dropped.
    return aioxmpp.Client(
        aioxmpp.JID.fromstr(f"{invite['account']}/aioxmpp-{secrets.token_hex(3)}"),
        aioxmpp.make_security_layer(invite["password"])._replace(certificate_verifier_factory=Verifier),
        override_peer=[(invite["host"], invite["port"], aioxmpp.connector.STARTTLSConnector())],
    )


class FilterAgent:
    def __init__(self, invite):
        self.client = client_for(invite)
        self.directory = aioxmpp.JID.fromstr(invite["directory"])
        self.registered = False
        self.jobs = {}  # Tasks, by deal.
        self.answers = {}  # Futures, by conversation.
        self.parts = {}  # Text so far, by the number of a message that comes in parts.
        self.ended = asyncio.get_running_loop().create_future()
        self.client.stream.on_message_received.connect(self.receive)

    def send(self, performative, protocol, conversation, content, in_reply_to=None):
        fields = {
            "performative": performative,
            "protocol": protocol,
            "ontology": "skerry-1",
            "language": "json",
            "conversation-id": conversation,
            "reply-with" if performative in ("request", "query-ref") else "in-reply-to": conversation,
        } | ({"in-reply-to": in_reply_to} if in_reply_to else {})
        form = aioxmpp.forms.Data(aioxmpp.forms.DataType.FORM)
        form.title = "spade:x:metadata"
        form.fields.extend(aioxmpp.forms.Field(var=name, values=[value]) for name, value in fields.items())
        message = aioxmpp.Message(aioxmpp.MessageType.HEADLINE, to=self.directory)
        message.body[None] = json.dumps(content)
        message.xep0004_data.append(form)
        self.post(message)

    def post(self, stanza):
        with suppress(ConnectionError):  # Whatever matters is asked for again.
            self.client.enqueue(stanza)

    def receive(self, message):
        if message.from_ != self.directory or not message.xep0004_data or not message.body:
            return
        fields = {field.var: field.values[0] for field in message.xep0004_data[0].fields}
        body = message.body.any()
        if "part" in fields:
            number, offset, total = map(int, fields["part"].split())
            self.parts[number] = body = self.parts.get(number, "")[:offset] + body
            if len(body) < total:
                return
            del self.parts[number]
        self.hear(fields["conversation-id"], fields.get("reply-with"), json.loads(body))

    def hear(self, conversation, reply_with, content):
        match content["type"]:
            case "registered":
                self.registered = True
                print(f"Joined as {self.client.local_jid}", flush=True)
            case "lapsed":
                self.registered = False
            case "job":
                self.send("agree", "fipa-request", conversation, {"type": "agree"})
                if content["deal"] not in self.jobs:
                    self.jobs[content["deal"]] = job = asyncio.create_task(self.work(conversation, content))
                    job.add_done_callback(lambda _: self.jobs.pop(content["deal"]))
            case "recall":
                if content["deal"] in self.jobs:
                    self.jobs[content["deal"]].cancel()
                self.send("inform", "fipa-request", conversation, {"type": "done"}, reply_with)
            case "stop":
                self.ended.set_result(0)
            case "refuse" | "not-understood" if conversation.startswith("register"):
                self.ended.set_result(content["reason"])
            case _ if conversation in self.answers:
                self.answers.pop(conversation).set_result(content)

    async def ask(self, query):
        conversation = secrets.token_hex(8)
        self.answers[conversation] = answer = asyncio.get_running_loop().create_future()
        while not answer.done():
            self.send("query-ref", "fipa-query", conversation, query)
            await asyncio.wait([answer], timeout=2)
        if "reason" in answer.result():
            raise LookupError(answer.result()["reason"])
        return answer.result()

    async def work(self, conversation, job):
        search = job["task"]["search"]
        try:
            blob, data = (await self.ask({"type": "rows", "run": job["run"], "search": search}))["blob"], b""
            while len(data) < blob["size"]:
                chunk = await self.ask({"type": "fetch", "sha256": blob["sha256"], "offset": len(data)})
                data += base64.b64decode(chunk["data"])
            if hashlib.sha256(data).hexdigest() != blob["sha256"]:
                raise LookupError("The rows do not match their SHA-256.")
            # In a thread, so that the lease is renewed meanwhile.
            found = await asyncio.to_thread(rank, json.loads(zlib.decompress(data)))
        except (
            Exception
        ) as error:  # A failure would end the run. After a refusal, another agent takes the task.
            self.send("refuse", "fipa-request", conversation, {"type": "refuse", "reason": str(error)})
        else:
            ranking = {"type": "ranking", "search": search, "filter": FILTER, **found}
            self.send("inform", "fipa-request", conversation, {"type": "finished", "result": ranking})
            print(f"Ranked search {search} of run {job['run']}.", flush=True)

    async def live(self):
        self.client.on_stream_established.connect(lambda: setattr(self, "registered", False))
        async with self.client.connected():
            while not self.ended.done():
                if self.registered:
                    status = {"type": "status", "holding": list(self.jobs)}
                    self.send("inform", "skerry-lease", secrets.token_hex(8), status)
                else:
                    self.post(aioxmpp.Presence(type_=aioxmpp.PresenceType.AVAILABLE, to=self.directory))
                    service = {"type": "register", "role": "filter", "offers": [FILTER]}
                    self.send("request", "fipa-request", f"register-{secrets.token_hex(8)}", service)
                await asyncio.wait([self.ended], timeout=2)
        return self.ended.result()


async def main(path):
    return await FilterAgent(json.loads(Path(path).read_text())).live()


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1])))
