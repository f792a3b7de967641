"""The model that a command line names, be it a run's or an exported one, and the columns that predictions fill."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...agents.run_folder import read_started
from ...protocols.journal import Origin
from ...selection.analysis.final_model import final_model
from ...selection.arrays import Floats
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ...selection.model.blend import Blend
from ...selection.model.predicted import Predicted, predicted_by
from ...selection.targets.base import Baseline
from ..export.card import Card, card_of
from ..tables.outcomes.times import asked_times, usual_times
from ..tables.reading.grid import Grid
from ..tables.schema import Column, schema_of
from ..text import cause_of, quoted
from .searched_table import Searched, searched
from .stored_answer import chosen


class RunModel:
    """Of a point of a stored run. It is fitted from the table that was searched."""

    def __init__(self, args: Namespace):
        self.started = read_started(args.folder)
        self.origin = origin = self.started.origin
        if not self.started.procedure:
            again = shlex.join(["skerry", *(origin.command or ("run", "DATA"))])
            raise InputError(
                f"Skerry {self.started.version} made {args.folder}, and kept nothing to predict with. Run it again: "
                f"{again}"
            )
        self.result, self.features = chosen(args.folder, args.point)
        self.point = (self.result.choice or 0) if args.point is None else args.point
        self.learner = learner_named(self.result.learner)
        self._training = args.train or (origin.source and Path(origin.source.path))
        self.inputs = [args.train, origin.source.path if origin.source else None]

    @property
    def training(self) -> Path:
        if not self._training:
            raise InputError(
                "That run did not read its table from a file. Name a file that holds it with --train."
            )
        return self._training

    @cached_property
    def searched(self) -> Searched:
        return searched(self.training, self.started, self.result, self.features)

    @cached_property
    def card(self) -> Card:
        table = self.searched.table
        return card_of(table, self.searched.schema, self.result, self.point, range(len(table.classes)))

    @property
    def notes(self) -> list[str]:
        return self.searched.notes

    @property
    def places(self) -> list[int]:
        place = {name: at for at, name in enumerate(self.searched.table.names)}
        return [place[name] for name in self.features]

    def other_columns(self, most: int) -> dict[int, Column]:
        """Some of the features that were not chosen, by their places."""
        table = self.searched.table
        places = np.setdiff1d(np.arange(table.features), self.places)[:most].tolist()
        schema = schema_of(table, self.searched.conventions, places, extremes=True) if places else None
        return dict(zip(places, schema.features if schema else (), strict=True))

    def blend(self) -> Blend:
        return self._blend

    @cached_property
    def _blend(self) -> Blend:
        return final_model(self.searched.table, self.places, self.result, self.point)

    def survival(self, values: Floats, times: Floats) -> Floats:
        """Rows x times. A user's estimator that gives no such chances raises InputError."""
        if not self.learner.imports:
            assert self._blend.baseline
            return self._blend.baseline.survival(self._blend.outputs(values)[:, 0], times)
        from ..estimators import as_frame, material_of
        from ..estimators.fitting import fitted, survival_by

        table, places = self.searched.table, np.array(self.places)
        model = fitted(material_of(self.learner.name, table), places)
        return survival_by(model, as_frame(values, table.take(np.arange(0), places)), times)

    def predict(self, values: Floats) -> Predicted:
        return self._by_estimator(values) if self.learner.imports else predicted_by(self.blend(), values)

    def _by_estimator(self, values: Floats) -> Predicted:
        from ..estimators import as_frame, material_of
        from ..estimators.fitting import fitted
        from ..estimators.fitting import predicted as predictions_of

        table, places, name = self.searched.table, np.array(self.places), self.learner.name
        material, X = material_of(name, table), as_frame(values, table.take(np.arange(0), places))
        try:
            model = fitted(material, places)
            predicted = np.asarray(predictions_of(model, X)).reshape(len(X))
            if material.labels is None:
                return Predicted(predicted)
            place, shares = {label: at for at, label in enumerate(material.labels.tolist())}, None
            if hasattr(model, "predict_proba"):
                shares = np.zeros((len(X), len(place)))
                shares[:, [place[label] for label in model.classes_]] = model.predict_proba(X)
            return Predicted(np.array([place[label] for label in predicted.tolist()], np.int64), shares)
        except Exception as error:
            raise RuntimeError(f"{name} failed: {cause_of(error)}") from error


class FileModel:
    """An exported one."""

    origin, notes = Origin(), ()

    def __init__(self, args: Namespace):
        from ..export.reading import Exported

        if args.point is not None:
            raise InputError("An exported model is one point of the front. Give --point to skerry export.")
        self._exported = Exported(args.folder.expanduser())
        self.card, self.predict = self._exported.card, self._exported.predict
        self.inputs = [args.folder, args.train]

    def survival(self, values: Floats, times: Floats) -> Floats:
        return Baseline(*np.reshape(self.card.baseline, (-1, 2)).T).survival(
            self.predict(values).values, times
        )


def model_named(args: Namespace) -> RunModel | FileModel:
    path = args.folder.expanduser()
    if path.is_file() or (path.suffix.lower() == ".onnx" and not path.is_dir()):
        if args.out and args.out.exists() and path.exists() and args.out.samefile(path):
            raise InputError(f"{args.out} is the model itself, and would be lost. Give another --out.")
        return FileModel(args)
    model = RunModel(args)
    if model.learner.imports and args.learner != (name := model.learner.name):
        raise InputError(
            f"This run's learner is {name}. To predict with it, add --learner {shlex.quote(name)}"
        )
    return model


def columns_of(predicted: Predicted, classes: Sequence[str]) -> dict[str, Any]:
    values, shares = predicted
    columns = {"prediction": np.array(classes, object)[values] if classes else values}
    if shares is not None:
        columns |= {f"probability_{name}": shares[:, c].round(6) for c, name in enumerate(classes)}
    return columns


def survival_columns(
    model: RunModel | FileModel, values: Floats, typed: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """The chances of surviving to the times that were typed, or else to some usual ones. Then notes."""
    card = model.card
    if not typed and card.longest is None:
        unit = f"one unit of {quoted(card.partner)}"
        return {}, [
            f"A prediction is the {quoted(card.schema.target.name)} to expect in {unit}."
        ] if card.partner else []
    given = [time for text in typed for time in text.split(",")] or usual_times(card.longest or 0)
    times, notes = asked_times(given, card.schema.target.name, card.longest)
    notes.append("The higher the prediction, the earlier the event.")
    try:
        chances = model.survival(values, times).round(6)
    except InputError:
        if typed:
            raise
        return {}, notes
    notes += [] if typed else ["--times chooses the times for the chances of surviving."]
    return {f"survival_{time:.10g}": chances[:, at] for at, time in enumerate(times)}, notes


def with_columns(grid: Grid, columns: dict[str, Any]) -> Grid:
    return replace(
        grid,
        header=[*grid.header, *columns],
        columns=[*grid.columns, *(pa.array(own, from_pandas=True) for own in columns.values())],
        native=None,
    )
