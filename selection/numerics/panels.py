"""Products and Cholesky's method for large matrices. Every sum runs in one fixed order, which BLAS does not promise.

A matrix is held as *panels*: strips of NARROW columns, each of which is contiguous, so panels x rows x NARROW.
Columns past the matrix's own are zero.
"""

from typing import cast

import numpy as np

from ..arrays import Floats, kernel
from .vectors import NARROW, aligned, exp, load_narrow, padded, spread_narrow, store

# Numba compiles a kernel anew for each literal that another passes to it, but not for these.
_YES, _NO, _FIRST = cast(tuple[bool, bool, int], (np.True_, np.False_, np.int64(0)))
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
    _cross(left, right, columns, upper, result)
    return result


def product(left: Floats, right: Floats) -> Floats:
    """left.T @ right, of plain matrices."""
    rows, columns, same = left.shape[1], right.shape[1], left is right
    first = to_panels(left)
    matrix = to_matrix(cross(first, first if same else to_panels(right), rows, same), rows, columns)
    return np.ascontiguousarray(np.triu(matrix) + np.triu(matrix, 1).T if same else matrix)


def solve(matrix: Floats, ridge: float, sides: Floats) -> Floats:
    """(matrix + ridge I)^-1 @ sides, of plain matrices. The first is positive semi-definite."""
    size = len(matrix)
    system, solution = (to_panels(part, padded(size, NARROW)) for part in (matrix, sides))
    solve_in_place(system, size, ridge, solution)
    return to_matrix(solution, size, sides.shape[1])


def solve_in_place(system: Floats, size: int, ridge: float | Floats, sides: Floats) -> None:
    """`system` is square, and only its upper tiles are read. It becomes its factor, and `sides` the solution."""
    _solve(system, size, np.full(size, ridge, np.float64), sides)


def gaussian(
    products: Floats, down: Floats, across: Floats, scale: float, upper: bool, out: Floats
) -> Floats:
    """exp(-scale x squared distance), from points' dot products and the squared lengths of those down and across.

    `across` is as long as the panels are wide. Rows past those of `down` are left as they are.
    """
    _gaussian(products, down, across, np.array([scale, 2.0]), upper, out)
    return out


@kernel
def _gaussian(
    products: Floats, down: Floats, across: Floats, numbers: Floats, upper: bool, out: Floats
) -> None:
    scale, two = spread_narrow(numbers, 0), spread_narrow(numbers, 1)
    for panel in range(len(products)):
        lengths = load_narrow(across, panel * NARROW)
        for row in range(min(len(down), (panel + 1) * NARROW) if upper else len(down)):
            at = (panel * products.shape[1] + row) * NARROW
            store(
                out, at, exp(scale * (two * load_narrow(products, at) - lengths - spread_narrow(down, row)))
            )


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
def _cross(left: Floats, right: Floats, columns: int, upper: bool, result: Floats) -> None:
    inner, height = left.shape[1], result.shape[1]
    for start in range(0, inner, _STRETCH):
        for panel in range(len(right)):
            for row in range(0, min(columns, (panel + 1) * NARROW) if upper else columns, _TILE):
                a, b = (
                    (row // NARROW * inner + start) * NARROW + row % NARROW,
                    (panel * inner + start) * NARROW,
                )
                count = min(_STRETCH, inner - start)
                _add_tile(left, a, right, b, count, result, (panel * height + row) * NARROW, _YES)


@kernel
def _eliminate(
    factor: Floats, size: int, block: int, sides: Floats, panel: int, first: int, pivots: bool
) -> None:
    """One block of rows of one panel, whose rows before `first` are zero. With `pivots` it is the diagonal's own.

    The factor's diagonal holds the reciprocals.
    """
    height, start = factor.shape[1], block * NARROW
    own, other = block * height * NARROW, panel * height * NARROW
    for row in range(start, min(size, start + NARROW), _TILE):
        a, b = own + first * NARROW + row - start, other + first * NARROW
        _add_tile(factor, a, sides, b, start - first, sides, other + row * NARROW, _NO)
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
def _solve(factor: Floats, size: int, ridges: Floats, sides: Floats) -> None:
    """The backward substitution goes column by column, since a column of the factor lies in one panel."""
    for row in range(size):
        factor[row // NARROW, row, row % NARROW] += ridges[row]
    for panel in range(len(factor) + len(sides)):
        own = panel < len(factor)
        for block in range(min(panel + 1, len(factor))):
            _eliminate(
                factor,
                size,
                block,
                factor if own else sides,
                panel if own else panel - len(factor),
                _FIRST,
                block == panel,
            )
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


@kernel
def leave_one_out(
    products: Floats, lengths: Floats, numbers: Floats, penalties: Floats, sides: Floats,
    system: Floats, inverse: Floats, weights: Floats, misses: Floats,
) -> None:  # fmt: skip
    """Kernel ridge on some points, as `gaussian` takes them; `numbers` are its scale and 2.

    Fills the weights, and the rows x outputs by which each row is missed if it is left out.
    Such a miss is the row's weight over its entry of the inverse's diagonal.
    """
    size, height = len(misses), system.shape[1]
    _gaussian(products, lengths[:size], lengths, numbers, _YES, system)
    for at in range(0, sides.size, NARROW):
        store(weights, at, load_narrow(sides, at))
    _solve(system, size, penalties, weights)
    zero = spread_narrow(numbers, 1) - spread_narrow(numbers, 1)
    for panel in range(len(system)):
        first, last = panel * NARROW, min(size, (panel + 1) * NARROW)
        for row in range(first, height):
            store(inverse, row * NARROW, zero)
        for row in range(first, last):
            inverse[0, row, row - first] = 1
        for block in range(panel, len(system)):
            _eliminate(system, size, block, inverse, _FIRST, first, _NO)
        squares = zero
        for row in range(first, size):
            squares = squares + load_narrow(inverse, row * NARROW) * load_narrow(inverse, row * NARROW)
        store(inverse, 0, squares)
        for row in range(first, last):
            for output in range(misses.shape[1]):
                misses[row, output] = (
                    weights[output // NARROW, row, output % NARROW] / inverse[0, 0, row - first]
                )
