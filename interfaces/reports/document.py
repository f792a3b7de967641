"""Puts a page together from static files. Nothing is built, and nothing comes from the network."""

import base64
import gzip
import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec

# The makers' own release files, each with the licence that must go wherever it does.
_LIBRARIES = {"d3-7.9.2.min.js": "d3-LICENSE.txt", "plot-0.6.19.umd.min.js": "plot-LICENSE.txt"}
_MOST_PLAIN_BYTES = 200_000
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


@dataclass(frozen=True)
class _Page:
    """Its own files, named from the `interfaces` folder. Every page also has style.css, dom.js and charts.js."""

    parts: tuple[str, ...]
    served: bool = True  # Whether it may call its server.


def _in(folder: str, *names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/static/{name}" for name in names)


_SHARED = _in("reports", "style.css", "dom.js", "charts.js")
_PAGES = {
    "start": _Page(
        _in("reports", "front.js")
        + _in("ui", "start.html", "start.css", "server.js", "columns.js", "choices.js", "runs.js", "start.js")
    ),
    "report": _Page(
        _in(
            "reports",
            "report.html",
            "front.js",
            "evidence.js",
            "outcomes.js",
            "model.css",
            "performance.js",
            "model.js",
            "report.js",
        ),
        served=False,
    ),
    "test": _Page(_in("reports", "test.html", "model.css", "performance.js", "test.js"), served=False),
    "monitor": _Page(
        _in(
            "reports",
            "monitor.html",
            "monitor.css",
            "notice.js",
            "agents.js",
            "ring.js",
            "search.js",
            "sniffer.js",
            "monitor.js",
        )
    ),
}


def standalone(page: str, facts: object) -> str:
    """One file, whose policy lets no script run but Skerry's own."""
    scripts = [_libraries(), _script(page)]
    # A report that a page opens from its memory is under that page's policy too.
    allowed = " ".join(map(_digest, dict.fromkeys([*scripts, _script("report")])))
    policy = (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    ) + ("; connect-src 'self'" if _PAGES[page].served else "")
    return (
        _HEAD.format(policy=policy, style=_joined(page, ".css"))
        + f"<body>\n{_joined(page, '.html')}{_embedded(facts)}\n"
        + "".join(f"<script>{script}</script>\n" for script in scripts)
        + "</body>\n</html>\n"
    )


def _embedded(facts: object) -> str:
    """Large facts are mostly names and trees, which pack well."""
    data = msgspec.json.encode(facts)
    if len(data) > _MOST_PLAIN_BYTES:
        kind, text = "gzip", base64.b64encode(gzip.compress(data, mtime=0)).decode()
    else:  # With no "<" in it, users' text can neither end the element nor open a comment.
        kind, text = "json", data.decode().replace("<", "\\u003c")
    return f'<script type="application/{kind}" id="facts">{text}</script>'


def _script(page: str) -> str:
    return f'"use strict";\n{_joined(page, ".js")}'


def _joined(page: str, suffix: str) -> str:
    return "\n".join(_text(part) for part in (*_SHARED, *_PAGES[page].parts) if part.endswith(suffix))


def _libraries() -> str:
    return "".join(
        f"/*\n{_text(f'reports/vendor/{licence}')}*/\n{_text(f'reports/vendor/{code}')}"
        for code, licence in _LIBRARIES.items()
    )


@cache
def _text(part: str) -> str:
    return files(__package__.rpartition(".")[0]).joinpath(part).read_text("utf-8")


def _digest(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
