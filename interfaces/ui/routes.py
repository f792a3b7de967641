"""What the start page asks of its server. These run on the directory's loop, and leave all reading to workers."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args
from urllib.parse import quote

import msgspec
from aiohttp import web

from ...prosody.tether import Tether
from ...protocols.wire.contents import RunListing
from ...selection.errors import InputError
from ...selection.learners import LEARNERS
from ...selection.metrics import METRICS
from ..monitor.server import serving
from ..monitor.snapshot import RUN_STATES
from ..progress import stage
from ..reports.document import standalone
from ..reports.report import facts_in, for_page
from ..text import duration
from ..time_left import TimeLeft
from .choices import Choices, Format, Use, as_argument
from .outcomes import outcome_in
from .uploads import GONE, MOST_BYTES, TOO_LARGE, TooLarge, Uploads, stem_of
from .workers import Job, Workers

if TYPE_CHECKING:
    from ...agents.platform.home import Home
    from ...agents.platform.view import View

TABLE = "table"  # In the folder of a run that the page started, the folder of its upload.
_MOST_REQUEST_BYTES = 2**20
_Asked = TypeVar("_Asked")


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    upload: str
    choices: Choices = Choices()


class _Run(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    run: str


class _Export(_Run, frozen=True):
    command: Literal["apply", "predict", "export", "test"]
    format: Format = "csv"
    upload: str = ""  # If none, the run's own table.
    use: Use = Use()


def start_address(monitor: str) -> str:
    return monitor.replace("/?", "/start?", 1)


@asynccontextmanager
async def serving_with_start(view: "View", home: "Home", port: int, agents: int) -> AsyncIterator[str]:
    """`serving`, with the start page, and with so many island agents of the platform's own."""
    uploads = home.path / "uploads"
    shutil.rmtree(uploads, ignore_errors=True)
    uploads.mkdir(exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=uploads))
    with closing(Tether(scratch)), closing(Workers()) as workers:
        page = _StartPage(view, home.runs, Uploads(scratch), workers)
        async with serving(view, port, start_page=page.routes()) as url:
            for _ in range(agents):
                view.add_island(as_before=True)
            yield url


