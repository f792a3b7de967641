import shutil
import stat
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skerry.agents.files import whole_file
from skerry.agents.run_folder import JOURNAL, PROBLEM, RESULT, RunFolder, WriteError, read_events
from skerry.interfaces.local.threads import run_locally
from skerry.interfaces.reports.report import write_report
from skerry.protocols.journal import Ended, Found, Noted, Origin, Started
from skerry.selection.data.settings import Settings
from skerry.selection.errors import InputError
from skerry.selection.run.definition import define_problem
from support import planted, require
from terminal import answer, result_in


@pytest.fixture(scope="module")
def problem():
    return define_problem(planted(rows=80), Settings(learner="nb", evaluations=300, outer=2))


def complete(folder):
    with folder:
        run_locally(folder.ledger, workers=2, record=folder.record)
        folder.finish()
    return folder.path


@pytest.fixture(scope="module")
def unfinished(problem, tmp_path_factory):
    """A folder whose writer died just before it could end the run."""
    with RunFolder.create(problem, Origin(), tmp_path_factory.mktemp("run")) as folder:
        run_locally(folder.ledger, workers=2, record=folder.record)
    return folder.path


@pytest.fixture(scope="module")
def undisturbed(problem, tmp_path_factory):
    return complete(RunFolder.create(problem, Origin(), tmp_path_factory.mktemp("run")))


def test_a_complete_run_keeps_its_journal_and_result_and_no_copy_of_the_table(undisturbed):
    assert {path.name for path in undisturbed.iterdir()} == {JOURNAL, RESULT}
    first, *middle, last = read_events(undisturbed)
    assert isinstance(first, Started)
    assert {type(event) for event in middle} == {Found}
    assert msgspec.json.decode(msgspec.json.encode(last.result)) == result_in(undisturbed)


def test_only_its_owner_can_read_the_copy_of_the_table(unfinished):
    assert stat.S_IMODE((unfinished / PROBLEM).stat().st_mode) == 0o600


@settings(max_examples=12)
@given(share=st.floats(0, 1))
def test_a_journal_torn_at_any_byte_resumes_to_the_same_answer(
    share, unfinished, undisturbed, tmp_path_factory
):
    path = shutil.copytree(unfinished, tmp_path_factory.mktemp("torn") / "run")
    first, newline, rest = (path / JOURNAL).read_bytes().partition(b"\n")
    (path / JOURNAL).write_bytes(first + newline + rest[: int(share * len(rest))])
    complete(RunFolder.reopen(path))
    assert answer(result_in(path)) == answer(result_in(undisturbed))
    assert isinstance(list(read_events(path))[-1], Ended)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(b'"format":1', b'"format":99', 1), "has format 99"),
        (lambda text: text.replace(b"\n", b"\n\0\0\xff\n", 1), "Line 2 of the journal is damaged"),
        (lambda text: text.replace(b'"search":0', b'"search":77', 1), "does not belong to its problem"),
        (lambda text: b"", "never started"),
    ],
)
def test_a_journal_that_cannot_be_trusted_is_refused_and_left_alone(damage, message, unfinished, tmp_path):
    path = shutil.copytree(unfinished, tmp_path / "run")
    damaged = damage((path / JOURNAL).read_bytes())
    (path / JOURNAL).write_bytes(damaged)
    with pytest.raises(InputError, match=message):
        RunFolder.reopen(path)
    assert (path / JOURNAL).read_bytes() == damaged


def test_another_build_of_the_same_version_searches_again(unfinished, undisturbed, tmp_path):
    path = shutil.copytree(unfinished, tmp_path / "run")
    foreign = (path / JOURNAL).read_bytes().replace(b'"procedure":"', b'"procedure":"other', 1)
    (path / JOURNAL).write_bytes(foreign)
    folder = RunFolder.reopen(path)
    assert not any(account.rankings for account in folder.ledger.accounts)
    assert "journal-1.jsonl" in folder.restart
    assert answer(result_in(complete(folder))) == answer(result_in(undisturbed))
    assert (path / "journal-1.jsonl").read_bytes() == foreign


def test_the_problem_of_another_run_is_refused_even_if_its_columns_are_the_same(
    problem, unfinished, tmp_path
):
    path = shutil.copytree(unfinished, tmp_path / "run")
    RunFolder.create(
        define_problem(planted(rows=80, seed=1), problem.settings), Origin(), tmp_path / "other"
    ).close()
    shutil.copy(tmp_path / "other" / PROBLEM, path)
    for reader in (RunFolder.reopen, write_report):
        with pytest.raises(InputError, match="belongs to another run"):
            reader(path)


def test_a_repeated_finding_is_journalled_once(problem, unfinished, tmp_path):
    finding = next(event.finding for event in read_events(unfinished) if isinstance(event, Found))
    with RunFolder.create(problem, Origin(), tmp_path) as folder:
        assert [folder.record(finding), folder.record(finding)] == [True, False]
    assert len(list(read_events(tmp_path))) == 2


def test_a_resumed_run_keeps_its_age(problem, tmp_path):
    RunFolder.create(problem, Origin(), tmp_path).close()
    with (tmp_path / JOURNAL).open("ab") as journal:
        journal.write(msgspec.json.encode(Noted(at=5000.0, text="")) + b"\n")
    with RunFolder.reopen(tmp_path) as folder:
        assert 5000 <= folder.elapsed < 5300


def test_nothing_that_exists_is_overwritten(problem, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    for place in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(InputError, match="never overwritten"):
            RunFolder.create(problem, Origin(), place)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["years of work"]


def test_default_folders_are_distinct_and_stay_where_they_belong(problem, tmp_path):
    for _ in range(3):
        RunFolder.create(problem, Origin(name="x/../../up there.csv"), under=tmp_path / "runs").close()
    assert [path.name for path in tmp_path.iterdir()] == ["runs"]
    assert len(list(tmp_path.glob(f"runs/*/{JOURNAL}"))) == 3


def test_a_second_writer_is_refused_even_after_the_first_has_written_a_report(problem, tmp_path):
    with RunFolder.create(problem, Origin(), tmp_path) as folder:
        folder.packed()
        folder.finish()
        write_report(tmp_path)
        second = subprocess.run(
            [sys.executable, "-m", "skerry", "resume", tmp_path, "--local"], capture_output=True, text=True
        )
    assert second.returncode == 2
    assert "still going in another process" in second.stderr


def test_resuming_removes_what_a_power_cut_left(problem, tmp_path):
    RunFolder.create(problem, Origin(), tmp_path).close()
    clean = set(tmp_path.iterdir())
    (tmp_path / "scratch").mkdir()
    for name in ("lock", "invite.json", "scratch/server.key"):
        (tmp_path / name).touch()
    RunFolder.reopen(tmp_path).close()
    assert set(tmp_path.iterdir()) == clean


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / RESULT).write_text("old")
    monkeypatch.setattr(whole_file.os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        whole_file.write_whole(tmp_path / RESULT, b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def small_disk(tmp_path):
    mounted = subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", tmp_path], capture_output=True
    )
    require(mounted.returncode == 0, "root, to mount a small file system")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_is_named_and_the_run_resumes_once_there_is_room(problem, undisturbed, small_disk):
    folder = RunFolder.create(problem, Origin(), small_disk / "run")
    (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free - 8192))
    with pytest.raises(WriteError, match=r"the disk is full.*skerry resume"):
        complete(folder)
    (small_disk / "ballast").unlink()
    assert answer(result_in(complete(RunFolder.reopen(folder.path)))) == answer(result_in(undisturbed))
