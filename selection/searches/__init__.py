"""The searches. Each is loaded when it is first asked for."""

from dataclasses import replace
from pkgutil import resolve_name

from ..data.settings import Settings
from ..learners import Learner, learner_named
from .base import Search

SEARCHES = {
    "islands": f"{__name__}.islands:Islands",
    "steady-state": f"{__name__}.papers.steady_state:SteadyState",
    "moga": f"{__name__}.papers.moga:Moga",
    "mofss": f"{__name__}.papers.forward:Mofss",
    "fss": f"{__name__}.papers.forward:Fss",
}


def search_class(name: str) -> type[Search]:
    return resolve_name(SEARCHES[name])


def learner_for(name: str, settings: Settings) -> Learner:
    """A learner as the search of those settings uses it."""
    return replace(
        learner_named(name), mends=search_class(settings.search).mends, extremes=settings.trust_extremes
    )
