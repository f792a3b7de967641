import os
import re
import shlex
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pages import MARKUP, choose, fits, settled, visit, worst_contrast
from skerry.interfaces.cli.main import dispatch
from support import planted
from terminal import answer, eventually, result_in, running, write_csv

ADDRESS = r"Start a run: (\S+)"


@pytest.fixture(scope="module")
def standing(tmp_path_factory):
    """The start page of `skerry serve`, which has no agents."""
    folder = tmp_path_factory.mktemp("serve")
    with running(folder, "serve", "--home", "home", "--server", "builtin") as skerry:
        yield skerry.said(ADDRESS)


def column(page, name):
    return page.locator(".column-list tr", has=page.get_by_text(name, exact=True))


def quicken(page, evaluations):
    page.get_by_text("More choices").press("Enter")
    page.get_by_label("Kind of model").select_option("nb")
    page.get_by_label("Test rounds").fill("3")
    page.get_by_label("Subsets to try").fill(evaluations)
    page.keyboard.press("Tab")


def test_from_a_file_to_downloads_that_the_command_line_would_give_and_past_a_restart(browser, tmp_path):
    frame = pd.read_csv(
        write_csv(tmp_path / "new.csv", planted(features=5), ["a", "b", "-c", MARKUP, "__proto__"])
    )
    frame = frame.assign(id=range(len(frame)), ward=np.arange(len(frame)) % 3, fixed=1)
    table = tmp_path / f"-{MARKUP}.xlsx"
    with pd.ExcelWriter(table) as book:
        frame.assign(label=frame.label[::-1].to_numpy()).to_excel(book, sheet_name="draft", index=False)
        frame.to_excel(book, sheet_name="final", index=False)
    (opener := tmp_path / "opener").write_text('#!/bin/sh\necho "$1" > opened.tmp && mv opened.tmp opened\n')
    opener.chmod(0o700)
    environment = os.environ | {"BROWSER": str(opener), "XDG_DATA_HOME": str(tmp_path / "data")}
    runs = tmp_path / "data/skerry/home/runs"

    with running(tmp_path, "ui", "--agents", "1", env=environment) as skerry:
        with visit(browser, skerry.said(ADDRESS), 360, color_scheme="dark") as page:
            assert '"fixed" has a single' in choose(page, table)
            page.get_by_role("combobox", name="Sheet").select_option("final")
            settled(page)
            page.get_by_label("Column to predict").select_option("label")
            expect(column(page, "id")).to_contain_text("set aside as identifiers")
            expect(page.locator("#first-rows tbody tr").first).to_contain_text(f"{frame.a[0]:g}")
            page.get_by_label("Read ward as").select_option("nominal")
            page.get_by_label("Use of -c").select_option("keep")
            page.get_by_label(f"Use of {MARKUP}").select_option("ignore")
            page.get_by_label("Cost of __proto__").fill("2.5")
            page.get_by_label("Most cost").fill("5")
            page.get_by_label("Judge by").select_option("balanced_accuracy")
            quicken(page, "200")
            assert settled(page).startswith("Ready")
            expect(page.locator("#notes")).to_contain_text("4 numeric, 1 nominal")
            assert fits(page)
            assert worst_contrast(page) >= 4.5
            _, *arguments = shlex.split(page.locator("#command pre").text_content())
            assert {"final", "--keep=-c", "__proto__=2.5", "balanced_accuracy", MARKUP} < set(arguments)

            page.get_by_role("button", name="Start the run").press("Enter")
            with chdir(tmp_path):
                assert dispatch([*arguments, "--local", "--out", "twin"]) == 0
            twin = result_in(tmp_path / "twin")
            expect(page.locator("#answer li bdi")).to_have_text(twin["selected"])
            expect(page.locator("#headline")).to_be_focused()
            (folder,) = runs.iterdir()
            assert answer(result_in(folder)) == answer(twin)
            assert fits(page)
            assert worst_contrast(page) >= 4.5
            assert page.locator("img").count() == 0
            with page.expect_popup() as report:
                page.get_by_role("link", name="Open the report").press("Enter")
            expect(report.value.locator("#selected li bdi")).to_have_text(twin["selected"])

            assert twin["choice"] > 0
            page.get_by_label("Point of the front").press("Home")
            with page.expect_download() as cut:
                page.get_by_role("button", name="Download the cut table").press("Enter")
            guarded = {"-c": "'-c"}  # Or a spreadsheet would take it for a formula.
            wanted = frame[[*twin["front"][0]["features"], "label"]].rename(columns=guarded)
            pd.testing.assert_frame_equal(pd.read_csv(cut.value.path()), wanted)
        eventually((tmp_path / "opened").exists)
        assert skerry.interrupt() == 130

    frame.to_csv(tmp_path / "new.csv", index=False)
    with chdir(tmp_path):
        assert dispatch(["predict", "twin", "new.csv", "--out", "expected.csv"]) == 0
    table.unlink()
    with (
        running(tmp_path, "ui", "--agents", "0", "--no-browser", "--home", runs.parent) as skerry,
        visit(browser, skerry.said(ADDRESS)) as page,
    ):
        page.get_by_role("link", name=table.name).press("Enter")
        with page.expect_download() as predictions, page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Predict another file").press("Enter")
            chooser.value.set_files(tmp_path / "new.csv")
        assert predictions.value.suggested_filename == "new-predictions.csv"
        assert predictions.value.path().read_text() == (tmp_path / "expected.csv").read_text()
        with page.expect_download() as model:
            page.get_by_role("button", name="Download the model").press("Enter")
        model.value.save_as(tmp_path / model.value.suggested_filename)
        with chdir(tmp_path):
            assert dispatch(["predict", model.value.suggested_filename, "new.csv", "--out", "own.csv"]) == 0
            assert pd.read_csv("own.csv").prediction.equals(pd.read_csv("expected.csv").prediction)
        with page.expect_download() as tested, page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Test it on another file").press("Enter")
            chooser.value.set_files(tmp_path / "new.csv")
        assert tested.value.suggested_filename == "new-test.html"
        expect(page.locator("#exported")).to_contain_text("no fair test")
        page.get_by_label(f"Delete {table.name}").press("Enter")
        expect(page.locator("#headline")).to_contain_text("no such run")
        eventually(lambda: not any(runs.iterdir()))


