"""What the list of runs says of each one that has ended: its target, and the size and loss of its answer."""

from functools import lru_cache
from pathlib import Path

import msgspec

from ...agents.run_folder import RESULT
from ...selection.analysis.result import Result
from ...selection.metrics import metric_named
from ..reports import sentences


def outcome_in(folder: Path) -> dict[str, str]:
    """Empty if there is no result to read."""
    try:
        return _outcome(folder / RESULT, (folder / RESULT).stat().st_mtime_ns)
    except (OSError, msgspec.DecodeError):
        return {}


@lru_cache(maxsize=512)  # More than are listed.
def _outcome(path: Path, _written: int) -> dict[str, str]:
    result = msgspec.json.decode(path.read_bytes(), type=Result)
    outcome, estimate = {"target": result.data.target}, result.estimate
    if estimate and not estimate.signal:
        return outcome | {"size": "no signal"}
    if result.selected:
        outcome["size"] = f"{len(result.selected):,} of {result.data.features:,}"
    if estimate:
        name = metric_named(result.metric).loss_name
        outcome["loss"] = f"{name} {sentences.loss(estimate.selected, result.metric)}"
    return outcome
