"""What Skerry's selectors share: taking any kind of table, and handing its chosen columns on as they came."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, validate_data

from ...selection.arrays import Ints, Masks
from ...selection.errors import InputError
from ..tables.preparation import Level, Prepared
from ..text import listed


class ColumnSelector(SelectorMixin, BaseEstimator):
    support_: Masks

    def transform(self, X: Any) -> Any:
        """The chosen columns of a table that has all those which `fit` saw, in their order, or the chosen ones alone.

        They come out as they went in. Only a pandas frame of plain numbers becomes an array, as in scikit-learn.
        """
        chosen, wanted = self._chosen(X), _get_output_config("transform", self)["dense"]
        if isinstance(chosen, pd.DataFrame) and wanted == "default" and self._plain:
            return chosen.to_numpy()
        return as_pandas(chosen) if wanted == "pandas" else chosen

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Masks:
        check_is_fitted(self)
        return self.support_

    def _to_fit(self, X: Any, y: Any) -> Any:
        for name in ("support_", "classes_"):  # A fit that fails must not leave the last one's answer.
            self.__dict__.pop(name, None)
        X = as_pandas(self._checked(X, fewest_rows=2))
        validate_data(self, X, y, skip_check_array=True)
        self._labels: Any = X.columns if isinstance(X, pd.DataFrame) else None
        kinds = X.dtypes if isinstance(X, pd.DataFrame) else ()
        self._plain = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
        return X

    def _tell(self, prepared: Prepared) -> None:
        self.notes_ = [note.text for note in prepared.notes if note.level >= Level.NOTICE]
        for note in prepared.notes:
            if note.level >= Level.WARNING:
                warnings.warn(note.text, stacklevel=3)

    def _chosen(self, X: Any) -> Any:
        check_is_fitted(self)
        X, places = self._checked(X, fewest_rows=1), np.flatnonzero(self.support_)
        labels = None
        if hasattr(X, "columns") and self._labels is not None:
            labels = pd.Index(X.column_names if isinstance(X, pa.Table) else X.columns)
        if X.shape[1] == len(places) < len(self.support_):
            # scikit-learn demands that a lone column be refused, unless a name vouches for the table.
            if labels is None and (len(places) > 1 or self._labels is not None):
                return X
            if labels is not None and set(labels) == set(wanted := self._labels[places]):
                return _columns(X, labels.get_indexer(wanted))
        try:
            validate_data(self, X, reset=False, skip_check_array=True)
        except ValueError as error:  # scikit-learn names only five, chosen or not.
            if labels is None or not (
                lacking := [name for name in self._labels[places] if name not in labels]
            ):
                raise
            raise InputError(
                f"{error}\nOf the chosen columns, X lacks {listed(lacking, most=100)}."
            ) from None
        # scikit-learn compares names only if they are strings.
        if labels is not None and not labels.equals(self._labels):
            raise ValueError("The columns must be those that were passed to fit, in the same order.")
        return _columns(X, places)

    def _checked(self, X: Any, fewest_rows: int) -> Any:
        if isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas"):
            return X
        options = {"dtype": None, "ensure_all_finite": False, "ensure_min_samples": fewest_rows}
        return check_array(X, accept_sparse=["csr", "csc"], estimator=self, **options)


def _columns(X: Any, places: Ints) -> Any:
    if isinstance(X, pa.Table):
        return X.select(places.tolist())
    return X.iloc[:, places] if isinstance(X, pd.DataFrame) else X[:, places]


def as_pandas(X: Any) -> Any:
    """Of a Polars frame or an Arrow table. Anything else stays as it is."""
    return X.to_pandas() if hasattr(X, "to_pandas") and not isinstance(X, pd.DataFrame) else X
