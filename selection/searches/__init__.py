"""The searches. Each is loaded when it is first asked for."""

from pkgutil import resolve_name

from .base import Search

SEARCHES = {
    "islands": f"{__name__}.islands:Islands",
    "steady-state": f"{__name__}.steady_state:SteadyState",
    "moga": f"{__name__}.moga:Moga",
    "mofss": f"{__name__}.forward:Mofss",
    "fss": f"{__name__}.forward:Fss",
}


def search_class(name: str) -> type[Search]:
    return resolve_name(SEARCHES[name])
