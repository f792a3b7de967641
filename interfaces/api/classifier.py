"""What Skerry's own scikit-learn classifiers share: taking tables with categories and missing values."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from ...selection.arrays import Floats
from ...selection.data.table import Table
from ..tables.dataframes import as_features, to_table
from ..tables.reading.forms import Conventions
from ..tables.schema import schema_of, with_kinds
from ..tables.schema.rows import rows_of


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A subclass learns from a Table, and gives probabilities for rows that are coded like that table's."""

    def fit(self, X: Any, y: Any) -> Self:
        """A categorical `y` keeps its declared classes, in order, even those with no row."""
        X = self._checked(X, y, reset=True)
        if not isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
            y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
            check_classification_targets(y)
        labels = pd.Categorical(y)
        check_consistent_length(X, labels)
        self._labels = np.asarray(labels.categories)
        # scikit-learn's metrics take the columns of probabilities to be in sorted order.
        self._sorted = np.argsort(self._labels)
        self.classes_ = self._labels[self._sorted]
        table = to_table(X, pd.Series(labels, index=getattr(X, "index", None)))
        self._schema = schema_of(table, with_kinds(Conventions(), as_features(X)), extremes=True)
        self._learn(table.take())
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._declared_probabilities(X)[:, self._sorted]

    def predict(self, X: Any) -> np.ndarray:
        """Of classes that tie, the first declared."""
        chosen = self._declared_probabilities(X).argmax(axis=1)
        return self._labels[chosen]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn(self, table: Table) -> None:
        raise NotImplementedError

    def _probabilities(self, values: Floats) -> Floats:
        """Rows x the table's classes."""
        raise NotImplementedError

    def _declared_probabilities(self, X: Any) -> Floats:
        check_is_fitted(self)
        values, notes = rows_of(self._checked(X, "no_validation", reset=False), self._schema)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return self._probabilities(values)

    def _checked(self, X: Any, y: Any, reset: bool) -> Any:
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, ensure_all_finite="allow-nan", estimator=self)
        validate_data(self, X, y, reset=reset, skip_check_array=True)
        return X
