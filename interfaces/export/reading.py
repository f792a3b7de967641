"""Opens an exported model, and runs it with onnxruntime. A file may come from anyone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError

from ...selection.arrays import Floats
from ...selection.errors import InputError
from ...selection.model.predicted import Predicted
from ..tables.schema import Column
from .card import FORMAT, Card
from .graph import OPERATORS, OPSETS
from .seal import BLANK, CARD, CHECKSUM, sealed

_MOST_BYTES = 2**31  # Of any ONNX file.
_BATCH = 1024  # Rows. Some learners hold a distance from each to thousands of points.
_AGAIN = "Copy it again, or make it with skerry export."


class _Header(msgspec.Struct):
    format: int
    version: str


class Exported:
    def __init__(self, path: Path):
        self._path, content = path, _content(path)
        self.card = _checked(path, content)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Its errors are raised too.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors share no class.
            raise self._broken(error) from error

    def predict(self, values: Floats) -> Predicted:
        """Of rows that are coded by the card's schema."""
        labels = self.card.labels
        if not len(values):
            return Predicted(np.empty(0, np.int64), np.empty((0, len(labels))) if labels else None)
        place = {label: index for index, label in enumerate(labels)}
        try:
            columns = map(_as_input, values.T, self.card.schema.features)
            inputs = dict(zip(self.card.inputs, columns, strict=True))
            batches = [
                self._session.run(None, {name: own[start : start + _BATCH] for name, own in inputs.items()})
                for start in range(0, len(values), _BATCH)
            ]
            predictions, *probabilities = map(np.concatenate, zip(*batches, strict=True))
            if labels:
                predictions = np.array([place[label] for label in predictions.tolist()])
        except Exception as error:
            raise self._broken(error) from error
        return Predicted(predictions, *probabilities)

    def _broken(self, error: Exception) -> InputError:
        return InputError(
            f"{self._path} is damaged: onnxruntime cannot run it ({str(error)[:200]}). {_AGAIN}"
        )


def _as_input(codes: Floats, column: Column) -> np.ndarray:
    if not column.nominal:
        return np.ascontiguousarray(codes)
    unknown = "?" * (1 + max(map(len, ("", *column.categories, *column.form.labels))))
    return np.array([*column.categories, unknown], object)[np.fmax(codes, -1).astype(np.int64)]


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"There is no file {path}. Make a model with skerry export.")
        if path.stat().st_size >= _MOST_BYTES:
            raise InputError(f"{path} is not an exported model, which has under 2 GiB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _checked(path: Path, content: bytes) -> Card:
    try:
        proto = onnx.ModelProto.FromString(content)
    except DecodeError:
        raise InputError(
            f"{path} is not an ONNX file, or is damaged. Name a run's folder, or a model that skerry export wrote."
        ) from None
    notes = {entry.key: entry.value for entry in proto.metadata_props}
    if CARD not in notes:
        raise InputError(
            f"{path} is not a model that Skerry exported, or is damaged: it does not say how to read a table. {_AGAIN}"
        )
    if any(tensor.external_data or tensor.data_location for tensor in _tensors(proto)):
        raise InputError(f"{path} points at other files, as no model of Skerry's does, and was not run.")
    try:
        if (header := msgspec.json.decode(notes[CARD], type=_Header)).format > FORMAT:
            raise InputError(
                f"{path} was exported by Skerry {header.version}, in a later format. Upgrade Skerry."
            )
        checksum = notes.get(CHECKSUM)
        if (
            not isinstance(checksum, str)
            or len(checksum) != len(BLANK)
            or sealed(content, checksum) != content
        ):
            raise InputError(f"{path} is damaged, or was changed after it was exported. {_AGAIN}")
        card = msgspec.json.decode(notes[CARD], type=Card)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}. {_AGAIN}") from error
    if proto.functions or not all(map(_is_ours, proto.graph.node)):
        raise InputError(f"{path} has operators that no model of Skerry's has, and was not run.")
    return card


def _is_ours(node: onnx.NodeProto) -> bool:
    nests = any(attribute.HasField("g") or attribute.graphs for attribute in node.attribute)
    return node.op_type in OPERATORS and node.domain in OPSETS and not nests


def _tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """Wherever they are."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(part)
