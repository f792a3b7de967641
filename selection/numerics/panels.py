"""Products and Cholesky's method for large matrices. Every sum runs in one fixed order, which BLAS does not promise.

A matrix is held as *panels*: strips of NARROW columns, each of which is contiguous, so panels x rows x NARROW.
Columns past the matrix's own are zero.
"""

from typing import cast

import numpy as np

from ..arrays import Floats, kernel
from .vectors import NARROW, aligned, load_narrow, padded, spread_narrow, store

# Numba compiles a kernel anew for each literal that another passes to it, but not for these.
YES, NO = cast(tuple[bool, bool], (np.True_, np.False_))
_TILE = 4  # Rows of a result that stay in registers.
_STRETCH = 256  # Rows of a product's operands that stay in cache together.


def blank(rows: int, columns: int) -> Floats:
    return aligned((-(-columns // NARROW), rows, NARROW), np.float64)


def to_panels(matrix: Floats, rows: int | None = None) -> Floats:
    """With rows of zeros added, up to `rows`."""
    height, columns = matrix.shape
    panels, whole = blank(rows or height, columns), columns // NARROW
    panels[:whole, :height] = matrix[:, : whole * NARROW].reshape(height, whole, NARROW).transpose(1, 0, 2)
    panels[whole:, :height, : columns % NARROW] = matrix[:, whole * NARROW :]
    return panels


def to_matrix(panels: Floats, rows: int, columns: int) -> Floats:
    return panels[:, :rows].transpose(1, 0, 2).reshape(rows, len(panels) * NARROW)[:, :columns]


def cross(left: Floats, right: Floats, columns: int, upper: bool = False) -> Floats:
    """left.T @ right, where `left` has so many columns. With `upper`, tiles below the diagonal are left at zero."""
    result = blank(len(left) * NARROW, len(right) * NARROW)
    add_cross(left, right, columns, upper, result)
    return result


def product(left: Floats, right: Floats) -> Floats:
    """left.T @ right, of plain matrices."""
    rows, columns, same = left.shape[1], right.shape[1], left is right
    first = to_panels(left)
    matrix = to_matrix(cross(first, first if same else to_panels(right), rows, same), rows, columns)
    return np.ascontiguousarray(np.triu(matrix) + np.triu(matrix, 1).T if same else matrix)


def solve(matrix: Floats, ridge: float | Floats, sides: Floats) -> Floats:
    """(matrix + ridge I)^-1 @ sides, of plain matrices. The first is positive semi-definite."""
    size = len(matrix)
    system, solution = (to_panels(part, padded(size, NARROW)) for part in (matrix, sides))
    factorise(system, size, np.full(size, ridge, np.float64))
    substitute_forward(system, size, solution)
    substitute_backward(system, size, solution)
    return to_matrix(solution, size, sides.shape[1])


@kernel
def _add_tile(
    left: Floats, a: int, right: Floats, b: int, count: int, out: Floats, c: int, add: bool
) -> None:
    """_TILE rows of `out` from flat position c lose, or gain, the product of `count` rows from positions a and b."""
    w, x = load_narrow(out, c), load_narrow(out, c + NARROW)
    y, z = load_narrow(out, c + 2 * NARROW), load_narrow(out, c + 3 * NARROW)
    p = q = r = s = w - w
    for step in range(0, count * NARROW, NARROW):
        line, at = load_narrow(right, b + step), a + step
        p, q = p + spread_narrow(left, at) * line, q + spread_narrow(left, at + 1) * line
        r, s = r + spread_narrow(left, at + 2) * line, s + spread_narrow(left, at + 3) * line
    store(out, c, w + p if add else w - p)
    store(out, c + NARROW, x + q if add else x - q)
    store(out, c + 2 * NARROW, y + r if add else y - r)
    store(out, c + 3 * NARROW, z + s if add else z - s)


@kernel
def add_cross(left: Floats, right: Floats, columns: int, upper: bool, result: Floats) -> None:
    inner, height = left.shape[1], result.shape[1]
    for start in range(0, inner, _STRETCH):
        for panel in range(len(right)):
            for row in range(0, min(columns, (panel + 1) * NARROW) if upper else columns, _TILE):
                a, b = (
                    (row // NARROW * inner + start) * NARROW + row % NARROW,
                    (panel * inner + start) * NARROW,
                )
                count = min(_STRETCH, inner - start)
                _add_tile(left, a, right, b, count, result, (panel * height + row) * NARROW, YES)


@kernel
def _eliminate(factor: Floats, size: int, block: int, sides: Floats, panel: int, pivots: bool) -> None:
    """One block of rows of one panel. With `pivots` it is the diagonal's own.

    The factor's diagonal holds the reciprocals.
    """
    height, start = factor.shape[1], block * NARROW
    own, other = block * height * NARROW, panel * height * NARROW
    for row in range(start, min(size, start + NARROW), _TILE):
        _add_tile(factor, own + row - start, sides, other, start, sides, other + row * NARROW, NO)
    for row in range(start, min(size, start + NARROW)):
        line = load_narrow(sides, other + row * NARROW)
        for above in range(start, row):
            line = line - spread_narrow(factor, own + above * NARROW + row - start) * load_narrow(
                sides, other + above * NARROW
            )
        scale = 0.0
        if pivots:
            store(sides, other + row * NARROW, line)
            # Rounding can leave nothing of a pivot, where rows repeat. Such a row then counts for nothing.
            pivot = factor[block, row, row - start]
            factor[block, row, row - start] = scale = 1 / np.sqrt(pivot) if pivot > 0 else 0.0
        store(sides, other + row * NARROW, line * spread_narrow(factor, own + row * NARROW + row - start))
        if pivots:
            for column in range(row - start):
                factor[block, row, column] = 0.0
            factor[block, row, row - start] = scale


@kernel
def factorise(matrix: Floats, size: int, ridges: Floats) -> None:
    """In place, the U of U'U = matrix + ridges. Only the upper tiles are read."""
    for row in range(size):
        matrix[row // NARROW, row, row % NARROW] += ridges[row]
    for panel in range(len(matrix)):
        for block in range(panel + 1):
            _eliminate(matrix, size, block, matrix, panel, block == panel)


@kernel
def substitute_forward(factor: Floats, size: int, sides: Floats) -> None:
    """In place, U'^-1 @ sides. They are as high as the factor."""
    for panel in range(len(sides)):
        for block in range(len(factor)):
            _eliminate(factor, size, block, sides, panel, NO)


@kernel
def substitute_backward(factor: Floats, size: int, sides: Floats) -> None:
    """In place, U^-1 @ sides. It goes column by column, since a column of the factor lies in one panel."""
    height = factor.shape[1]
    for panel in range(len(sides)):
        for row in range(size - 1, -1, -1):
            column, at = row // NARROW * height * NARROW + row % NARROW, panel * height * NARROW
            line = load_narrow(sides, at + row * NARROW) * spread_narrow(factor, column + row * NARROW)
            store(sides, at + row * NARROW, line)
            for step in range(0, row * NARROW, NARROW):
                store(
                    sides,
                    at + step,
                    load_narrow(sides, at + step) - spread_narrow(factor, column + step) * line,
                )
