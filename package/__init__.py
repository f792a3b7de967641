"""Skerry finds which columns of a table a model needs, and how well that choice does on unseen rows."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skerry.interfaces.api.bayes import NaiveBayesClassifier
    from skerry.interfaces.api.related import RelatedSelector
    from skerry.interfaces.api.scoring import score_subsets
    from skerry.interfaces.api.selector import IslandSelector
    from skerry.interfaces.api.trees import C45Classifier
    from skerry.interfaces.tables.reading import read_table
    from skerry.selection.errors import InputError

    __version__: str

__all__ = [
    "C45Classifier",
    "InputError",
    "IslandSelector",
    "NaiveBayesClassifier",
    "RelatedSelector",
    "read_table",
    "score_subsets",
]

# Every agent imports this package, and most need neither pandas nor scikit-learn.
_HOMES = {
    "C45Classifier": "interfaces.api.trees",
    "InputError": "selection.errors",
    "IslandSelector": "interfaces.api.selector",
    "NaiveBayesClassifier": "interfaces.api.bayes",
    "RelatedSelector": "interfaces.api.related",
    "read_table": "interfaces.tables.reading",
    "score_subsets": "interfaces.api.scoring",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("skerry")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
