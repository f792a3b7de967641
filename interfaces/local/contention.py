"""Notices when threads get in each other's way. It never changes the answer.

Where a learner's kernels last microseconds, threads mostly hand the GIL to and fro, and two take up to twice as long
as one. Such threads keep few cores busy, which is how it shows.
"""

_FEWEST_CORES = 1.45  # Threads that keep fewer busy are slower than one alone: see benchmarks/threads.py.
_TRIAL_SECONDS = 0.02
_LONGEST_EPOCH_SECONDS = 0.1  # A longer one was compiling, or has long kernels and waited for a busy machine.
_LONGEST_REST_SECONDS = 1.0


class Contention:
    """Of one learner. After a bad trial its epochs go one at a time for a while, which doubles with each."""

    def __init__(self) -> None:
        self._seconds = self._cpu_seconds = 0.0
        self._rest = self._until = 0.0

    def single_file(self, now: float) -> bool:
        return now < self._until

    def measure(self, seconds: float, cpu_seconds: float, threads: int, now: float) -> None:
        """One thread's epoch has ended, while so many threads were working, itself included."""
        if threads < 2 or seconds > _LONGEST_EPOCH_SECONDS or self.single_file(now):
            return
        self._seconds += seconds / threads
        self._cpu_seconds += cpu_seconds
        if self._seconds >= _TRIAL_SECONDS:
            crowded = self._cpu_seconds < _FEWEST_CORES * self._seconds
            self._rest = min(2 * max(self._rest, _TRIAL_SECONDS), _LONGEST_REST_SECONDS) if crowded else 0.0
            self._until, self._seconds, self._cpu_seconds = now + self._rest, 0.0, 0.0
