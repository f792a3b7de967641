"""Rows that are copies, or near copies, of one another. Tested apart, they would pass for signal."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ....selection.arrays import Floats, Ints
from ....selection.data.table import Table
from ....selection.randomness import stream

_BLOCK_CELLS = 2**21
_QUERIES = 120  # Rows whose surroundings are looked at, to tell whether the table has copies at all.
_NEIGHBOURS = 40
_MOST_COLUMNS, _MOST_COMPARED = 64, 30_000


def copies(table: Table) -> Ints | None:
    """A group for each row, if enough rows are copies for it to matter. None if rows repeat only by nature."""
    groups = _identical(table)
    if not _matter(groups, table) or _by_nature(groups, table):
        groups = np.arange(table.rows)
    near = _near(table)
    if near is not None and _matter(joined := merged(groups, near), table):
        groups = joined
    return groups if groups.max() + 1 < table.rows else None


def merged(first: Ints, second: Ints) -> Ints:
    """Groups such that rows which share a group of either kind share one."""
    count = first.max() + second.max() + 2
    links = sparse.coo_matrix((np.ones(len(first)), (first, second + first.max() + 1)), (count, count))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def _identical(table: Table) -> Ints:
    keys, odd = (
        np.zeros(table.rows, np.uint64),
        stream(0, "copies").integers(2**62, size=table.features, dtype=np.uint64) * 2 + 1,
    )

    def mixed(values: Floats, factors: np.ndarray) -> np.ndarray:
        bits = (values + 0.0).view(np.uint64)
        bits = (bits ^ (bits >> 31)) * factors
        return bits ^ (bits >> 29)

    if table.sparse:
        cells = table.values.tocoo()
        np.add.at(keys, cells.row, mixed(cells.data, odd[cells.col]))
    else:
        for columns, block in table.blocks():
            keys += mixed(block, odd[columns]).sum(axis=1)
    return np.unique(keys, return_inverse=True)[1]


def _matter(groups: Ints, table: Table) -> bool:
    """Whether they are many, share their targets as copies do, and leave enough groups to split each class by."""
    sizes = np.bincount(groups)
    repeated = sizes[groups] > 1
    if repeated.sum() < 6 or len(sizes) < 10 or sizes.max() > table.rows / 2:
        return False
    if not table.kind.nominal:
        within = (table.target - (np.bincount(groups, table.target) / sizes)[groups])[repeated]
        return bool(repeated.mean() >= 0.02 and (within**2).mean() < 0.2 * table.target.var())
    pairs = np.unique(groups * len(table.classes) + table.target)
    rows, kinds = (
        np.bincount(classes, minlength=len(table.classes))
        for classes in (table.target, pairs % len(table.classes))
    )
    shares = np.bincount(table.target[repeated], minlength=len(rows)) / np.maximum(rows, 1)
    mixed = (len(pairs) - len(sizes)) / (repeated.sum() - np.count_nonzero(sizes > 1))
    chance = 1 - ((rows / table.rows) ** 2).sum()
    many = repeated.mean() >= 0.02 or shares[rows >= 10].max(initial=0) >= 0.2
    return bool(many and mixed < 0.6 * chance and (kinds[rows >= 10] < 3).sum() <= 0.2 * (rows >= 10).sum())


def _by_nature(groups: Ints, table: Table) -> bool:
    """Where few rows are possible, a repeated one also has many rows that differ from it in a single cell.

    Repeats are natural if those rows are so many that chance explains them, or if there are a fair number and they
    share its target much as its repeats do.
    """
    rng, repeats = stream(0, "copies"), np.bincount(groups)[groups] - 1
    shuffled = rng.permutation(table.rows)
    others = table.take(np.sort(shuffled[: max(200, _BLOCK_CELLS // 4 // table.features)]))
    cells, scale = np.nan_to_num(others.values, nan=np.inf), table.rows / others.rows

    def surroundings(rows: Ints) -> Floats:
        """For each: its repeats by chance, its rows one cell away, and how their targets, and any, miss its own."""
        asked, found = table.take(rows[:_QUERIES]), []
        for row, target in zip(np.nan_to_num(asked.values, nan=np.inf), asked.target, strict=True):
            differs = cells != row
            near, unlike = differs.sum(axis=1) == 1, differs.sum(axis=0)
            misses = others.target != target if table.kind.nominal else (others.target - target) ** 2
            odds = max((unlike / (others.rows - unlike + 1)).sum(), 1e-9)
            found.append(
                (scale * near.sum() / odds, near.sum(), misses[near].sum(), near.sum() * misses.mean())
            )
        return np.array(found).T

    if surroundings(shuffled)[0].mean() >= 0.55 * repeats[shuffled[:_QUERIES]].mean() > 0:
        return True
    _, near, their_misses, any_misses = surroundings(shuffled[repeats[shuffled] > 0])
    crowded = (near > 0).mean() * min(scale, 3) >= 0.25 and _measurements(table, fewest=1) is None
    return bool(crowded and their_misses.sum() <= 0.6 * any_misses.sum())


def _near(table: Table) -> Ints | None:
    """Near copies show as a gap: a row's few nearest rows are far closer than the table's density would have them."""
    points = _measurements(table)
    if points is None:
        return None
    asked = points[stream(0, "copies").permutation(table.rows)[:_QUERIES]]
    count, lengths = min(_NEIGHBOURS, table.rows // 4), np.einsum("ij,ij->i", points, points)
    # A product finds the nearest rows, but is too coarse to say how near they are.
    nearest = (
        np.argpartition(line, count)[: count + 1]
        for some in np.array_split(asked, 10)
        for line in lengths - 2 * some @ points.T
    )
    squares = np.array(
        [
            ((points[rows] - row.astype(float)) ** 2).sum(axis=1)
            for row, rows in zip(asked, nearest, strict=True)
        ]
    )
    distances = np.sqrt(np.maximum(np.sort(squares, axis=1)[:, 1:], 1e-10))
    # Among evenly spread points of d dimensions, k d times the k-th of these steps is a standard exponential.
    steps, ranks = np.diff(np.log(distances), axis=1), np.arange(1, count)
    usual = np.median((steps * ranks)[steps > 1e-3]) / np.log(2) if (steps > 1e-3).any() else np.inf
    wide = (steps > np.log(np.where(ranks <= 6, 1.8, 4))) & (distances[:, :-1] > 1e-4)
    # A gap that chance would all but never leave, round a few rows, or a rare one round very many.
    rare, fair = (wide & (steps * ranks > surprise * usual) for surprise in (12, 4.5))
    gaps = fair if fair.any(axis=1).mean() >= 0.4 else rare
    if gaps.any(axis=1).mean() < 0.08:
        return None
    rows, at = np.flatnonzero(gaps.any(axis=1)), (steps * gaps).argmax(axis=1)
    inner, outer = distances[rows, at[rows]], distances[rows, at[rows] + 1]
    if np.median(inner) > 0.4 * np.sqrt(2 * points.shape[1]):
        return None
    return _linked(points, float(np.median(np.minimum(np.sqrt(inner * outer), 3 * inner))))


def _measurements(table: Table, fewest: int = 3) -> Floats | None:
    """Standardised columns of many values. Among those of few, rows lie in clumps by nature."""
    if table.rows < 30 or table.sparse:
        return None
    numeric = np.flatnonzero(table.arity == 0)
    numeric = numeric[:: -(-len(numeric) // (4 * _MOST_COLUMNS)) or 1]
    some = np.sort(table.take(np.arange(0, table.rows, -(-table.rows // 1_000)), numeric).values, axis=0)
    fine = numeric[(np.diff(some, axis=0) > 0).sum(axis=0) >= min(len(some) / 4, 100)][:_MOST_COLUMNS]
    if len(fine) < fewest:
        return None
    points = np.empty((table.rows, len(fine)), np.float32 if table.rows > _MOST_COMPARED else np.float64, "F")
    for columns, values in table.blocks(fine):
        low, middle, high = np.nanquantile(values[:: -(-table.rows // 1_000)], [0.16, 0.5, 0.84], axis=0)
        with np.errstate(over="ignore"):
            scaled = np.nan_to_num((values - middle) / np.where(high > low, (high - low) / 2, 1))
        points[:, fine.searchsorted(columns)] = np.arcsinh(scaled)
    return points


def _linked(points: Floats, radius: float) -> Ints:
    """On a long table, candidates are sought by a few columns only."""
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=6).fit(points if len(points) <= _MOST_COMPARED else points[:, :6])
    groups: Ints = np.arange(len(points))
    nearest = index.kneighbors(return_distance=False).T
    close = np.array([((points[other] - points) ** 2).sum(axis=1) < radius**2 for other in nearest])
    ends = np.broadcast_to(groups, nearest.shape)[close], nearest[close]
    return connected_components(
        sparse.coo_matrix((np.ones(close.sum()), ends), (len(points),) * 2), directed=False
    )[1]
