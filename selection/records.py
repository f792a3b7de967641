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
MOST_MIGRANTS = 2  # From one island after one epoch.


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


class Brief(Record, frozen=True, kw_only=True):
    """All that a worker needs, besides the problem, to work on one search."""

    search: int
    learner: str  # The run's, which may be `auto`.
    genes: tuple[tuple[int, ...], ...]  # The features behind each bit. Forced features have no bit.
    orders: dict[str, tuple[int, ...]]  # For each filter, its best genes, best first.
    sets: tuple[tuple[int, ...], ...] = ()  # Genes that matter only together, surest first.
    related: tuple[int, ...] = ()  # Genes that a test found related to the target.
    further: tuple[
        tuple[int, ...], ...
    ] = ()  # The features of related genes that were screened out, surest first.
    islands: int
    learners: tuple[str, ...] = ()  # Of the islands, for those who watch. Releases before 0.3.0 stored none.
    epochs: int
    evaluations: int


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
    archive: tuple[Point, ...] = ()  # The best subset of each size that it has seen, smallest first.
    seeds: tuple[tuple[float, float], ...] = ()  # The sizes and scores of that archive before any breeding.
    guess: float | None = None  # For those who watch: the score of no features,
    all_genes: float | None = None  # and that of all genes with its learner.
    order: tuple[int, ...] = ()  # Genes, the most important to its learner first.
    emigrants: tuple[
        bytes, ...
    ] = ()  # Those of its last LAG epochs, oldest first. An epoch's are end to end.
    arrivals: tuple[int, int] = (
        0,
        0,
    )  # Migrants that it took in, and those of them that entered its archive.
    trace: tuple[tuple[int, float, float], ...] = ()  # Epoch, best score, diversity; at most 65 entries.
    evaluations: int = 0  # Subsets that the learner really scored for it.
    failures: int = 0  # Those of them on which the learner failed.
    done: bool = False  # Further epochs change nothing but `epoch`.


class Migrant(Record, frozen=True, kw_only=True):
    search: int
    island: int  # The island that takes it in.
    epoch: int  # The sender's `epoch` once it had chosen this migrant.
    subset: bytes  # One, or a few end to end.


class Checkpoint(Record, frozen=True, kw_only=True, tag="checkpoint"):
    """All the islands of a search at one epoch. Their `emigrants` are the migrants not yet taken in."""

    search: int
    islands: tuple[Island, ...]

    @property
    def epoch(self) -> int:
        return self.islands[0].epoch


class Part(Record, frozen=True, kw_only=True):
    """One learner's part in the model of a subset."""

    learner: str
    weight: float
    tuning: tuple[float, ...] = ()  # What the inner folds chose for it, such as a penalty.


class Member(Record, frozen=True, kw_only=True):
    """A point of a finished search's front."""

    features: tuple[int, ...]
    score: float
    loss: float
    size: float
    bound: float = (
        0.0  # The size that it was the best within. Points of different searches are matched by it.
    )
    blend: tuple[Part, ...] = ()  # Its model, the largest part first.
    test_loss: float | None = None  # On the outer fold.
    test_scores: tuple[float, ...] = ()  # Of each batch of that fold's rows: what sizes are compared by.
    # True class, predicted class and the weight of those rows, on the outer fold, if the metric pools folds by those.
    confusion: tuple[tuple[int, int, float], ...] = ()
    tree: str | None = None  # The tree of all rows as text, for search 0.


class Assessment(Record, frozen=True, kw_only=True):
    """How one subset did on an outer fold."""

    loss: float | None  # None where the metric is undefined, as ROC AUC is on one class.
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
    choice: int  # The member that the search itself would pick. A ring's is tested for signal.
    rows: int  # How many rows the search used, which is fewer than it had if they were sampled.
    evaluations: int  # Of the conclusion alone.
    guess: float = 0.0  # The search score of no features on the outer fold; -FAILED if it has none.
    failing: tuple[int, ...] = ()  # For search 0: features with which the learner always failed.


class Appraisal(Record, frozen=True, kw_only=True, tag="appraisal"):
    """How an outer fold did with its subset of the size that the other folds chose."""

    search: int
    selected: Assessment
    all_features: Assessment
    no_features: Assessment
    evidence: (
        bytes  # zlib of little-endian float32, test rows x what their kind of target keeps of the outputs.
    )
    changes: tuple[Change, ...] = ()
    rows: bytes = b""  # zlib of little-endian int32: the step from each test row to the next, starting at 0.
    # As `evidence`, of the point that the fold would pick by its own rows, if that is another. It is tested for signal:
    # a size that the other folds chose would carry their luck, since they learned from this fold's test rows.
    own_evidence: bytes = b""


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


class Appraise(_Briefed, frozen=True, kw_only=True, tag="appraise"):
    """A task for any island agent, once every search has ended. Its result is an Appraisal."""

    front: tuple[Member, ...]
    point: int
    own: int  # The search's own `choice`.

    @property
    def key(self) -> str:
        return f"{self.search}/appraise"


Task = Rank | Evolve | Conclude | Appraise
Finding = Ranking | Checkpoint | Outcome | Appraisal
