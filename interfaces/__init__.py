"""Skerry finds which columns of a table a model needs, and how well that choice does on unseen rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bayes import NaiveBayesClassifier
    from .reading import read_table
    from .scoring import score_subsets
    from .selection.errors import InputError
    from .selector import IslandSelector
    from .trees import C45Classifier

    __version__: str

__all__ = [
    "C45Classifier",
    "InputError",
    "IslandSelector",
    "NaiveBayesClassifier",
    "read_table",
    "score_subsets",
]

# Every agent imports this package, and most need neither pandas nor scikit-learn.
_HOMES = {
    "C45Classifier": "trees",
    "InputError": "selection.errors",
    "IslandSelector": "selector",
    "NaiveBayesClassifier": "bayes",
    "read_table": "reading",
    "score_subsets": "scoring",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("skerry")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
