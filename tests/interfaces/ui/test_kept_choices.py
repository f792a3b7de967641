"""The start page never loses a choice, and never takes one run's for another's."""

import re
import shlex
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from pages import choose, fits, settled, standing, visit
from skerry.agents.platform.home import Home
from skerry.interfaces.reports import sentences
from skerry.interfaces.ui.routes import start_address
from skerry.interfaces.ui.uploads import MOST_FILES
from support import planted
from terminal import result_in, write_csv

NAME = "sales.2025.q1.csv"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("platform") / "home")


@pytest.fixture(scope="module")
def address(home):
    with standing(home, agents=1) as (url, _):
        yield start_address(url)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Either "label" or "sign" can be predicted."""
    path = write_csv(tmp_path_factory.mktemp("table") / NAME, planted(features=5))
    frame = pd.read_csv(path)
    frame.assign(sign=(frame.x4 > 0).map({True: "up", False: "down"})).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def runs(browser, address, table):
    """The ids of complete runs on the one file. The last is there to be deleted."""
    with visit(browser, address) as page:
        choose(page, table)
        quick = {"learner": "nb", "outer": "2", "evaluations": "48"}
        start = "(choices) => post('run', { upload: newRun.table.upload, choices })"
        ids = [page.evaluate(start, quick | {"target": target}) for target in ("label", "sign", "label")]
        page.reload()
        expect(page.locator("#runs .pill")).to_have_text(["complete"] * 3, timeout=200_000)
    return [started["run"] for started in ids]


@pytest.fixture
def page(browser, address):
    with visit(browser, address) as page:
        yield page


def type_in(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).blur()
    return settled(page)


def command(page):
    settled(page)
    return shlex.split(page.locator("#command pre").text_content())[3:]


def open_run(page, run):
    page.locator(f'#runs a[href="#{run}"]').click()
    page.wait_for_function("(id) => runView.run?.id === id && !byId('use').hidden", arg=run)


def download(page, button, file=None):
    with page.expect_download() as downloading:
        if file:
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name=button).click()
            chooser.value.set_files(file)
        else:
            page.get_by_role("button", name=button).click()
    return downloading.value


def test_choices_stay_for_the_columns_that_are_still_there_when_the_layout_changes(page, tmp_path):
    path = write_csv(tmp_path / "a.csv", planted(features=3), ["a", "é", "b"])
    pd.read_csv(path)[["label", "a", "é", "b"]].to_csv(path, index=False)
    choose(page, path)
    page.get_by_label("Column to predict").select_option("label")
    type_in(page, "Cost of a", "2")
    type_in(page, "Cost of é", "3")
    page.get_by_text("Does it look wrong?").click()

    assert "no-such" in type_in(page, "Text encoding", "no-such")
    assert type_in(page, "Text encoding", "latin-1") == "Ready to find the columns that predict label."
    assert command(page) == ["--encoding", "latin-1", "--target", "label", "--cost", "a=2"]
    expect(page.locator("#notes")).to_contain_text('does not have them now: "é"')

    type_in(page, "Text encoding", "")
    assert 'no column "label"' in type_in(page, "Row with the names", "0")
    expect(page.get_by_role("button", name="Start the run")).to_be_disabled()
    assert type_in(page, "Row with the names", "1").startswith("Ready")
    assert command(page) == ["--header", "1", "--target", "label", "--cost", "a=2", "--cost", "é=3"]
    expect(page.get_by_label("Column to predict")).to_have_value("label")
    expect(page.get_by_label("Cost of é")).to_have_value("3")


def test_the_file_and_the_choices_stay_over_a_reload_and_many_downloads(page, table, runs):
    choose(page, table)
    page.get_by_label("Column to predict").select_option("label")
    page.get_by_label("Use of x1").select_option("keep")
    page.get_by_text("More choices").click()
    page.get_by_label("Trust extreme values").check()
    page.get_by_label("Hold rows back").select_option("time_column")
    page.get_by_label("By this column").select_option("x3")
    before = command(page)
    page.get_by_label("Cost of x0").fill("4")  # Not yet left, as it is when a key reloads the page.
    page.reload()
    assert command(page) == [*before, "--cost", "x0=4"]
    expect(page.locator("#drop-title")).to_have_text(NAME)
    expect(page.get_by_label("Use of x1")).to_have_value("keep")

    open_run(page, runs[0])
    for _ in range(MOST_FILES):
        download(page, "Cut another file", table)
        page.wait_for_timeout(120)  # Chromium drops a page's downloads past ten in a second.
    page.get_by_role("link", name="New run").click()
    assert type_in(page, "Most features", "3").startswith("Ready")
    assert set(command(page)) > {*before, "x0=4"}


def test_choices_come_back_with_a_file_that_the_server_had_let_go(page, table):
    choose(page, table)
    type_in(page, "Cost of x0", "4")
    page.evaluate(
        "(n) => Promise.all(Array.from({ length: n }, () => upload(new File(['a'], 'b.csv'))))", MOST_FILES
    )
    page.reload()
    assert "Choose it again" in settled(page)
    choose(page, table)
    assert command(page) == ["--cost", "x0=4"]


def test_a_run_that_is_opened_during_anothers_download_shows_its_own_state(page, runs):
    held = []
    open_run(page, runs[0])
    page.get_by_text("Carry an ID column along").click()
    page.get_by_label("Extra column").fill("sign")
    page.get_by_label("Its sheet").fill("first")
    page.route(re.compile("/export"), lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Download the cut table").click()
    expect(page.locator("#exported")).to_have_text("Cutting the table…")

    open_run(page, runs[1])
    expect(page.locator("#exported")).to_be_empty()
    expect(page.get_by_label("Extra column")).to_be_empty()
    expect(page.get_by_label("Its sheet")).to_be_empty()
    assert pd.read_csv(download(page, "Download the cut table").path()).columns[-1] == "sign"
    own = page.locator("#exported").inner_text()
    with page.expect_download() as late:
        held[0].continue_()
    assert {"label", "sign"} < set(pd.read_csv(late.value.path()))
    expect(page.locator("#exported")).to_have_text(own)

    open_run(page, runs[0])
    expect(page.locator("#exported")).to_contain_text("Wrote 200 rows")
    page.reload()
    expect(page.get_by_label("Extra column")).to_have_value("sign")


def test_runs_of_one_file_are_listed_in_order_with_their_targets_sizes_and_losses(page, home, runs):
    for run, target in zip(runs, ("label", "sign"), strict=False):
        result = result_in(home.runs / run)
        loss = sentences.loss(result["estimate"]["selected"], result["metric"])
        cells = page.locator("#runs tr", has=page.locator(f'a[href="#{run}"]')).locator("td")
        expect(cells).to_contain_text([NAME, target, f"{len(result['selected'])} of 6", loss, "complete"])
    listed = [urlsplit(link.get_attribute("href")).fragment for link in page.locator("#runs a").all()]
    assert listed[::-1] == runs[: len(listed)]
    page.set_viewport_size({"width": 360, "height": 800})
    assert fits(page)


def test_a_cap_is_read_as_people_write_it_and_a_pdf_is_not_a_table(page, table, tmp_path):
    choose(page, table)
    assert type_in(page, "Most cost", "1,000").startswith("Ready")
    assert type_in(page, "Most features", "a few") == 'The most features must be a whole number, not "a few".'
    assert type_in(page, "Most features", "1,000").startswith("Ready")
    assert command(page) == ["--max-features", "1000", "--max-cost", "1000"]
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n\x81\x8d")
    assert "not a table" in choose(page, tmp_path / "a.pdf")


def test_downloads_keep_the_files_whole_name_and_are_deleted_with_their_run(page, home, table, runs):
    def files():
        return set((home.path / "uploads").rglob("*.csv"))

    open_run(page, runs[0])
    assert download(page, "Download the cut table").suggested_filename == "sales.2025.q1-selected.csv"
    others = files()
    open_run(page, runs[2])
    download(page, "Download the cut table")
    assert download(page, "Predict another file", table).suggested_filename == "sales.2025.q1-predictions.csv"
    own, others = files() - others, files() & others
    assert len(own) == 3
    page.get_by_label(f"Delete {NAME}").first.click()
    expect(page.locator("#headline")).to_contain_text("no such run")
    page.wait_for_function("() => !document.querySelectorAll('#runs a')[2]")
    assert files() == others
