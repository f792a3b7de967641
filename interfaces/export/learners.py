"""Each learner's `Predictor.outputs` as a graph: from rows x features to rows x outputs."""

import math
from functools import singledispatch
from typing import Any

import numpy as np
from onnx import numpy_helper
from scipy.special import erfcx

from ...selection.arrays import Floats
from ...selection.errors import InputError
from ...selection.filters.discretise import Bins
from ...selection.learners import encoding, knn
from ...selection.learners.base import NEVER
from ...selection.learners.bayes.fitted import BayesFit
from ...selection.learners.bayes.likelihoods import FLOOR, Likelihoods
from ...selection.learners.boost.model import FIRST, BoostFit
from ...selection.learners.c45.fitted import TreeFit
from ...selection.learners.c45.layout import EPSILON, LEAF
from ...selection.learners.kernel import model as kernel
from ...selection.learners.linear.model import LinearFit
from .graph import Tensor

_ERFC_DEGREE = 24  # It leaves a relative error of about 1e-14.


@singledispatch
def outputs_of(fit: object, values: Tensor) -> Tensor:
    raise InputError("This learner's model cannot be exported. Search again with a built-in learner.")


@outputs_of.register
def _linear(fit: LinearFit, values: Tensor) -> Tensor:
    if not len(fit.slopes):
        return values.each_row(fit.intercepts)
    return _encoded(fit.encoding, values) @ fit.slopes + fit.intercepts


@outputs_of.register
def _kernel(fit: kernel.KernelFit, values: Tensor) -> Tensor:
    if fit.centres.size:
        rows = _encoded(fit.encoding, values)
        rows = (rows / (rows * rows * 0.25 + 1).op("Sqrt").op("Sqrt")).clip(-kernel.FURTHEST, kernel.FURTHEST)
        sums = _distances(rows, fit.centres, fit.scale, 1.0).op("Reciprocal") @ fit.weights
    else:
        sums = values.each_row(fit.weights.sum(axis=0))
    if not len(fit.link):
        return sums + fit.prior
    stretch, softness, power = fit.link
    shares = sums * (stretch * (np.array([-1, 1]) if len(fit.prior) == 2 else 1)) + fit.prior
    shares += (shares * shares + softness**2).op("Sqrt")
    for _ in range(int(math.log2(power))):
        shares *= shares
    return (shares * (1.0 * (fit.prior > 0))).shares()


@outputs_of.register
def _boost(fit: BoostFit, values: Tensor) -> Tensor:
    trees, bins = fit.trees, fit.bins
    if len(trees.counts):
        if bins.places:
            values = values.graph.beside(
                values.columns([f]).filled(-1).look_up(bins.places[f])
                if f in bins.places
                else values.columns([f])
                for f in range(len(bins.cuts))
            )
        raw = values.op("TreeEnsembleRegressor", **_ensemble(fit)).doubles() + trees.start
    else:
        raw = values.each_row(trees.start)
    if not len(trees.outputs):
        return raw * trees.scale + trees.mean
    own, fixed = trees.outputs >= 0, np.where(trees.outputs == FIRST, 0, NEVER)
    return raw.columns(np.maximum(trees.outputs, 0)) * (1.0 * own) + np.where(own, 0, fixed)


def _ensemble(fit: BoostFit) -> dict[str, Any]:
    """Split s of a tree makes nodes 2s + 1 and 2s + 2. A missing value is above no cut, as its byte of 0 is not."""
    trees, cuts = fit.trees, np.pad(fit.bins.cuts, ((0, 0), (1, 0)), constant_values=-np.inf)
    nodes, leaves = [], []
    for tree, count in enumerate(trees.counts.tolist()):
        tests, node_of = {}, [0]
        for s, (leaf, feature, byte) in enumerate(trees.splits[tree, :count].tolist()):
            tests[node_of[leaf]] = "BRANCH_GT", feature, cuts[feature, byte], 2 * s + 2, 2 * s + 1
            node_of[leaf] = 2 * s + 1
            node_of.append(2 * s + 2)
        nodes += [(tree, at, *tests.get(at, ("LEAF", 0, 0.0, 0, 0))) for at in range(2 * count + 1)]
        leaves += [
            (tree, at, output, value)
            for at, own in zip(node_of, trees.values[tree].T.tolist(), strict=False)
            for output, value in enumerate(own)
        ]
    of_nodes = ("treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids")
    of_leaves = ("treeids", "nodeids", "ids", "weights")
    attributes: dict[str, Any] = {"n_targets": len(trees.start)}
    for kind, names, entries in (("nodes", of_nodes, nodes), ("target", of_leaves, leaves)):
        attributes |= {f"{kind}_{n}": own for n, own in zip(names, zip(*entries, strict=True), strict=True)}
    for name in ("nodes_values", "target_weights"):  # Only as tensors can they be doubles.
        attributes[f"{name}_as_tensor"] = numpy_helper.from_array(np.array(attributes.pop(name), np.float64))
    return attributes


@outputs_of.register
def _bayes(fit: BayesFit, values: Tensor) -> Tensor:
    model, values = fit.likelihoods, _binned(fit.bins, values) if fit.bins else values
    logs = values.each_row(model.log_prior)
    if len(nominal := np.flatnonzero(model.arity)):
        places = (values.columns(nominal) + 1.0 * model.first_value[nominal]).filled(len(model.nominal))
        logs += places.look_up(np.pad(model.nominal, ((0, 1), (0, 0)))).sum(keep=False)
    if len(numeric := np.flatnonzero(model.arity == 0)):
        logs += _normal_terms(model, numeric, values.columns(numeric).with_axis(2)).sum(keep=False)
    return logs


