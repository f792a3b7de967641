"""Names for the arrays that pass between modules, and the decorator that compiles kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Masks = NDArray[np.bool_]  # One subset, or subsets x features.
Split = tuple[Ints, Ints]  # Training rows, test rows.

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, keep the code on disk, and release the GIL while it runs.

    There is no fast-math: reordered sums would make a score depend on the processor.
    """
    from ..kernel_cache import kept
    from ..kernel_compiler import compiled

    return cast(_Function, kept(compiled(function)))
