"""The searches. Each is loaded when it is first asked for."""

from pkgutil import resolve_name

from ..data.settings import Settings
from .base import Search

SEARCHES = {
    "islands": f"{__name__}.ring:Ring",
    "steady-state": f"{__name__}.papers.steady_state:SteadyState",
    "moga": f"{__name__}.papers.moga:Moga",
    "mofss": f"{__name__}.papers.forward:Mofss",
    "fss": f"{__name__}.papers.forward:Fss",
}


def search_class(name: str) -> type[Search]:
    return resolve_name(SEARCHES[name])


def extremes_of(settings: Settings) -> bool | None:
    """Whether the user vouches for every value. None where cells are taken as they are, as in the papers."""
    return search_class(settings.search).extremes(settings)
