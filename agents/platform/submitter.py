"""Submits a run to a standing platform, and follows it into a ledger on this machine."""

import asyncio
import itertools
from collections.abc import Callable
from pathlib import Path

from ...protocols.checks import misfit
from ...protocols.journal import Origin
from ...protocols.news import findings_after, marks_of
from ...protocols.wire import contents as c
from ...protocols.wire.acl import new_conversation
from ...protocols.wire.transfer import blob_of
from ...selection.errors import InputError
from ...selection.records import Finding
from ...selection.run import packing
from ...selection.run.ledger import Ledger
from ..directory import run_id
from ..invite import Invite
from ..launch.background import Background
from ..procedure import build
from .client import Client, Silent

_POLL_SECONDS = 0.3


def run_on_platform(
    ledger: Ledger,
    invite: Path,
    *,
    origin: Origin | None = None,
    record: Callable[[Finding], object] | None = None,
    watch: Callable[[], None] | None = None,
    say: Callable[[str], None] | None = None,
) -> None:
    """Block until the ledger is finished. On KeyboardInterrupt the run is cancelled on the platform too.

    `record` takes the place of `ledger.record`. It and `say` are called from another thread.
    """
    login, packed = Invite.read(Path(invite)), packing.pack(ledger.problem)

    async def main() -> None:
        async with Client(login, say or (lambda text: None)) as client:
            following = _Following(client, ledger, packed, origin or Origin(), record or ledger.record)
            try:
                await following.to_the_end()
            finally:
                if not ledger.finished:
                    client.post(new_conversation(login.directory, c.CancelRun(following.run)))

    with Background(main) as background:
        background.wait(watch=watch)


class _Following:
    def __init__(
        self,
        client: Client,
        ledger: Ledger,
        packed: bytearray,
        origin: Origin,
        record: Callable[[Finding], object],
    ):
        self.run = run_id()
        self._client, self._ledger, self._origin, self._record = client, ledger, origin, record
        self._blob = blob_of(packed)
        self._said = ""
        client.core.offered[self._blob.sha256] = packed

    async def to_the_end(self) -> None:
        await self._submit()
        self._client.say(f"Submitted as run {self.run}.")
        while not self._ledger.finished:
            try:
                news = await self._client.ask(c.Follow(self.run, marks_of(self._ledger)))
                if isinstance(news, c.News):
                    await self._take(news)
                else:
                    await self._submit()
            except Silent:
                self._say("Waiting for the directory.")

    async def _submit(self) -> None:
        findings = tuple(itertools.chain.from_iterable(findings_after(self._ledger.accounts)))
        await self._client.ask(c.Submit(self.run, build(), self._blob, self._origin, findings), c.Agree)

    async def _take(self, news: c.News) -> None:
        for finding in news.findings:
            if fault := misfit(self._ledger, finding):
                raise RuntimeError(f"The platform sent a finding that does not fit the run: {fault}.")
            self._record(finding)
        if news.state in ("failed", "cancelled") and not news.findings:
            reason = news.waiting or "The run was cancelled on the platform."
            raise InputError(reason) if news.bad_input else RuntimeError(reason)
        if news.state in ("queued", "running"):
            self._say(news.waiting)
        if news.state != "complete" or not news.findings:
            await asyncio.sleep(_POLL_SECONDS)

    def _say(self, text: str) -> None:
        if text and text != self._said:
            self._client.say(text)
        self._said = text