def _binned(bins: Bins, values: Tensor) -> Tensor:
    counts = np.diff(bins.first)
    cuts = np.full((len(counts), max(counts.max(), 1)), np.inf)
    cuts[np.arange(cuts.shape[1]) < counts[:, None]] = bins.cuts
    below = (values.with_axis(2) > cuts).doubles().sum(2, keep=False)
    return (values.missing() | ~np.isin(np.arange(len(counts)), bins.numeric)).choose(values, below)


def _normal_terms(model: Likelihoods, numeric: Any, values: Tensor) -> Tensor:
    """From rows x features x 1 to rows x features x classes."""
    step, deviations = model.precision[numeric, None], model.deviations[numeric]
    gap = (values.filled(0) / step).op("Round") * step - model.means[numeric]
    mass = _normal_cdf((gap + step / 2) / deviations) - _normal_cdf((gap - step / 2) / deviations)
    return values.missing().choose(0, (mass > FLOOR).choose(mass, FLOOR).op("Log"))


def _normal_cdf(t: Tensor) -> Tensor:
    """ONNX's Erf has only single precision, and no tails. But with u = 2 / (2 + z), erfc(z) is u exp(-z² + P(u))."""

    def exact(x: Any) -> Any:
        return np.log(erfcx(4 / (x + 1) - 2) * 2 / (x + 1))

    *lower, highest = np.polynomial.chebyshev.cheb2poly(
        np.polynomial.chebyshev.chebinterpolate(exact, _ERFC_DEGREE)
    )
    z = t.clip(-21, 21).op("Abs") * math.sqrt(0.5)
    u = (z * 0.5 + 1).op("Reciprocal")
    x, polynomial = u * 2 - 1, highest
    for coefficient in reversed(lower):
        polynomial = x * polynomial + coefficient
    tail = (polynomial - z * z).op("Exp") * u * 0.5
    return (t > 0).choose(1 - tail, (t < -20).choose(0, tail))


@outputs_of.register
def _neighbours(fit: knn.NeighboursFit, values: Tensor) -> Tensor:
    rows = fit.training.transpose(0, 2, 1).reshape(-1, len(fit.nominal))[: len(fit.worth)].astype(float)
    steps = ((values - fit.centres) * fit.scales).filled(0).clip(-knn.FURTHEST, knn.FURTHEST) * knn.STEPS
    distances = _distances(steps.op("Round") * (1.0 * ~fit.nominal), rows * ~fit.nominal)
    for f in np.flatnonzero(fit.nominal):
        distances = (
            values.columns([f]).filled(-1).equals(rows[:, f]).choose(distances, distances + knn.MISMATCH)
        )
    nearest = min(knn.NEIGHBOURS, len(rows))
    radius = distances.op("TopK", np.array([nearest]), axis=1, largest=0, spare=1).columns([nearest - 1])
    weights = (distances > radius).choose(0, radius * (1 + knn.RIM) + 1 - distances)
    labels = np.repeat(np.arange(len(fit.ends)), np.diff(fit.ends, prepend=0))
    votes = (labels[:, None] == np.arange(len(fit.ends))) * fit.worth[:, None] * fit.kept
    return weights @ votes / weights.sum() + fit.prior[:, 0]


@outputs_of.register
def _tree(fit: TreeFit, values: Tensor) -> Tensor:
    """Level by level, the share of each row that reaches each node. A row without a value takes every branch."""
    tree, nodes = fit.tree, fit.tree.nodes
    empty = nodes["weight"] < EPSILON
    speaker = np.where(empty, nodes["parent"], np.arange(len(nodes)))
    answers = tree.counts[speaker] / np.maximum(nodes["weight"][speaker, None], EPSILON)
    answers[nodes["feature"] != LEAF] = 0
    values, total, reach = values * tree.scales, values.each_row(answers[0]), values.each_row([1])
    start, end = 0, 1
    while (stop := int(np.searchsorted(nodes["parent"], end))) > end:
        level = np.arange(end, stop)
        parents = nodes[nodes["parent"][level]]
        tested = values.columns(parents["feature"])
        side = (tested - parents["threshold"] < EPSILON).choose(0, 1)
        side = values.graph.op("Where", tree.schema.arity[parents["feature"]] > 0, tested, side)
        taken = side.equals(1.0 * (level - parents["first"])).doubles()
        passing = tested.missing().choose(nodes["share"][level] * ~empty[level], taken)
        reach = reach.columns(nodes["parent"][level] - start) * passing
        total += reach @ answers[level]
        start, end = end, stop
    return total


def _encoded(coding: encoding.Encoding, values: Tensor) -> Tensor:
    values, numbers = values.columns(coding.owner), coding.levels == encoding.NUMBER
    if not numbers.all():
        marks = values.filled(encoding.MISSING).equals(1.0 * coding.levels).doubles()
        values = values.graph.op("Where", numbers, values, marks)
    return ((values - coding.centres) * coding.scales).filled(0).clip(-encoding.FURTHEST, encoding.FURTHEST)


def _distances(rows: Tensor, points: Floats, scale: float = 1.0, offset: float = 0.0) -> Tensor:
    """Rows x points: `offset` + `scale` x the squared distance, by one product."""
    matrix = scale * np.vstack([-2 * points.T, np.ones(len(points))])
    return rows.graph.beside([rows, (rows * rows).sum()]) @ matrix + (
        scale * (points**2).sum(axis=1) + offset
    )
