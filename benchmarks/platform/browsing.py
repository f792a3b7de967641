"""Chromium as a user runs it, with no debugger attached. Playwright's adds half to the cost of loading the monitor."""

import http.client
import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from urllib.parse import quote

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.launching import cpu_used

# Tall enough to show the whole monitor, as what is out of sight is not drawn.
WIDTH, HEIGHT = 1280, 2040
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-port=0",
    f"--window-size={WIDTH},{HEIGHT}",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class PlainBrowser:
    def __init__(self, profile):
        command = [shutil.which("chromium"), *_FLAGS, f"--user-data-dir={profile}", "about:blank"]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        time.sleep(10)  # Until its own start-up has died down.
        self._port = int((profile / "DevToolsActivePort").read_text().split()[0])
        self.endpoint = f"http://127.0.0.1:{self._port}"

    def open_tab(self, url):
        return json.loads(self._ask("PUT", f"/json/new?{quote(url, safe='')}"))["id"]

    def show_tab(self, tab):
        self._ask("GET", f"/json/activate/{tab}")

    def check_drawn(self, url, status):
        """A monitor that drew nothing would be cheap. This attaches a debugger, so it comes after the timing."""
        with sync_playwright() as playwright:
            (context,) = playwright.chromium.connect_over_cdp(self.endpoint).contexts
            (page,) = (page for page in context.pages if page.url == url)
            assert page.inner_text("#status") == status
            for part in ("#ring .member", "#front .point", "#diversity .trace", "#sequence .message"):
                assert page.locator(part).count(), part

    def close_tab(self, tab):
        self._ask("GET", f"/json/close/{tab}")

    def cpu_seconds(self):
        """Of its processes that are alive."""
        root, total = psutil.Process(self._process.pid), 0.0
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += cpu_used(process)
        return total

    def close(self):
        self._process.terminate()
        self._process.wait()

    def _ask(self, method, path):
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        connection.request(method, path)
        return connection.getresponse().read()
