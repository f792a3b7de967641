"""Silencing warnings from any thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quietly() -> Iterator[None]:
    """Python's filters are global, and two threads that each save and restore them can leave them changed.

    scikit-learn and Numba's compiler both do that inside, so threads take turns under the compiler's own lock.
    """
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock, warnings.catch_warnings(action="ignore"):
        yield