class _StartPage:
    def __init__(self, view: "View", runs: Path, uploads: Uploads, workers: Workers):
        self._view, self._runs, self._uploads, self._workers = view, runs, uploads, workers
        self._time_left: tuple[object, TimeLeft] = None, TimeLeft()
        self._starting = asyncio.Lock()  # So that runs are queued in the order in which they were asked for.

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/start", self._page),
            web.get("/download", self._download),
            web.get("/runs", _answering(self._listing)),
            web.get("/answer", _answering(self._answer)),
            web.post("/upload", _answering(self._upload)),
            web.post("/preview", _answering(self._preview)),
            web.post("/run", _answering(self._start)),
            web.post("/resume", _answering(self._resume)),
            web.post("/delete", _answering(self._delete)),
            web.post("/export", _answering(self._export)),
        ]

    async def _page(self, _: web.Request) -> web.Response:
        self._workers.warm()
        facts = {
            "mostBytes": MOST_BYTES,
            "tooLarge": TOO_LARGE,
            "gone": GONE,
            "runStates": RUN_STATES,
            "metrics": [(m.name, m.loss_name) for m in METRICS.values()],
            "learners": list(LEARNERS),
            "formats": get_args(Format),
        }
        return web.Response(text=standalone("start", facts), content_type="text/html")

    async def _upload(self, request: web.Request) -> dict[str, str]:
        name, blocks = request.query.get("name", ""), request.content.iter_chunked(2**20)
        if run := request.query.get("run", ""):
            self._ended(run)
        key = await self._uploads.receive(name, request.content_length, blocks, run)
        return {"upload": key, "name": self._uploads[key].name}

    async def _preview(self, request: web.Request) -> msgspec.Raw:
        return await self._workers.do(self._job("preview", await _read(request, _Table)))

    async def _start(self, request: web.Request) -> dict[str, str]:
        from ...agents.directory import run_id

        folder = self._runs / run_id()
        job = self._job("start", await _read(request, _Table), "--out", str(folder))

        async def start() -> None:
            try:
                async with self._starting:
                    await self._workers.do(job)
                    await self._view.take_up(folder)
            except Exception:
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
                raise

        await asyncio.shield(start())  # The run starts even if its page is closed meanwhile.
        return {"run": folder.name}

    def _job(self, kind: Literal["preview", "start"], asked: _Table, *more: str) -> Job:
        table = self._uploads[asked.upload]
        return Job(
            kind, str(table.parent), ["run", as_argument(table.name), *asked.choices.arguments(), *more]
        )

    async def _listing(self, _: web.Request) -> dict[str, Any]:
        listed = self._view.runs()
        runs = [
            {name: getattr(run, name) for name in _LISTED} | {"target": self._view.target_of(run.id)}
            for run in listed
        ]

        def add_outcomes() -> None:
            for run, entry in zip(listed, runs, strict=True):
                entry |= outcome_in(Path(run.folder)) if run.ended and run.folder else {}

        await asyncio.to_thread(add_outcomes)
        return {"runs": runs, "waiting": self._view.waiting, "stage": self._stage()}

    def _stage(self) -> str:
        """Of the run that is going on."""
        if not (folder := self._view.folder):
            return ""
        if self._time_left[0] is not folder.started:
            self._time_left = folder.started, TimeLeft(folder.problem.settings.time_limit)
        ledger = folder.ledger
        if not ledger.under_way:
            return f"{stage(ledger)}. The first run after installing also compiles, which takes a while."
        left = self._time_left[1].update(folder.elapsed, ledger.progress)
        return stage(ledger) + ("" if left is None or ledger.finished else f", about {duration(left)} left")

    async def _answer(self, request: web.Request) -> dict[str, Any]:
        folder = self._folder(request.query.get("run", ""))
        facts = await asyncio.to_thread(lambda: for_page(facts_in(folder)))
        # The page has one word for a run that did not end, and it is that of its button.
        headline = facts["words"].headline.replace("Interrupted", "Stopped", 1)
        facts["words"] = msgspec.structs.replace(facts["words"], headline=headline)
        return {"facts": facts, "hasTable": bool(_table_in(folder))}

    async def _resume(self, request: web.Request) -> dict[str, str]:
        await asyncio.shield(self._view.take_up(self._folder((await _read(request, _Run)).run)))
        return {}

    async def _delete(self, request: web.Request) -> dict[str, str]:
        run = self._ended((await _read(request, _Run)).run)
        self._view.forget(run.id)
        await self._uploads.drop_those_of(run.id)
        if run.folder:
            await asyncio.to_thread(shutil.rmtree, run.folder)
        return {}

    async def _export(self, request: web.Request) -> dict[str, Any]:
        asked = await _read(request, _Export)
        folder, command = self._folder(asked.run), asked.command
        # Never the path in the journal, which for a submitted run is whatever its sender wrote.
        searched, fitting = _table_in(folder), command != "apply"
        table = self._uploads[asked.upload] if asked.upload else searched
        if not table or (fitting and not searched):
            raise InputError("This run was not started from the page, so its table is not kept here.")
        name = f"{stem_of(table.name)}-{_MADE[command].format(asked.format)}"
        async with self._uploads.making(name, asked.run) as (key, out):
            data = [] if command == "export" else [as_argument(table.name)]
            arguments = [command, str(folder), *data, "--out", str(out)]
            arguments += [*asked.use.arguments(), *(["--train", str(searched)] if fitting else [])]
            notes = await self._workers.do(Job("export", str(table.parent), arguments))
        return {"download": key, "notes": notes}

    async def _download(self, request: web.Request) -> web.FileResponse:
        try:
            path = self._uploads[request.query.get("file", "")]
        except InputError as error:
            raise web.HTTPNotFound(text=str(error)) from None
        headers = {
            "Content-Type": "application/octet-stream",
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(path.name, safe='')}",
        }
        return web.FileResponse(path, headers=headers)

    def _ended(self, identifier: str) -> RunListing:
        for run in self._view.runs():
            if run.id == identifier and run.ended:
                return run
        raise InputError("There is no such run, or it is still going.")

    def _folder(self, identifier: str) -> Path:
        if not (folder := self._ended(identifier).folder):
            raise InputError("That run was refused before it began, and left nothing.")
        return Path(folder)


_MADE = {"apply": "selected.{}", "predict": "predictions.{}", "export": "model.onnx", "test": "test.html"}
_LISTED = ("id", "name", "state", "ended", "progress", "error")


def _table_in(folder: Path) -> Path | None:
    return next((folder / TABLE).glob("*"), None)


async def _read(request: web.Request, kind: type[_Asked]) -> _Asked:
    try:
        return msgspec.json.decode(await request.clone(client_max_size=_MOST_REQUEST_BYTES).read(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=f"The page cannot ask for that: {error}.") from None


def _answering(
    handler: Callable[[web.Request], Awaitable[object]],
) -> Callable[[web.Request], Awaitable[web.Response]]:
    """As in the monitor, a refusal is an ordinary answer, which the page shows."""

    async def answer(request: web.Request) -> web.Response:
        try:
            content = await handler(request)
        except TooLarge as error:
            return web.Response(status=413, text=str(error))
        except (InputError, OSError) as error:
            content = {"refused": str(error)}
        return web.Response(body=msgspec.json.encode(content), content_type="application/json")

    return answer
