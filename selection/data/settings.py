"""What a user can ask of a run."""

import msgspec


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None means "the default for this table and search". `define_problem` fills in those that it needs."""

    learner: str | None = None  # Built in, or the name of a user's estimator, such as "module:factory".
    search: str = "islands"
    metric: str | None = None  # scikit-learn's name for it.
    seed: int = 0
    outer: int | None = None  # Outer folds; 0 skips the estimate.
    inner: int | None = None  # Inner folds.
    islands: int | None = None
    evaluations: int | None = None  # Proposals in one search.
    migration: bool = True
    filters: tuple[str, ...] | None = None  # Their rankings seed the first populations; () for none.
    tolerance: float | None = None  # The share of the gain over guessing that a smaller subset may give up.
    max_features: int | None = None
    costs: dict[str, float] | None = None  # A feature that is left out costs 1.
    max_cost: float | None = None
    keep: tuple[str, ...] = ()  # Features that every subset has.
    together: tuple[tuple[str, ...], ...] = ()  # Sets of features that are kept or dropped as one.
    trust_extremes: bool = False  # Whether values far beyond the rest are taken as they are.
    time_limit: float | None = None  # Seconds.

    @property
    def priced(self) -> bool:
        """Whether the front is of loss against cost."""
        return self.costs is not None or self.max_cost is not None
