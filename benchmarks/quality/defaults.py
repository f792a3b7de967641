"""What whole runs answer on the shared data sets, as means over seeds.

python -m benchmarks.quality.defaults [--learner nb] [--seeds 0 1] [SET ...]
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.common import EIGHT, answer, print_table, table_of

# The columns that madelon's maker did not fill with noise.
MADELON = {28, 48, 64, 105, 128, 153, 241, 281, 318, 336, 338, 378, 433, 442, 451, 453, 455, 472, 475, 493}
TRUE_FEATURES = {"madelon": {f"f{column}" for column in MADELON}, "gametes_2way": {"P1", "P2"}}


def rows(names, learner, seeds):
    means = []
    for name in names:
        table = table_of(name)
        results = [answer(table, learner=learner, seed=seed) for seed in seeds]
        figures = [(r.estimate.selected, r.estimate.all_features, len(r.selected)) for r in results]
        estimate, everything, kept = np.mean(figures, axis=0)
        stability = np.mean([r.stability.index for r in results])
        means.append((estimate, everything, kept / table.features, stability))
        winners = ", ".join(
            f"{learner} {count}" for learner, count in Counter(r.learner for r in results).items()
        )
        noise = (
            sum(len(set(r.selected) - TRUE_FEATURES[name]) for r in results) if name in TRUE_FEATURES else ""
        )
        yield (
            name,
            f"{estimate:.1%}",
            f"{everything:.1%}",
            f"{kept:.1f} of {table.features:,}",
            f"{stability:.2f}",
            winners,
            noise,
        )
    *shares, stability = np.mean(means, axis=0)
    yield "mean", *(f"{share:.1%}" for share in shares), f"{stability:.2f}", "", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=EIGHT)
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    args = parser.parse_args()
    header = ["Set", "Estimate", "All features", "Kept", "Stability", "Largest part", "Noise kept, all seeds"]
    print_table(header, rows(args.sets, args.learner, args.seeds))
