"""The kinds of target: one file each. The type of a target's array tells its kind."""

import numpy as np

from .base import Kind
from .classes import CLASSES
from .counts import AMOUNTS, COUNTS, TOTALS
from .numbers import NUMBERS
from .survival import SURVIVAL

KINDS = {kind.name: kind for kind in (CLASSES, NUMBERS, SURVIVAL, COUNTS, AMOUNTS, TOTALS)}
_PAIRED = {kind.dtype: kind for kind in KINDS.values() if kind.dtype.names}


def kind_of(target: np.ndarray) -> Kind:
    return _PAIRED[target.dtype] if target.dtype.names else NUMBERS if target.dtype.kind == "f" else CLASSES
