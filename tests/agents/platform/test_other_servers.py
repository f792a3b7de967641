"""A server that the user already runs, with Debian's stock limits: 10 kB/s in Prosody, 3 kB/s in ejabberd.

Each gets the stock config with only its addresses, paths and certificate changed.
"""

import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from platforms import undisturbed
from skerry.prosody.certificates import issue
from skerry.prosody.launcher import free_port
from support import program, require
from terminal import answer, eventually, result_in

pytest_plugins = ["stage"]

PASSWORDS = {"boss": "a password of the boss", "hands": "a password of the hands"}


def stock(path):
    with suppress(OSError):
        return Path(path).read_text()
    return require(False, f"to read {path}")


def start_prosody(stage, folder, port):
    executable, config = program("prosody"), stock("/etc/prosody/prosody.cfg.lua")
    assert '"10kb/s"' in config
    config = re.sub(r"/(run|var/log)/prosody", str(folder), config)
    config = re.sub(r'^Include .*|^.*to = "syslog".*', "", config, flags=re.MULTILINE)
    here = f"""
        interfaces = {{ "127.0.0.1" }}; c2s_ports = {{ {port} }}; s2s_ports = {{}}
        http_ports = {{}}; https_ports = {{}}; data_path = "{folder}"; run_as_root = true
    """
    ssl = f'\nssl = {{ certificate = "{folder}/localhost.crt", key = "{folder}/localhost.key" }}\n'
    (folder / "stock.cfg.lua").write_text(here + config + ssl)
    for name, password in PASSWORDS.items():
        register = [
            "prosodyctl",
            "--config",
            folder / "stock.cfg.lua",
            "register",
            name,
            "localhost",
            password,
        ]
        subprocess.run(register, check=True, capture_output=True)
    stage.spawn(executable, "--config", folder / "stock.cfg.lua", "-F")


def start_ejabberd(stage, folder, port):
    """By `erl`, since `ejabberdctl` would also open Erlang's own ports."""
    libraries = next(Path("/usr/lib").glob("*/ejabberd-*"), None)
    require(libraries, "ejabberd (apt-get install ejabberd)")
    config = yaml.safe_load(stock("/usr/share/ejabberd/ejabberd.yml.example"))
    assert config["shaper"]["normal"]["rate"] == 3000
    config["listen"] = [config["listen"][0] | {"ip": "127.0.0.1", "port": port}]
    config["certfiles"] = [f"{folder}/localhost.crt", f"{folder}/localhost.key"]
    config["acme"] = {"auto": False}
    (folder / "ejabberd.yml").write_text(yaml.safe_dump(config))
    register = [
        f'ok = ejabberd_auth:try_register(<<"{n}">>, <<"localhost">>, <<"{p}">>)'
        for n, p in PASSWORDS.items()
    ]
    stage.spawn(
        *("erl", "+S", "1", "-noinput", "-mnesia", "dir", f'"{folder}/spool"', "-s", "ejabberd"),
        *("-eval", ", ".join([*register, 'io:format("registered~n")'])),
        ERL_LIBS=str(libraries.parent),
        EJABBERD_CONFIG_PATH=f"{folder}/ejabberd.yml",
        EJABBERD_LOG_PATH=f"{folder}/ejabberd.log",
        HOME=str(folder),
    ).said("(registered)")


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("start", [start_prosody, start_ejabberd])
def test_a_stock_server_carries_a_run_and_admits_only_invited_accounts(stage, start):
    folder, port = stage.folder / "theirs", free_port("127.0.0.1")
    folder.mkdir()
    for name, content in zip(("ca.pem", "localhost.crt", "localhost.key"), issue("localhost"), strict=True):
        (folder / name).write_bytes(content)
    for name, password in PASSWORDS.items():
        (folder / name).write_text(password + "\n")
    start(stage, folder, port)
    eventually(lambda: listens(port))

    login = ["--account", "boss@localhost", "--password-file", folder / "boss"]
    serving = stage.serve(*login, "--connect", f"127.0.0.1:{port}", "--ca", folder / "ca.pem")
    stage.write_invite("--account", "hands@localhost", "--password-file", folder / "hands")
    stage.island("--count", 2).said(r"(?s)Joined.*(Joined)")
    # One search, since every byte is slow here.
    settings = ("--search", "steady-state", "--islands", "2", "--evaluations", "120", "--outer", "0")
    stage.done("run", stage.table, *settings, "--join", stage.invite, "--out", stage.out)
    assert answer(result_in(stage.out)) == undisturbed(*settings)
    assert not re.search("silent|lost", serving.text())

    stage.done("invite", "--home", stage.home, "--revoke", "hands")
    assert "no invite" in stage.done("agents", "--join", stage.invite, status=2)
