"""Kernel ridge regression on some centres, after Nyström, and the slopes that say which dimensions it needs.

The kernel is Cauchy's, 1 / (1 + scale x squared distance). It is a mixture of Gaussian ones of all widths, so it
forgives a scale that is off, and it takes no exponential. Rows and centres are points x dimensions, of which only
those in `used` count. Panels are as in `numerics.panels`.
"""

import numpy as np

from ...arrays import Floats, Ints, kernel
from ...numerics.panels import YES, add_cross, factorise, product, substitute_backward, substitute_forward
from ...numerics.vectors import NARROW, load_narrow, spread_narrow, store

_JITTER = 1e-12  # Of the system's diagonal. Centres that nearly coincide would make it singular.
# The normal equations square the condition of the kernel's matrix. Under a penalty this light that would cost too many
# digits, so the features are first made orthonormal in the kernel's norm, at twice the work.
_LIGHT = 1e-3
_BLOCK = 256  # Rows whose kernel values are held at once.


@kernel
def _blank(rows: int, columns: int) -> Floats:
    return np.zeros(((columns + NARROW - 1) // NARROW, rows, NARROW))


@kernel
def _similarity(down: Floats, across: Floats, used: Ints, scale: float, near: Floats) -> None:
    """Fill the panels of `down` x `across`."""
    panel, numbers = _blank(len(used), NARROW), _blank(1, NARROW)
    numbers[0, 0, 1], numbers[0, 0, 2] = 1.0, scale
    zero, one, factor = spread_narrow(numbers, 0), spread_narrow(numbers, 1), spread_narrow(numbers, 2)
    for p in range((len(across) + NARROW - 1) // NARROW):
        for lane in range(min(NARROW, len(across) - p * NARROW)):
            for d in range(len(used)):
                panel[0, d, lane] = across[p * NARROW + lane, np.uint64(used[d])]
        for row in range(0, len(down), 2):
            other, first, second = min(row + 1, len(down) - 1), zero, zero
            for d in range(len(used)):
                line = load_narrow(panel, d * NARROW)
                a = line - spread_narrow(down, row * down.shape[1] + used[d])
                b = line - spread_narrow(down, other * down.shape[1] + used[d])
                first, second = first + a * a, second + b * b
            store(near, (p * near.shape[1] + row) * NARROW, one / (one + factor * first))
            store(near, (p * near.shape[1] + other) * NARROW, one / (one + factor * second))


@kernel
def weights_of(
    rows: Floats, targets: Floats, roots: Floats, centres: Floats, used: Ints, scale: float, penalties: Floats
) -> Floats:
    """Centres x (penalties x outputs). They minimise the squared misses, each times its row's root, + penalty w'Kw.

    The penalties ascend.
    """
    count, outputs = len(centres), targets.shape[1]
    height = (count + NARROW - 1) // NARROW * NARROW
    own, gram, sides = _blank(height, count), _blank(height, count), _blank(outputs, count)
    jitter, whitened = _blank(count, 1).reshape(-1), penalties[0] < _LIGHT
    _similarity(centres, centres, used, scale, own)
    if whitened:
        for j in range(count):
            jitter[j] = _JITTER
        factorise(own, count, jitter)
    for start in range(0, len(rows), _BLOCK):
        some = rows[start : start + _BLOCK]
        near = _blank(len(some), count)
        if whitened:
            turned = _blank(height, len(some))
            _similarity(centres, some, used, scale, turned)
            substitute_forward(own, count, turned)
            for r in range(len(some)):
                for j in range(count):
                    near[j // NARROW, r, j % NARROW] = turned[r // NARROW, j, r % NARROW]
        else:
            _similarity(some, centres, used, scale, near)
        for p in range(len(near)):
            for r in range(len(some)):
                root = spread_narrow(roots, start + r)
                line = load_narrow(near, (p * len(some) + r) * NARROW) * root
                store(near, (p * len(some) + r) * NARROW, line)
                line = line * root
                for c in range(outputs):
                    at = (p * outputs + c) * NARROW
                    store(
                        sides,
                        at,
                        load_narrow(sides, at) + line * spread_narrow(targets, (start + r) * outputs + c),
                    )
        add_cross(near, near, count, YES, gram)
    weights = _blank(count * len(penalties) * outputs, 1).reshape(-1)[: count * len(penalties) * outputs]
    system, solution = _blank(height, count), _blank(height, outputs)
    for n in range(len(penalties)):
        for at in range(0, system.size, NARROW):
            penalty = spread_narrow(penalties, n) * load_narrow(own, at)
            store(system, at, load_narrow(gram, at) if whitened else load_narrow(gram, at) + penalty)
        for j in range(count):
            jitter[j] = penalties[n] if whitened else _JITTER * (len(rows) + penalties[n])
            for c in range(outputs):
                solution[c // NARROW, j, c % NARROW] = sides[j // NARROW, c, j % NARROW]
        factorise(system, count, jitter)
        substitute_forward(system, count, solution)
        substitute_backward(system, count, solution)
        if whitened:
            substitute_backward(own, count, solution)
        for j in range(count):
            for c in range(outputs):
                weights[(j * len(penalties) + n) * outputs + c] = solution[c // NARROW, j, c % NARROW]
    return weights.reshape(count, -1)


@kernel
def _sums(rows: Floats, centres: Floats, used: Ints, scale: float, weights: Floats, sums: Floats) -> None:
    """`sums` are zeros: the columns of `weights` x padded rows."""
    near = _blank(len(centres), _BLOCK)
    for start in range(0, len(rows), _BLOCK):
        some = rows[start : start + _BLOCK]
        _similarity(centres, some, used, scale, near)
        for p in range((len(some) + NARROW - 1) // NARROW):
            for c in range(len(sums)):
                at = c * sums.shape[1] + start + p * NARROW
                total = load_narrow(sums, at)
                for j in range(len(centres)):
                    weight = spread_narrow(weights, j * len(sums) + c)
                    total = total + weight * load_narrow(near, (p * len(centres) + j) * NARROW)
                store(sums, at, total)


def sums_of(rows: Floats, centres: Floats, used: Ints, scale: float, weights: Floats) -> Floats:
    """The columns of `weights` x rows."""
    sums = np.zeros((weights.shape[1], len(rows) + NARROW))
    _sums(rows, centres, used, scale, weights, sums)
    return sums[:, : len(rows)]


def slopes_of(
    rows: Floats, outputs: Ints, centres: Floats, used: Ints, scale: float, weights: Floats
) -> Floats:
    """For each dimension that is used, the mean squared slope over the rows, of the output that each one names."""
    panels = _blank(len(centres), len(rows))
    _similarity(centres, rows, used, scale, panels)
    near = panels.transpose(1, 0, 2).reshape(len(centres), -1)[:, : len(rows)]
    pulls = near * near * weights[:, outputs]
    slopes = product(pulls, centres[:, used]) - pulls.sum(axis=0)[:, None] * rows[:, used]
    return (slopes * slopes).mean(axis=0) * (2 * scale) ** 2
