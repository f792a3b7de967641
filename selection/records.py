"""The values that a run is made of. All are small and frozen, and travel as JSON.

Search 0 uses all rows; search k > 0 leaves out outer fold k. `features` are columns of the whole table.
A `subset` is `np.packbits` of one bit per gene of its search's brief. JSON has no NaN or infinity, so every
float here is finite: a subset on which the learner failed scores FAILED.
"""

import msgspec

FAILED = 1e300

# A migrant that leaves at the end of epoch e is taken in at the start of epoch e + LAG. The epoch between
# them lets it travel while both islands work.
LAG = 2


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Ranking(Record, frozen=True, kw_only=True, tag="ranking"):
    """A filter's best features on the training rows of one search, best first."""

    search: int
    filter: str
    features: tuple[int, ...]
    scores: tuple[float, ...]
    q_values: tuple[float, ...] = ()  # Of those features, from a filter that tests.
    sets: tuple[tuple[int, ...], ...] = ()  # Of features that matter only together, surest first.


class Step(Record, frozen=True, kw_only=True, array_like=True):
    """A subset on a learner's way down from all features."""

    features: tuple[int, ...]
    score: float  # On the search's inner folds, which had a part in choosing it.
    loss: float
    optimism: float  # How much worse it can be expected to score on other rows.
    margin: (
        float  # How far it may trail all features or, with costs, the best step, and not be clearly worse.
    )


class Path(Record, frozen=True, kw_only=True):
    steps: tuple[
        Step, ...
    ]  # Smallest first. The last has the features in the reverse order of their elimination.
    stake: float  # What the features gain over guessing or, if that is less, the score that is left.
    nested: bool = True  # Whether each step is the head of that order.


class Trial(Record, frozen=True, kw_only=True, tag="trial"):
    """How one learner did in the race that opens a search."""

    search: int
    learner: str
    score: float
    features: tuple[int, ...]
    evaluations: int
    heat: bool = False  # Whether this was only the first look, which drops the clear losers.
    everything: float = FAILED  # Its score on all features.
    path: Path | None = None
    failures: int = 0
    reach: float = FAILED  # Where features have costs: the least that its choice might score, within noise.


class Brief(Record, frozen=True, kw_only=True):
    """All that a worker needs, besides the problem, to work on one search."""

    search: int
    learner: str
    # The features behind each bit. Forced features have no bit. In a race, none means all the problem's genes.
    genes: tuple[tuple[int, ...], ...]
    orders: dict[str, tuple[int, ...]]  # For each filter, its best genes, best first.
    start: tuple[int, ...] = ()  # The genes with which the learner won the race.
    islands: int
    epochs: int
    evaluations: int
    rows: int = 0  # The most that it may use, if that is not for the learner to say.
    path: Path | None = None
    baseline: str = ""  # The learner that did best on all features, if there was a race.
    # The features that a test found related to the target, surest first, and how many of them are beyond doubt.
    supported: tuple[int, ...] = ()
    certain: int = 0


class Point(Record, frozen=True, kw_only=True, array_like=True):
    """A scored subset."""

    subset: bytes
    score: float  # The search score, which the search minimises.
    loss: float  # The run's metric on the same inner folds.
    size: float  # The second objective: features, a tree's nodes, or cost.


class Island(Record, frozen=True, kw_only=True):
    """A population after `epoch` epochs. At epoch 0 it is empty, and its first epoch founds it."""

    index: int
    epoch: int = 0
    population: bytes = b""  # Subsets, end to end.
    scores: bytes = b""  # Little-endian float64 score, loss and size of each member.
    archive: tuple[Point, ...] = ()  # The non-dominated subsets that it has seen, smallest first.
    emigrants: tuple[bytes, ...] = ()  # Those of its last LAG epochs, oldest first.
    trace: tuple[tuple[int, float, float], ...] = ()  # Epoch, best score, diversity; at most 65 entries.
    evaluations: int = 0  # Subsets that the learner really scored for it.
    failures: int = 0  # Those of them on which the learner failed.
    done: bool = False  # Further epochs change nothing but `epoch`.


