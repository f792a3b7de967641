"""The searches. Each is loaded when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Search

SEARCHES = {
    "islands": "islands.Islands",
    "steady-state": "steady_state.SteadyState",
    "moga": "moga.Moga",
    "mofss": "forward.Mofss",
    "fss": "forward.Fss",
}


def search_class(name: str) -> "type[Search]":
    module, member = SEARCHES[name].split(".")
    return getattr(import_module(f"{__name__}.{module}"), member)
