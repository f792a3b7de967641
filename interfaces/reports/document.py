"""Puts a page together from the files in `static/`. Nothing is built, and nothing comes from the network."""

import base64
import hashlib
from functools import cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

import msgspec

_SCRIPTS = {
    "report": ("dom.js", "charts.js", "report.js"),
    "monitor": ("dom.js", "charts.js", "ring.js", "sniffer.js", "monitor.js"),
}
_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="same-origin">
<link rel="icon" href="data:,">
<title>Skerry</title>
<style>{style}</style>
</head>
"""


def standalone(page: str, facts: object) -> str:
    """One file, whose policy lets no script run but its own, and lets only the monitor call its server."""
    own = "\n".join(['"use strict";', *map(_static, _SCRIPTS[page])])
    policy = (
        f"default-src 'none'; script-src {_digest(own)} {_digest(_plotly())}; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    ) + ("; connect-src 'self'" if page == "monitor" else "")
    # With no "<" in it, users' text can neither end the element nor open a comment.
    data = msgspec.json.encode(facts).decode().replace("<", "\\u003c")
    return (
        _HEAD.format(policy=policy, style=_static("style.css"))
        + f"<body>\n{_static(f'{page}.html')}"
        + f'<script type="application/json" id="facts">{data}</script>\n'
        + f"<script>{own}</script>\n<script>{_plotly()}</script>\n</body>\n</html>\n"
    )


def _static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")


@cache
def _plotly() -> str:
    """Found without importing the package, whose Python half is not used."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_text(
        "utf-8"
    )


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
