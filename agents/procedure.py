"""What tells apart two builds that may give different answers, whatever version they call themselves."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ..selection.randomness import stream

_ROOT = Path(__file__).resolve().parents[1]
# The code that turns a problem into an answer.
_FOLDERS = ("selection", "interfaces/estimators")


@cache
def procedure() -> str:
    return fingerprint(_ROOT)


def build() -> str:
    """What must be the same on all the machines of a platform."""
    return f"{version('skerry')}+{procedure()}"


def fingerprint(root: Path) -> str:
    """Of the source under `root`, and of some random numbers, which NumPy may change between its releases."""
    rng = stream(0, "fingerprint")
    draws = (rng.random(4), rng.integers(1000, size=4), rng.permutation(9), rng.choice(99, 4, replace=False))
    digest = hashlib.sha256(repr([draw.tolist() for draw in draws]).encode())
    for path in sorted(path for folder in _FOLDERS for path in (root / folder).rglob("*.py")):
        digest.update(repr(path.relative_to(root).parts).encode() + path.read_text("utf-8").encode())
    return digest.hexdigest()[:12]
