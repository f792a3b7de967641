"""The process in which the start page's command lines are parsed and carried out, one job after another."""

import io
import os
import shlex
import shutil
import socket
import sys
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import msgspec

from ...agents.run_folder import RunFolder
from ..tables.reading import sheet_names
from ..ui.preview import first_rows, reading
from ..ui.routes import TABLE
from ..ui.typed_numbers import with_plain_numbers
from ..ui.workers import Job, Reply
from .commands.run import defined
from .main import explained, parsed
from .table_options import read_options


def _preview(arguments: list[str]) -> dict[str, Any]:
    """Whatever was learned before a fault is shown with it, since that is what the user mends it by."""
    seen: dict[str, Any] = {"command": shlex.join(["skerry", *arguments])}
    try:
        arguments = with_plain_numbers(arguments)
        seen["command"] = shlex.join(["skerry", *arguments])
        args = parsed(arguments)
        seen["sheets"] = sheet_names(Path(args.data))
        seen |= first_rows(Path(args.data), read_options(args))
        prepared, problem, _ = defined(args)
        seen |= reading(seen["names"], prepared, problem)
    except Exception as error:
        seen["fault"] = explained(error)
    return seen


def _start(args: Namespace) -> dict[str, Any]:
    """Makes the run's folder, and keeps the table there for downloads."""
    _, problem, origin = defined(args)
    assert origin.source
    kept = args.out / TABLE / origin.name
    origin = msgspec.structs.replace(origin, source=msgspec.structs.replace(origin.source, path=str(kept)))
    RunFolder.create(problem, origin, args.out).close()
    kept.parent.mkdir()
    shutil.copyfile(args.data, kept)
    return {}


def _export(args: Namespace) -> list[str]:
    with redirect_stderr(io.StringIO()) as said, redirect_stdout(io.StringIO()) as shown:
        args.run(args)
    # Of what a test prints, the page has room for the sentences. The figures are in its report.
    lines = [line for line in shown.getvalue().splitlines()[:-1] if line[:1].strip()]
    told = "\n".join([*lines, said.getvalue()]).replace(
        "That run was interrupted", "That run was stopped", 1
    )  # The page's word.
    return told.replace(f"{args.out.parent}{os.sep}", "").splitlines()


def _do(job: Job) -> object:
    os.chdir(job.folder)
    if job.kind == "preview":
        return _preview(job.arguments)
    return (_start if job.kind == "start" else _export)(parsed(with_plain_numbers(job.arguments)))


def main() -> None:
    line = socket.socket(fileno=int(sys.argv[1]))
    for order in line.makefile("rb"):
        try:
            reply = Reply(content=msgspec.Raw(msgspec.json.encode(_do(msgspec.json.decode(order, type=Job)))))
        except Exception as error:
            reply = Reply(refused=explained(error))
        line.sendall(msgspec.json.encode(reply) + b"\n")


if __name__ == "__main__":
    main()
