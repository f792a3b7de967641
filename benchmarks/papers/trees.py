"""Trees per CPU-second, ours against Weka's J48, over the distinct subsets of a `moga` search.

    python -m benchmarks.papers.trees        # Needs: apt-get install weka default-jdk-headless

Ours start from nothing, so their time includes the sort and filling the cache. J48 shares nothing between
trees, so a random sample of the subsets measures it.
"""

import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from unittest import mock

import numpy as np

from benchmarks.common import cpu_seconds, path_of, print_table, table_of
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.plan import plan_for
from skerry.selection.records import Island
from skerry.selection.run.briefing import brief_for
from skerry.selection.run.definition import define_problem
from skerry.selection.searches.papers.moga import Moga
from skerry.selection.searches.papers.published import validation_splits
from skerry.selection.searches.scored import LOSS, SIZE
from skerry.selection.searches.space import SearchSpace, Tally

SETS = ["sonar", "ionosphere", "vehicle", "arrhythmia"]
SAMPLE = 400
WEKA = "/usr/share/java/weka.jar"


def search(problem):
    """The split of a default search, and the new subsets of each generation."""
    plan = plan_for(problem, ring=False)
    brief = brief_for(problem, plan, 0, [])
    moga, island = Moga(SearchSpace(problem, plan, brief, None, None)), Island(index=0)
    with mock.patch.object(moga.memo.scorer, "score", wraps=moga.memo.scorer.score) as score:
        for _ in range(brief.epochs):
            island = moga.advance(island, None, Tally())
    return validation_splits(moga.space)[0], [call.args[0] for call in score.call_args_list]


def j48(name, split, masks):
    """Subsets x (nanoseconds, size, errors)."""
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan")
        plan.write_text(
            "".join(" ".join(map(str, line)) + "\n" for line in [*split, *map(np.flatnonzero, masks)])
        )
        command = ["java", "-cp", WEKA, Path(__file__).with_name("TimeJ48.java"), path_of(name), plan]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines())


def compare(name):
    table = table_of(name)
    problem = define_problem(table, Settings(search="moga", outer=0, metric="accuracy"))
    split, batches = search(problem)

    def ours():
        scorer = scorer_of(LEARNERS["c45"], table, np.arange(table.features), [split], problem.metric)
        return np.concatenate([scorer.score(batch) for batch in batches])

    seconds, scores = cpu_seconds(ours)
    sample = np.random.default_rng(0).choice(len(scores), SAMPLE, replace=False)
    theirs = j48(name, split, np.concatenate(batches)[sample])
    errors = np.rint(scores[sample, LOSS] * len(split[1]))
    same = (scores[sample, SIZE] == theirs[:, 1]) & (errors == theirs[:, 2])
    return len(scores), len(scores) / seconds, 1e9 / theirs[:, 0].mean(), same.sum()


if __name__ == "__main__":
    measured = {name: compare(name) for name in SETS}
    print_table(
        ["Set", "Distinct subsets", "Skerry, trees/s", "J48, trees/s", "Ratio", "Same size and errors"],
        [
            [
                name,
                f"{count:,}",
                f"{ours:,.0f}",
                f"{theirs:,.0f}",
                f"{ours / theirs:.0f}x",
                f"{same} of {SAMPLE}",
            ]
            for name, (count, ours, theirs, same) in measured.items()
        ],
    )
    print(
        f"\nGeometric mean: {geometric_mean(ours / theirs for _, ours, theirs, _ in measured.values()):.0f}x"
    )
