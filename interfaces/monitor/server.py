"""The monitor's HTTP server. It runs on the directory's event loop, and listens on loopback alone."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from ...agents.run_folder import PROBLEM, REPORT, RunFolder
from ...selection.errors import InputError
from ..reports.document import standalone
from ..reports.report import facts_of, render
from .snapshot import RUN_STATES, Snapshots

if TYPE_CHECKING:
    from ...agents.platform.view import View

TICK_SECONDS = 0.5
MOST_PAGES = 16
MOST_HIDDEN = 3  # A browser has six connections to a host, and tabs that are in view need theirs.
_LOOPBACK = {"127.0.0.1", "localhost", "[::1]"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _Action(msgspec.Struct, frozen=True):
    action: str
    target: str = ""  # An agent's address, or a run's id.


@asynccontextmanager
async def serving(
    view: "View", port: int = 0, lively: bool = False, start_page: Sequence[web.RouteDef] = ()
) -> AsyncIterator[str]:
    """Gives the page's address, which holds the token. A `lively` page redraws without sparing the processor.

    The routes of a `start_page` are behind the same token.
    """
    monitor = _Monitor(view, {"lively": lively, "startPage": bool(start_page), "runStates": RUN_STATES})
    monitor.app.add_routes(start_page)
    runner = web.AppRunner(monitor.app, access_log=None, shutdown_timeout=0.15, handler_cancellation=True)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise InputError(f"The monitor cannot listen on port {port}: {cause}. Choose another.") from error
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/?token={monitor.token}"
    finally:
        monitor.closing.set()
        await runner.cleanup()


class _Monitor:
    def __init__(self, view: "View", facts: dict[str, object]):
        self.token = secrets.token_urlsafe(18)
        self.closing = asyncio.Event()
        self.app = web.Application(middlewares=[self._guard], client_max_size=4096)
        self.app.on_response_prepare.append(_add_headers)
        self.app.add_routes(
            [
                web.get("/", self._page),
                web.get("/events", self._events, allow_head=False),
                web.get("/report", self._report),
                web.post("/act", self._act),
            ]
        )
        self._view = view
        self._facts = facts
        self._snapshots = Snapshots(view)
        self._streams = {False: 0, True: 0}  # By whether their tab is hidden.

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        name, _, port = host.rpartition(":")
        # Any port will do, so that the page works through an ssh tunnel.
        if (name if port.isdigit() else host) not in _LOOPBACK:
            raise web.HTTPForbidden(text="The monitor answers only to 127.0.0.1 and localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The monitor does not answer other sites.")
        if not secrets.compare_digest(
            request.query.get("token", "").encode(errors="replace"), self.token.encode()
        ):
            raise web.HTTPForbidden(text="Open the whole address that Skerry printed, with its token.")
        return await handler(request)

    async def _page(self, _: web.Request) -> web.Response:
        return web.Response(text=standalone("monitor", self._facts), content_type="text/html")

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """A snapshot every tick, and a last one that says so. A page that reads slowly just gets fewer.

        A hidden tab gets the last alone.
        """
        try:
            search = int(request.query["search"]) if request.query.get("search") else None
            serial = int(request.query.get("since", 0))
        except ValueError:
            raise web.HTTPBadRequest(text="search and since must be whole numbers.") from None
        hidden = bool(request.query.get("hidden"))
        if hidden and self._streams[True] >= MOST_HIDDEN:
            raise web.HTTPNoContent
        if not hidden and self._streams[False] >= MOST_PAGES:
            raise web.HTTPTooManyRequests(text=f"{MOST_PAGES} pages are watching already.")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._streams[hidden] += 1
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                last = False
                while not last:
                    last = self.closing.is_set()
                    if hidden and not last:
                        await response.write(b":\n\n")  # Only a write shows that the tab was closed.
                    else:
                        snapshot = self._snapshots.take(search, serial)
                        snapshot |= {"last": last, "reportPage": self._parting_report() if last else None}
                        serial = max((message.serial for message in snapshot["messages"]), default=serial)
                        await response.write(b"data: " + msgspec.json.encode(snapshot) + b"\n\n")
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self.closing.wait(), TICK_SECONDS)
        finally:
            self._streams[hidden] -= 1
        return response

    def _parting_report(self) -> str | None:
        """A run's process exits as the run ends, and a page may not open a file. So it is handed the report."""
        view = self._view
        if view.standing or not view.folder or any(run.state == "failed" for run in view.runs()):
            return None
        return _report_so_far(view.folder)

    async def _report(self, request: web.Request) -> web.StreamResponse:
        """Of the run going on, as far as it has come, or of a past one."""
        folder, asked = self._view.folder, request.query.get("run")
        if asked is None and folder:
            return web.Response(text=_report_so_far(folder), content_type="text/html")
        for run in self._view.runs():
            if run.id == asked and run.folder and (Path(run.folder) / REPORT).is_file():
                return web.FileResponse(Path(run.folder) / REPORT)
        raise web.HTTPNotFound(text="That run has no report.")

    async def _act(self, request: web.Request) -> web.Response:
        """A refusal is an ordinary answer, which the page shows."""
        view = self._view
        actions = {
            "add": lambda _: view.add_island(),
            "pause": view.pause,
            "resume": view.resume,
            "stop": view.stop,
            "cancel": view.cancel,
        }
        try:
            asked = msgspec.json.decode(await request.read(), type=_Action)
            action = actions[asked.action]
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError):
            raise web.HTTPBadRequest(
                text=f'Send {{"action": ..., "target": ...}} with one of: {", ".join(actions)}.'
            ) from None
        try:
            action(asked.target)
        except InputError as error:
            return web.json_response({"refused": str(error)})
        return web.json_response({})


def _report_so_far(folder: RunFolder) -> str:
    """The file may be that of an earlier interruption, until the run is complete and its problem is gone."""
    written = folder.path / REPORT
    if written.exists() and not (folder.path / PROBLEM).exists():
        return written.read_text("utf-8")
    return render(facts_of(folder.ledger, folder.started.origin, folder.path))


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
