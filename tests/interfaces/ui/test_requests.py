"""What the start page's server takes and refuses, with no browser and a prop for a directory."""

import asyncio
import os
import signal
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pages import PropView
from skerry.agents.platform.home import Home
from skerry.interfaces.cli.main import parsed
from skerry.interfaces.ui import uploads
from skerry.interfaces.ui.choices import Choices, as_argument
from skerry.interfaces.ui.routes import serving_with_start
from skerry.interfaces.ui.typed_numbers import with_plain_numbers
from skerry.protocols.wire.contents import RunListing

ROUTES = [
    *(("GET", path) for path in ("start", "download", "runs", "answer")),
    *(("POST", path) for path in ("upload", "preview", "run", "resume", "delete", "export")),
]


class Page:
    def __init__(self, session, url, view):
        self.session, self.view = session, view
        self.base, self.token = url.partition("?")[0], urlsplit(url).query

    async def ask(self, method, path, query="", **options):
        """The answer, or the status of an error."""
        async with self.session.request(
            method, f"{self.base}{path}?{query}&{self.token}", **options
        ) as response:
            return await response.json() if response.ok else response.status


@pytest.fixture
async def page(tmp_path):
    view = PropView(standing=True)
    async with serving_with_start(view, Home(tmp_path), 0, 0) as url, aiohttp.ClientSession() as session:
        yield Page(session, url, view)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


async def test_every_route_needs_the_token(page, tmp_path):
    page.token = "token=wrong"
    assert [await page.ask(*route, data=b"a,b") for route in ROUTES] == [403] * len(ROUTES)
    assert files_in(tmp_path) == []


async def test_an_upload_past_the_limit_is_refused_whether_or_not_it_says_its_size(
    page, tmp_path, monkeypatch
):
    async def unannounced():
        yield b"x" * 600
        yield b"x" * 401

    monkeypatch.setattr(uploads, "MOST_BYTES", 1000)
    assert [await page.ask("POST", "upload", data=body) for body in (b"x" * 1001, unannounced())] == [
        413,
        413,
    ]
    assert files_in(tmp_path) == []
    for _ in range(uploads.MOST_FILES + 2):
        assert await page.ask("POST", "upload", "name=../../a.csv", data=b"x" * 1000) != 413
    assert [path.name for path in files_in(tmp_path)] == [".._.._a.csv"] * uploads.MOST_FILES


async def test_the_page_can_name_no_module_and_no_path(page, tmp_path):
    (table := tmp_path / "own.csv").write_text("a,b\n1,2\n")
    upload = (await page.ask("POST", "upload", "name=a.csv", data=b"a,b"))["upload"]
    for choices in ({"learner": "mine:model"}, {"splitter": "mine:cv"}, {"out": "x"}, {"cost": str(table)}):
        assert await page.ask("POST", "run", json={"upload": upload, "choices": choices}) == 400
    assert "no longer here" in (await page.ask("POST", "preview", json={"upload": str(table)}))["refused"]
    assert await page.ask("GET", "download", f"file={table}") == 404
    assert "no such run" in (await page.ask("POST", "delete", json={"run": str(tmp_path)}))["refused"]
    page.view.run_listings = [RunListing("submitted", "own.csv", "complete", 1.0, str(tmp_path))]
    refusal = await page.ask(
        "POST", "export", json={"run": "submitted", "command": "predict", "upload": upload}
    )
    assert "not kept here" in refusal["refused"]


async def test_a_reader_that_hangs_stalls_nothing_and_one_that_dies_is_reported(page):
    def readers():
        return [p for p in psutil.Process().children() if "page_process" in " ".join(p.cmdline())]

    upload = (await page.ask("POST", "upload", "name=a.csv", data=b"a,b\n1,2\n"))["upload"]
    for abandoned in (True, False):
        asking = asyncio.create_task(page.ask("POST", "preview", json={"upload": upload}))
        while not readers():
            await asyncio.sleep(0.01)
        (reader,) = readers()
        os.kill(reader.pid, signal.SIGSTOP)
        assert (await page.ask("GET", "runs"))["runs"] == []
        if abandoned:
            asking.cancel()
            while reader.is_running():
                await asyncio.sleep(0.01)
        else:
            reader.kill()
            assert "died" in (await asking)["refused"]


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("a.2025.q1.csv", "a.2025.q1"),
        ("a.v2.CSV.gz", "a.v2"),
        ("a.final.zip", "a.final"),
        ("a.q1", "a.q1"),
        (".csv", "table"),
    ],
)
def test_a_downloads_name_loses_only_the_endings_of_formats(name, stem):
    assert uploads.stem_of(name) == stem


@pytest.mark.parametrize(
    ("field", "typed", "number"),
    [
        *(("max_features", typed, 1000) for typed in ("1,000", "1.000", " 1 000", "1e3", "1000.0")),
        *(("max_cost", typed, 1234.5) for typed in ("1,234.5", "1.234,5", "1234,5")),
        ("max_cost", "1,000", 1000),
        ("max_cost", "1.000", 1),
        ("seed", "-1,000", -1000),
        ("seed", "12345678901234567891", 12345678901234567891),
    ],
)
def test_a_number_may_be_typed_as_people_write_it(field, typed, number):
    arguments = ["run", "a.csv", *Choices(**{field: typed}, keep=("--seed", "1,000")).arguments()]
    args = parsed(with_plain_numbers(arguments))
    assert (getattr(args, field), args.keep) == (number, ["--seed", "1,000"])


@given(st.text() | st.text("./~-\\ é\0", max_size=300))
def test_any_name_is_one_file_in_the_working_folder(given_name):
    name = uploads.file_name(given_name)
    path = Path(parsed(["run", as_argument(name)]).data).expanduser()
    assert path.parts == (name,) != ("..",)
    assert len(os.fsencode(name)) <= 200
    assert "\0" not in name


names = (st.text(min_size=1) | st.sampled_from(["--splitter", "-x", "--learner=a:b", "a=b"])).filter(
    "--".__ne__
)


@given(names, st.lists(names, max_size=3))
def test_any_column_reaches_the_parser_as_that_options_value(target, keep):
    args = parsed(["run", "a.csv", *Choices(target=target, keep=tuple(keep), time_order=True).arguments()])
    assert (args.target, args.keep, args.time_order) == (target, keep, True)
    assert (args.splitter, args.learner) == (None, None)


def test_every_choice_is_an_option_of_the_command():
    assert set(Choices.__struct_fields__) <= set(vars(parsed(["run", "a.csv"])))
