"""Two hosts, as network namespaces joined by one cable and to nothing else."""

import os
import subprocess

import pytest

from platforms import findings
from support import program, require
from terminal import eventually

pytest_plugins = ["stage"]

NEAR, FAR = "192.0.2.1", "192.0.2.2"


def call(*command):
    subprocess.run(command, check=True, capture_output=True)


@pytest.fixture
def hosts():
    """For each, the start of a command that runs there."""
    program("ip"), program("nft")
    near, far = (f"skerry-{os.getpid()}-{name}" for name in ("near", "far"))
    made = subprocess.run(["ip", "netns", "add", near], capture_output=True)
    require(made.returncode == 0, "root, to make network namespaces")
    try:
        call("ip", "netns", "add", far)
        call("ip", "-n", near, "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", far)
        for name, address in ((near, NEAR), (far, FAR)):
            call("ip", "-n", name, "address", "add", f"{address}/24", "dev", "cable")
            call("ip", "-n", name, "link", "set", "cable", "up")
            call("ip", "-n", name, "link", "set", "lo", "up")
        yield [("ip", "netns", "exec", name) for name in (near, far)]
    finally:
        for name in (near, far):
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


def test_a_host_with_no_shared_folder_works_over_tls_through_a_partition_that_heals(hosts, stage):
    near, far = hosts
    serving = stage.serve("--listen", NEAR, inside=near, pace=0.3)
    assert stage.write_invite().host == NEAR
    # The far host gets the invite, and an empty folder in place of everything else.
    script = 'exec 3<"$0"; mount -t tmpfs tmpfs "$PWD" && cd "$PWD" && cat <&3 >"$0" && exec "$@"'
    remote = stage.island(inside=(*far, "sh", "-c", script, stage.invite))
    name = remote.said(r"Joined the platform as (.*)\.")
    assert os.listdir(f"/proc/{remote.process.pid}/cwd") == ["invite.json"]
    run = stage.submit(inside=near)
    stage.mid_run(run)

    drop = "{ type filter hook %s priority 0; policy drop; }"
    call(
        *far,
        "nft",
        f"add table inet cut; add chain inet cut i {drop % 'input'}; add chain inet cut o {drop % 'output'}",
    )
    serving.said(f"({name} has been silent)")
    local, found = stage.island(inside=near), findings(stage.out, "checkpoint")
    eventually(lambda: findings(stage.out, "checkpoint") > found)
    local.process.kill()
    assert run.process.poll() is None

    call(*far, "nft", "delete table inet cut")
    stage.gives_the_answer(run)
    assert serving.text().count(f"{name} joined") >= 2
