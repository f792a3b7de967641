"""Logistic regression with a ridge penalty, by conjugate gradients, for several sets of rows at once.

A *line* is one class of one fit, fit by fit. Odds are held as panels of lines x rows, and coefficients as panels of
dimensions x lines, so that both products of a step are `add_cross`.
"""

import numpy as np

from ...arrays import Floats, Ints, kernel
from ...numerics.panels import NO, add_cross, blank, cross, solve, to_matrix, to_panels
from ...numerics.vectors import NARROW, exp, load_narrow, padded, spread_narrow, store, where_less

_MOST_STEPS = 60
_SETTLED = 3e-5  # The gain in a row's log likelihood under which a step is the last.
_LONGEST_STEP = 5.0  # In any row's log odds.
_FREE = 1e-6  # The intercept's penalty.
_MOST_PRECONDITIONED = 600  # Dimensions.


class Logistic:
    """Of two classes, only the second has a line. `says` are fits x rows: how much each row counts in each fit."""

    def __init__(self, encoded: Floats, target: Ints, classes: int, says: Floats):
        design = np.hstack([encoded, np.ones((len(encoded), 1))])
        (self._rows, self._width), self._fits = design.shape, len(says)
        self._down, self._across = to_panels(design, padded(self._rows, NARROW)), to_panels(design.T)
        self._gram = None
        if self._width <= min(_MOST_PRECONDITIONED, self._rows):
            upper = to_matrix(
                cross(self._down, self._down, self._width, upper=True), self._width, self._width
            )
            self._gram = upper * says.mean()
        paired = int(classes == 2)
        self._says, self._truth = (
            to_panels(says),
            to_panels(1.0 * (target == np.arange(paired, classes)[:, None])),
        )
        self._lines = self._fits * (classes - paired)
        # Half a row of each class, so that a fit which lacks one has finite odds. Libraries differ in the last digit.
        logs = np.log(np.array([np.bincount(target, own, classes) for own in says]) + 0.5).round(9)
        start = np.zeros((self._width, self._lines))
        start[-1] = (logs[:, 1:] - logs[:, :1] if paired else logs).ravel()
        self._coefficients, self._curvature = to_panels(start), 1 / classes / 2
        self._odds = cross(self._coefficients, self._across, self._lines)

    @property
    def coefficients(self) -> Floats:
        """(Dimensions + 1) x lines, the intercepts last."""
        return to_matrix(self._coefficients, self._width, self._lines)

    @property
    def odds(self) -> Floats:
        """Fits x their lines x rows."""
        return to_matrix(self._odds, self._lines, self._rows).reshape(self._fits, -1, self._rows)

    def settle(self, penalty: float) -> None:
        """Go on from the present coefficients to the best ones under that penalty."""
        ridge = np.append(np.full(self._width - 1, penalty), _FREE)
        # The inverse of a rough Hessian only shapes the steps, and not where they end.
        shaping = blank(0, 0)
        if self._gram is not None:
            shaping = to_panels(solve(self._gram * self._curvature, ridge, np.eye(self._width)))
        self._curvature = _descend(
            *(self._down, self._across, self._truth, self._says, ridge, shaping),
            *(_SETTLED * self._rows, self._coefficients, self._odds),
        )


