"""From least-squares outputs to probabilities. Those outputs are shrunk, and stray below 0.

A link is a stretch of the departure from the prior, the softness of a bend at 0, and a power.
"""

import itertools

import numpy as np

from ...arrays import Floats, kernel

LINKS = np.array(list(itertools.product((0.7, 1, 1.3, 1.8, 3), (0.04, 0.2), (1, 2, 4))), float)


def shares_of(sums: Floats, prior: Floats, links: Floats) -> Floats:
    """Links x classes x rows. Of two classes, `sums` are only the second's."""
    departures = np.vstack([-sums, sums]) if len(prior) == 2 else np.ascontiguousarray(sums)
    shares = np.empty((len(links), *departures.shape), np.float32)
    _link(departures, prior, links, shares, np.empty(departures.shape[1], np.float32))
    return shares


@kernel
def _link(departures: Floats, prior: Floats, links: Floats, shares: Floats, total: Floats) -> None:
    for link in range(len(links)):
        stretch, softness, power = links[link, 0], links[link, 1], links[link, 2]
        for r in range(len(total)):
            total[r] = 0
        for c in range(len(prior)):
            line, own = shares[link, c], departures[c]
            for r in range(len(total)):
                share = prior[c] + stretch * own[r]
                share += np.sqrt(share * share + softness * softness)
                share *= share if power > 1 else 1.0
                line[r] = share * (share if power > 2 else 1.0) * (prior[c] > 0)
                total[r] += line[r]
        for c in range(len(prior)):
            line = shares[link, c]
            for r in range(len(total)):
                line[r] /= total[r]