class Migrant(Record, frozen=True, kw_only=True):
    search: int
    island: int  # The island that takes it in.
    epoch: int  # The sender's `epoch` once it had chosen this migrant.
    subset: bytes


class Checkpoint(Record, frozen=True, kw_only=True, tag="checkpoint"):
    """All the islands of a search at one epoch. Their `emigrants` are the migrants not yet taken in."""

    search: int
    islands: tuple[Island, ...]

    @property
    def epoch(self) -> int:
        return self.islands[0].epoch


class Member(Record, frozen=True, kw_only=True):
    """A point of a finished search's front."""

    features: tuple[int, ...]
    score: float
    loss: float
    size: float
    test_loss: float | None = None  # On the outer fold.
    test_size: float | None = None  # Nodes of the tree grown on all the search's rows.
    # True class, predicted class and the weight of those rows, on the outer fold, if the metric pools folds by those.
    confusion: tuple[tuple[int, int, float], ...] = ()
    tree: str | None = None  # That tree as text, for search 0.


class Assessment(Record, frozen=True, kw_only=True):
    """How one subset did on an outer fold."""

    loss: float | None  # None where the metric is undefined, as ROC AUC is on one class.
    size: float
    rows: int  # Training rows, which are fewer than the fold has if they were sampled.
    # For the estimate: zlib of little-endian float64, test rows x 1, the predicted class or value.
    predictions: bytes


class Change(Record, frozen=True, kw_only=True, array_like=True):
    """By how much an outer fold's loss rises without one of its chosen features, or with another in its place."""

    feature: int
    rise: float
    substitute: int | None = None


class Outcome(Record, frozen=True, kw_only=True, tag="outcome"):
    """The end of one search."""

    search: int
    learner: str
    front: tuple[Member, ...]  # Smallest first.
    choice: int  # The recommended member.
    rows: int  # How many rows the search used, which is fewer than it had if they were sampled.
    evaluations: int  # Of the conclusion alone.
    selected: Assessment | None = None
    all_features: Assessment | None = None
    no_features: Assessment | None = None
    evidence: bytes = b""  # zlib of little-endian float32, test rows x outputs, for the test of signal.
    changes: tuple[Change, ...] = ()
    failing: tuple[int, ...] = ()  # For search 0: features with which the learner always failed.

    @property
    def chosen(self) -> tuple[int, ...]:
        return self.front[self.choice].features


class Rank(Record, frozen=True, kw_only=True, tag="rank"):
    """A task for a filter agent. Its result is a Ranking."""

    search: int
    filter: str

    @property
    def key(self) -> str:
        """Names the task within its run, as every task's `key` does."""
        return f"{self.search}/rank/{self.filter}"


class _Briefed(Record, frozen=True, kw_only=True):
    brief: Brief

    @property
    def search(self) -> int:
        return self.brief.search


class Race(_Briefed, frozen=True, kw_only=True, tag="race"):
    """A task for any island agent. Its result is a Trial."""

    heat: bool = False
    shortlist: tuple[Step, ...] = ()  # For a user's estimator: the only subsets to score.

    @property
    def key(self) -> str:
        return f"{self.search}/{'heat' if self.heat else 'race'}/{self.brief.learner}"


class Evolve(_Briefed, frozen=True, kw_only=True, tag="evolve"):
    """A task for the ring: take these islands on to any later epoch. Its result is a Checkpoint."""

    islands: tuple[Island, ...]

    @property
    def key(self) -> str:
        return f"{self.search}/evolve/{self.islands[0].epoch}"


class Conclude(_Briefed, frozen=True, kw_only=True, tag="conclude"):
    """A task for any island agent. Its result is an Outcome."""

    islands: tuple[Island, ...]

    @property
    def key(self) -> str:
        return f"{self.search}/conclude"


Task = Rank | Race | Evolve | Conclude
Finding = Ranking | Trial | Checkpoint | Outcome
