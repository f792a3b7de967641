"""The linear learner's many small systems. Every sum runs in one fixed order, which BLAS does not promise.

The rows of a "wide" array are padded to a multiple of DOUBLES, so that whole vectors can be read and written.
"""

import numpy as np

from ...arrays import Floats, Ints, Masks, kernel
from ...numerics.vectors import DOUBLES, aligned, fill, load, padded, spread, store


def wide(values: Floats) -> Floats:
    result = aligned((len(values), padded(values.shape[1], DOUBLES)), np.float64)
    result[:, : values.shape[1]] = values
    return result


@kernel
def _solve(cells: Floats, width: int, size: int, sides: int, solution: Floats) -> None:
    """Cholesky's method on rows of `width` cells: the matrix's upper triangle, then the right-hand sides.

    The sides are eliminated along with the matrix, which leaves only the backward substitution.
    """
    for i in range(size):
        first, scale = i - i % DOUBLES, 0.0
        for column in range(first, size + sides, DOUBLES):
            total = load(cells, i * width + column)
            for p in range(i):
                total = total - spread(cells, p * width + i) * load(cells, p * width + column)
            if column == first:
                store(cells, i * width + column, total)
                scale = 1 / np.sqrt(cells[i * width + i])
            store(cells, i * width + column, total * fill(scale))
        # Cells left of the diagonal were swept along. Left as they are, they would grow without bound.
        for column in range(first, i):
            cells[i * width + column] = 0.0
        cells[i * width + i] = scale
    stride = solution.shape[1]
    for i in range(size - 1, -1, -1):
        if sides <= 2:
            for side in range(sides):
                rest = cells[i * width + size + side]
                for p in range(size - 1, i, -1):
                    rest -= cells[i * width + p] * solution[p, side]
                solution[i, side] = rest * cells[i * width + i]
            continue
        for column in range(0, sides, DOUBLES):
            for side in range(column, column + DOUBLES):
                solution[i, side] = cells[i * width + size + side] if side < sides else 0.0
            total = load(solution, i * stride + column)
            for p in range(size - 1, i, -1):
                total = total - spread(cells, i * width + p) * load(solution, p * stride + column)
            store(solution, i * stride + column, total * spread(cells, i * width + i))


@kernel
def fit_and_apply(
    scatter: Floats,
    sides: Floats,
    anchors: Floats,
    offsets: Floats,
    testing: Floats,
    owner: Ints,
    ridges: Floats,
    masks: Masks,
    outputs: Floats,
) -> None:
    """For each subset, with w = (its part of scatter + ridge I)^-1 @ sides: offsets + w . (test row - anchors).

    The first four have dimensions as rows and outputs as columns; `testing` is wide, dimensions x rows.
    `owner` gives each dimension's feature, and `ridges` the ridge for each number of dimensions.
    """
    dimensions, count = sides.shape
    picks = np.empty((len(masks), dimensions + 1), np.int64)
    sizes = np.zeros(len(masks), np.int64)
    largest, rows, stride = 0, outputs.shape[2], testing.shape[1]
    for s in range(len(masks)):
        for d in range(dimensions):
            picks[s, sizes[s]] = d
            sizes[s] += masks[s, owner[d]]
        largest = max(largest, sizes[s])
    raw = np.zeros((largest + 1) * (largest + count + DOUBLES))
    system = raw[-np.int64(raw.ctypes.data) % 64 // 8 :]
    weights = np.empty((largest, (count + DOUBLES - 1) // DOUBLES * DOUBLES))
    line = np.empty(stride)
    for s in range(len(masks)):
        size, pick = sizes[s], picks[s]
        width = (size + count + DOUBLES - 1) // DOUBLES * DOUBLES
        for i in range(size):
            row, source = system[i * width : (i + 1) * width], scatter[pick[i]]
            for column in range(0, width, DOUBLES):
                store(row, column, fill(0.0))
            for j in range(i, size):
                row[np.uint64(j)] = source[np.uint64(pick[np.uint64(j)])]
            row[i] += ridges[size]
            for c in range(count):
                row[size + c] = sides[pick[i], c]
        _solve(system, width, size, count, weights)
        for c in range(count):
            offset = offsets[c]
            for i in range(size):
                offset -= weights[i, c] * anchors[pick[i], c]
            for column in range(0, stride, DOUBLES):
                total = fill(offset)
                for i in range(size):
                    total = total + spread(weights, i * weights.shape[1] + c) * load(
                        testing, pick[i] * stride + column
                    )
                store(line, column, total)
            for r in range(rows):
                outputs[s, c, r] = line[r]