def test_a_bad_file_gets_the_command_lines_own_words_and_can_be_mended(browser, standing, tmp_path, capsys):
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 and no more")
    (tmp_path / "empty.csv").touch()
    frame = pd.read_csv(write_csv(tmp_path / "words.csv"))
    frame.assign(x0=frame.x0.astype(str).mask(frame.index == 3, "lost it")).to_csv(
        tmp_path / "words.csv", index=False
    )
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(2**28 + 1)
    with visit(browser, standing) as page, chdir(tmp_path):
        expect(page.locator("#drop")).to_contain_text("up to 256 MiB")
        assert "up to 256 MiB" in choose(page, "huge.csv")
        for name in ("broken.xlsx", "empty.csv", "words.csv"):
            assert dispatch(["run", name, "--local"]) == 2
            assert f"skerry: {choose(page, name)}\n" == capsys.readouterr().err
        page.get_by_label("Words for missing").fill("lost it")
        page.keyboard.press("Tab")
        assert settled(page).startswith("Ready")

        page.get_by_label("Hold rows back").select_option("time_column")
        page.get_by_label("By this column").select_option("x5")
        expect(column(page, "x5")).to_contain_text("orders the rows")
        expect(page.locator("#command")).to_contain_text("--time-column x5")


def test_a_dropped_files_run_waits_for_an_agent_and_can_be_stopped_and_go_on(browser, standing, tmp_path):
    with visit(browser, standing) as page:
        dropped = page.evaluate_handle(
            "text => { const held = new DataTransfer(); held.items.add(new File([text], 'a.csv')); return held }",
            write_csv(tmp_path / "a.csv").read_text(),
        )
        page.dispatch_event("main", "drop", {"dataTransfer": dropped})
        assert settled(page).startswith("Ready")
        page.get_by_role("button", name="Start the run").click()
        expect(page.get_by_role("button", name="Add an agent")).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator("#headline")).to_contain_text("Stopped")
        expect(page.locator("#runs .pill")).to_have_text("stopped")
        assert not re.search("(?i)cancel|interrupt", page.title() + page.inner_text("main"))
        expect(page.locator("#use")).to_be_hidden()
        page.get_by_role("button", name="Go on").click()
        expect(page.locator("#runs .pill")).to_have_text("running")


@pytest.mark.parametrize(("rows", "features"), [(100_000, 4), (30, 7_000)])
def test_a_long_or_wide_table_makes_a_small_page(rows, features, browser, standing, tmp_path):
    with visit(browser, standing, 360) as page:
        assert choose(page, write_csv(tmp_path / "large.csv", planted(rows, features))).startswith("Ready")
        expect(page.locator("#notes")).to_contain_text(f"{rows:,} rows, {features:,} features")
        assert page.locator("main :not(option)").count() < 1_000
        assert fits(page)
        if features > 20:
            page.get_by_label("Find a column").fill("X6999")
            page.get_by_label("Use of x6999").select_option("keep")
            expect(page.locator("#command")).to_contain_text(re.compile("--keep x6999"))
