import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.utils import estimator_checks

from files import saved
from skerry import InputError, IslandSelector, RelatedSelector
from skerry.interfaces.cli.main import dispatch
from skerry.selection.filters.related import directions
from skerry.selection.filters.related.q_values import related
from support import dataset, mixed_table, numeric_table


def found(X, y, fdr=0.01, **given):
    return set(RelatedSelector(fdr).fit(X, y, **given).get_feature_names_out())


def noise(seed, rows=400, features=10):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x"), rng


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    # These leave nine rows, and want copies that are not kept together to count as a weight does.
    copying = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    estimator_checks.check_estimator(
        RelatedSelector(), expected_failed_checks=dict.fromkeys(copying, "copies")
    )


def test_it_finds_every_way_of_being_related_and_redundant_features_too():
    X, rng = noise(0, rows=1500, features=14)
    level = rng.integers(150, size=1500)
    y = X.x0 + X.x1**2 + X.x2 * X.x3 + np.sin(7 * X.x4) + (X.x5 > 0) + rng.normal(size=150)[level]
    X = X.assign(
        x5=X.x6.where(X.x5 > 0) + X.x7 * 99, twin=X.x0 + 0.1 * X.x8, zip=pd.Categorical(level), x7=X.x9
    )
    assert found(X, y) == {"x0", "x1", "x2", "x3", "x4", "x5", "twin", "zip"}


def test_a_pair_is_found_among_thousands():
    X, _ = noise(1, rows=600, features=2500)
    assert found(X.to_numpy(), (X.x700 > 0) ^ (X.x2400 > 0)) == {"x700", "x2400"}


@pytest.mark.parametrize(("name", "count"), [("madelon.csv.gz", 20), ("gametes_2way.csv", 2)])
def test_it_finds_what_one_test_a_feature_misses(name, count):
    table = dataset(name)
    correlated = (np.abs(np.corrcoef(table.values.T)) > 0.5).sum(axis=0) > 1
    real = np.flatnonzero(correlated) if count == 20 else [18, 19]
    selected = related(table).selected
    assert len(real) == count == len(np.intersect1d(real, selected)) >= 0.9 * len(selected)


def walks(rng):
    series = rng.normal(size=(300, 11)).cumsum(axis=0)
    return numeric_table(series[:, 1:], series[:, 0], classes=0), True


def visits(rng):
    patient = np.repeat(np.arange(40), 8)
    values = rng.normal(size=(40, 10))[patient] + 0.3 * rng.normal(size=(320, 10))
    return numeric_table(values, rng.integers(2, size=40)[patient], groups=patient), False


def rarities(rng):
    return numeric_table(rng.random((300, 100)) < 0.01, rng.random(300) < 0.04), False


@pytest.mark.parametrize("make", [walks, visits, rarities])
def test_noise_that_fools_a_plain_test_seldom_passes(make):
    tables = (make(np.random.default_rng(seed)) for seed in range(60))
    assert sum(bool(related(table, in_time_order=ordered).selected) for table, ordered in tables) <= 6


def test_a_real_driver_of_a_series_is_still_found():
    table, _ = walks(rng := np.random.default_rng(0))
    y = table.values[:, 3] + rng.normal(size=300)
    assert RelatedSelector(0.01, time_order=True).fit(table.values, y).get_support(indices=True).tolist() == [
        3
    ]


def test_heavy_rows_decide_but_add_no_evidence():
    X, rng = noise(2)
    y = np.where(X.index < 200, X.x0, X.x1) + rng.normal(size=400)
    assert found(X, y, sample_weight=np.where(X.index < 200, 1e6, 1e3)) == {"x0"}


@given(st.integers(0, 9999), st.sampled_from([0, 2, 5]), st.integers(10, 130))
def test_q_values_follow_the_scores_and_not_the_order_of_columns(seed, classes, rows):
    table = mixed_table(seed, rows, classes=classes)
    verdict = related(table)
    assert ((verdict.q_values > 0) & (verdict.q_values <= 1)).all()
    assert (np.diff(verdict.q_values[np.argsort(verdict.scores, kind="stable")]) <= 0.01).all()
    turned = related(table.narrowed(np.arange(6)[::-1]))
    np.testing.assert_allclose(turned.q_values[::-1], verdict.q_values, rtol=0.02)


@given(st.integers(0, 9999))
def test_ranks_are_mid_ranks_of_the_known_values(seed):
    values = mixed_table(seed).values
    plain = (rankdata(values, axis=0, nan_policy="omit") - 0.5) / np.isfinite(values).sum(axis=0) - 0.5
    np.testing.assert_allclose(directions._ranks(values), np.nan_to_num(plain), atol=1e-12)


def test_the_selector_the_command_and_a_run_agree(tmp_path, capsys):
    X, rng = noise(3)
    y = np.where(X.x0 + X.x1 + rng.normal(size=400) > 0, "yes", "no")
    selector = RelatedSelector().fit(X, y)
    path = str(saved(tmp_path, X.assign(y=y)))
    assert dispatch(["rank", path, "--filter", "related", "--json"]) == 0
    ranked = json.loads(capsys.readouterr().out)
    assert ranked["q_values"] == dict(zip(X, selector.q_values_, strict=True))
    assert set(ranked["selected"]) == set(selector.get_feature_names_out()) >= {"x0", "x1"}
    run = IslandSelector("nb", filters=[], outer=0, evaluations=50).fit(X, y)
    assert run.result_.related == {name: ranked["q_values"][name] for name in ranked["selected"]}
    assert dispatch(["rank", path, "--filter", "related", "--fdr", "10"]) == 2
    with pytest.raises(InputError, match="between 0 and 1"):
        RelatedSelector(10).fit(X, y)
