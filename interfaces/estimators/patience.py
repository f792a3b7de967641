"""How long to wait for the fits of one subset, in a run with a time limit."""

import threading
from collections.abc import Iterable

from ...selection.errors import InputError

LEAST_SECONDS = 3.0  # A first fit may import or compile, and a busy machine stalls.
OUT_OF_TIME = "The time limit has passed, and the estimator's fits still hang. Mend it, or allow more time."


class Patience:
    """Fits that outlast it are taken to hang, and their subset loses. Threads share one."""

    def __init__(self, limit: float, now: float):
        self._limit, self._deadline = limit, now + limit
        self._longest = 0.0
        self._widest = 0
        self._cleared: set[int] = set()  # Features of the subsets whose fits have ended.
        self._hung: list[set[int]] = []
        self._lock = threading.Lock()

    def seconds(self, now: float) -> float:
        """A share of the time left, so that hangs cannot use it all up, but well above what fits have needed."""
        share = 0.1 if self._widest else 0.25
        return max(LEAST_SECONDS, share * (self._deadline - now), min(10 * self._longest, self._limit))

    def ended(self, features: Iterable[int], seconds: float) -> None:
        subset = set(features)
        with self._lock:
            self._cleared |= subset
            self._longest, self._widest = max(self._longest, seconds), max(self._widest, len(subset))

    def hung(self, features: Iterable[int], now: float) -> None:
        """Raises if there is no time left to wait for more of these."""
        with self._lock:
            if self._hung and now > self._deadline:
                raise InputError(OUT_OF_TIME)
            self._hung.append(set(features))

    def would_hang(self, features: Iterable[int]) -> bool:
        """Whether it has what was new in two subsets that hung. One may have been chance."""
        subset = set(features)
        with self._lock:
            return sum(self._shares_cause(subset, hung) for hung in self._hung) >= 2

    def _shares_cause(self, subset: set[int], hung: set[int]) -> bool:
        """The features that no fit has got through, or else a width that none has."""
        new = hung - self._cleared
        return new <= subset if new else self._widest < len(hung) <= len(subset)
