"""How long a run still needs, from how its progress has moved."""

_STEP = 0.002  # Bounds the samples kept.


class TimeLeft:
    def __init__(self, limit: float | None = None):
        self._limit = limit
        self._samples: list[tuple[float, float]] = []

    def update(self, elapsed: float, progress: float) -> float | None:
        """Seconds left, or None while it is too early to say."""
        if not self._samples or progress >= self._samples[-1][1] + _STEP:
            self._samples.append((elapsed, progress))
        left = self._at_recent_pace(elapsed)
        if self._limit is not None and elapsed < self._limit:
            return min(self._limit - elapsed, self._limit if left is None else left)
        return left

    def _at_recent_pace(self, elapsed: float) -> float | None:
        """The first third is left out: it holds start-up and compilation, which do not recur."""
        (_, first), (moved, last) = self._samples[0], self._samples[-1]
        since, then = next(sample for sample in self._samples if sample[1] >= first + (last - first) / 3)
        if last - then < 0.02 or elapsed - since < 1:
            return None
        # Progress comes in steps, so count down between them, but never past what a stall implies.
        steady = (1 - last) * (moved - since) / (last - then) - (elapsed - moved)
        return max(steady, 0.8 * (1 - last) * (elapsed - since) / (last - then))