@kernel
def _descend(
    down: Floats, across: Floats, truth: Floats, says: Floats, ridge: Floats, shaping: Floats, settled: float,
    coefficients: Floats, odds: Floats,
) -> float:  # fmt: skip
    """Polak and Ribière's directions, and Newton's step along each. Returns the mean curvature of a row's loss."""
    classes, fits, width, height = truth.shape[1], says.shape[1], len(ridge), odds.shape[1]
    lines, wide = classes * fits, len(down) * NARROW
    chances, moves = np.zeros(odds.shape), np.zeros(odds.shape)
    misses, pulls = (
        np.zeros((len(coefficients), down.shape[1], NARROW)),
        np.zeros((len(down), height, NARROW)),
    )
    slope, direction = np.zeros(coefficients.shape), np.zeros(coefficients.shape)
    shaped, before = np.zeros((len(slope), wide, NARROW)), np.zeros((len(slope), wide, NARROW))
    tally = np.zeros(
        (fits, 4, NARROW)
    )  # For each fit: the last slope's length, the spread, the longest move, a spare.
    for _ in range(_MOST_STEPS):
        _chances(odds, classes, fits, chances)
        for p in range(len(odds)):
            for line in range(lines):
                for lane in range(NARROW):
                    miss = (truth[p, line % classes, lane] - chances[p, line, lane]) * says[
                        p, line // classes, lane
                    ]
                    misses[line // NARROW, p * NARROW + lane, line % NARROW] = miss
        _clear(pulls)
        add_cross(misses, down, lines, NO, pulls)
        shaped, before = before, shaped
        _clear(shaped)
        for line in range(lines):
            for d in range(width):
                own = (
                    pulls[d // NARROW, line, d % NARROW]
                    - ridge[d] * coefficients[line // NARROW, d, line % NARROW]
                )
                slope[line // NARROW, d, line % NARROW] = own
                shaped[line // NARROW, d, line % NARROW] = 0.0 if len(shaping) else own
        if len(shaping):
            add_cross(shaping, slope, width, NO, shaped)
        for fit in range(fits):
            length, overlap = 0.0, 0.0
            for line in range(fit * classes, (fit + 1) * classes):
                p, lane = line // NARROW, line % NARROW
                for d in range(width):
                    length += slope[p, d, lane] * shaped[p, d, lane]
                    overlap += slope[p, d, lane] * before[p, d, lane]
            keep = max(0.0, (length - overlap) / tally[fit, 0, 0]) if tally[fit, 0, 0] > 0 else 0.0
            tally[fit, 0, 0] = length
            for line in range(fit * classes, (fit + 1) * classes):
                p, lane = line // NARROW, line % NARROW
                for d in range(width):
                    direction[p, d, lane] = shaped[p, d, lane] + keep * direction[p, d, lane]
        _clear(moves)
        add_cross(direction, across, lines, NO, moves)
        gain = 0.0
        for fit in range(fits):
            bend, longest = _bend(chances, moves, says, fit, classes, tally[fit])
            rise = 0.0
            for line in range(fit * classes, (fit + 1) * classes):
                p, lane = line // NARROW, line % NARROW
                for d in range(width):
                    rise += slope[p, d, lane] * direction[p, d, lane]
                    bend += ridge[d] * direction[p, d, lane] * direction[p, d, lane]
            step, most = rise / (bend + 1e-300), _LONGEST_STEP / (longest + 1e-300)
            gain, step = max(gain, step * rise), min(max(step, -most), most)
            for line in range(fit * classes, (fit + 1) * classes):
                for d in range(width):
                    coefficients[line // NARROW, d, line % NARROW] += (
                        step * direction[line // NARROW, d, line % NARROW]
                    )
                for p in range(len(odds)):
                    for lane in range(NARROW):
                        odds[p, line, lane] += step * moves[p, line, lane]
        if gain < settled:
            break
    curvature, rows = 1e-3, 1e-3
    for p in range(len(odds)):
        for c in range(classes):
            for lane in range(NARROW):
                curvature += chances[p, c, lane] * (1 - chances[p, c, lane]) * says[p, 0, lane]
                rows += says[p, 0, lane]
    return curvature / rows


@kernel
def _clear(panels: Floats) -> None:
    for p in range(len(panels)):
        for row in range(panels.shape[1]):
            for lane in range(NARROW):
                panels[p, row, lane] = 0.0


@kernel
def _chances(odds: Floats, classes: int, fits: int, chances: Floats) -> None:
    """The softmax over each fit's lines. A lone line stands against odds of 0."""
    for p in range(len(odds)):
        for fit in range(fits):
            first = (p * odds.shape[1] + fit * classes) * NARROW
            top = load_narrow(odds, first)
            zero = top - top
            top = where_less(top, zero, zero, top) if classes == 1 else top
            for at in range(first, first + classes * NARROW, NARROW):
                top = where_less(top, load_narrow(odds, at), load_narrow(odds, at), top)
            total = exp(zero - top) if classes == 1 else zero
            for at in range(first, first + classes * NARROW, NARROW):
                store(chances, at, exp(load_narrow(odds, at) - top))
                total = total + load_narrow(chances, at)
            for at in range(first, first + classes * NARROW, NARROW):
                store(chances, at, load_narrow(chances, at) / total)


@kernel
def _bend(
    chances: Floats, moves: Floats, says: Floats, fit: int, classes: int, tally: Floats
) -> tuple[float, float]:
    """The curvature of one fit's loss along a direction, and the furthest that it moves any row's odds."""
    zero = spread_narrow(tally, 3 * NARROW)
    spread, longest = zero, zero
    for p in range(len(moves)):
        first, mean, squares = (p * moves.shape[1] + fit * classes) * NARROW, zero, zero
        say = load_narrow(says, (p * says.shape[1] + fit) * NARROW)
        for at in range(first, first + classes * NARROW, NARROW):
            move = load_narrow(moves, at)
            pull = load_narrow(chances, at) * move
            mean, squares = mean + pull, squares + pull * move
            move = where_less(zero, say, move * move, zero)
            longest = where_less(longest, move, move, longest)
        spread = spread + (squares - mean * mean) * say
    store(tally, NARROW, spread)
    store(tally, 2 * NARROW, longest)
    total, most = 0.0, 0.0
    for lane in range(NARROW):
        total, most = total + tally[1, lane], max(most, tally[2, lane])
    return total, np.sqrt(most)
