"""Keeps an XMPP server running: Prosody if it is installed, else the built-in server."""

import asyncio
import ipaddress
import os
import shutil
import socket
import subprocess
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from pathlib import Path

from .builtin_server import BuiltinServer
from .site import Site
from .tether import Tether

CONFIG = Path(__file__).with_name("prosody.cfg.lua")
LOOPBACK = "127.0.0.1"
_START_SECONDS = 30


class ServerError(RuntimeError):
    pass


def choose(kind: str, host: str = LOOPBACK) -> str:
    """From "auto", "prosody" or "builtin" to one of the last two."""
    installed = shutil.which("prosody") is not None
    if kind == "prosody" and not installed:
        raise ServerError("Prosody is not installed. Install it (apt-get install prosody), or drop --server.")
    if kind != "builtin" and installed:
        return "prosody"
    if not ipaddress.ip_address(host).is_loopback:
        raise ServerError(f"Only Prosody can listen on {host}: the built-in server is for loopback alone.")
    return "builtin"


def free_port(host: str, port: int = 0) -> int:
    """`port` if it can be listened on, or any that can if it is 0."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return probe.getsockname()[1]
    except OSError as error:
        raise ServerError(f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}.") from None


def dialled(host: str) -> str:
    """The address at which this machine reaches a server that listens on `host`."""
    return {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)


def running(
    kind: str, site: Site, host: str, port: int, say: Callable[[str], None]
) -> AbstractAsyncContextManager[None]:
    """The server takes logins inside the block."""
    if choose(kind, host) == "prosody":
        return _prosody(site, host, port, say)
    return BuiltinServer(site).listening(host, port)


@asynccontextmanager
async def _prosody(site: Site, host: str, port: int, say: Callable[[str], None]) -> AsyncIterator[None]:
    async def keep(process: subprocess.Popen[bytes]) -> None:
        while True:
            await asyncio.sleep(0.5)
            if process.poll() is not None:
                say(f"Prosody ended with status {process.returncode}. Starting it again.")
                try:
                    process = await _start(tether, site, host, port)
                except ServerError as error:
                    say(str(error))
                    await asyncio.sleep(5)

    with closing(Tether()) as tether:
        keeper = asyncio.create_task(keep(await _start(tether, site, host, port)))
        try:
            yield
        finally:
            keeper.cancel()


async def _start(tether: Tether, site: Site, host: str, port: int) -> subprocess.Popen[bytes]:
    free_port(host, port)  # Prosody would log that the port is taken, and go on without it.
    settings = {"SITE": site.path, "HOST": host, "PORT": port, "MODULES": CONFIG.parent}
    output = site.path / "prosody.out"
    with output.open("wb") as file:
        process = tether.start(
            ["prosody", "--config", str(CONFIG), "-F"],
            env=os.environ | {f"SKERRY_{name}": str(value) for name, value in settings.items()},
            stdout=file,
            stderr=subprocess.STDOUT,
        )
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while process.poll() is None:
                with suppress(OSError):
                    (await asyncio.open_connection(dialled(host), port))[1].close()
                    return process
                await asyncio.sleep(0.02)
    process.kill()
    said = " ".join(output.read_text(errors="replace").replace("*", "").split())[-300:]
    raise ServerError(f"Prosody did not start. Try --server builtin. It said: {said or 'nothing'}")
