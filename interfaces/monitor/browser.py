"""Opens the monitor page in the user's browser."""

import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def opened(url: str, folder: Path) -> Iterator[None]:
    """By way of a private file, since any user can read the token from a browser's argument list."""
    with tempfile.NamedTemporaryFile("w", prefix="monitor-", suffix=".html", dir=folder) as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(url)}">')
        file.flush()
        # With no desktop, `webbrowser` would start a text browser in the run's own terminal.
        if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
            threading.Thread(
                target=webbrowser.open, args=[Path(file.name).resolve().as_uri()], daemon=True
            ).start()
        yield
