"""`skerry export`, `selector.export`, and predicting from the file alone."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from skerry import InputError, IslandSelector
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.export.seal import sealed
from skerry.selection.learners import LEARNERS
from support import inputs_of, patients

KNOWN, NEW = patients(), patients(40, seed=1)
X, NEW_X = KNOWN.drop(columns="outcome"), NEW.drop(columns="outcome")


def quick(learner="linear", **options):
    return IslandSelector(learner, **{"outer": 0, "n_jobs": 1, "evaluations": 40} | options)


def by_onnxruntime(path, frame):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, inputs_of(frame[[own.name for own in session.get_inputs()]]))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, frame in (("known.csv", KNOWN), ("new.csv", NEW)):
            frame.assign(dose=frame.dose.mask(frame.index % 9 == 0, -99)).to_csv(
                name, sep=";", decimal=",", index=False
            )
        options = ["--missing=-99", "--outer", "3", "--evaluations", "60", "--metric", "balanced_accuracy"]
        assert dispatch(["run", "known.csv", "--local", "--out", "run", *options]) == 0
        assert dispatch(["export", "run", "--out", "model.onnx"]) == 0
    return folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(made):
    shutil.copy(made / "new.csv", ".")
    return Path(shutil.copy(made / "model.onnx", "."))


def predict(model, *options):
    return dispatch(["predict", str(model), "new.csv", "--out", "out.csv", "--force", *options])


def test_the_file_alone_predicts_as_the_run_does_and_carries_its_estimate(made, model):
    assert predict(made / "run", "--also", "age") == 0
    expected = pd.read_csv("out.csv", sep=";", decimal=",")
    assert predict(model, "--also", "age") == 0
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", sep=";", decimal=","), expected, atol=1e-5)
    prediction, probabilities = by_onnxruntime(model, pd.read_csv("new.csv", sep=";", decimal=","))
    assert prediction.tolist() == expected.prediction.tolist()
    np.testing.assert_allclose(probabilities[:, 0], expected.probability_ill.astype(float), atol=1e-5)
    notes = {entry.key: entry.value for entry in onnx.load(model).metadata_props}
    assert json.loads(notes["classes"]) == ["ill", "well"]
    assert (
        json.loads(notes["skerry"])["estimate"]
        == json.loads((made / "run/result.json").read_text())["estimate"]
    )


def test_another_point_is_exported_and_nothing_is_replaced_unasked(made, model, capsys):
    export = ["export", str(made / "run"), "--out", str(model), "--point", "0"]
    assert dispatch(export) == 2
    assert "--force" in capsys.readouterr().err
    assert dispatch([*export, "--force"]) == 0
    assert len(onnx.load(model).graph.input) == 1
    assert dispatch(["export", str(made / "run"), "--out", "new.csv", "--force"]) == 2
    assert predict(model, "--point", "1") == 2


def changed(change, resealed=True):
    def spoil(content):
        proto = onnx.ModelProto.FromString(content)
        checksum = proto.metadata_props[-1].value
        change(proto)
        return sealed(proto.SerializeToString(), checksum) if resealed else proto.SerializeToString()

    return spoil


def point_outside(proto):
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], "new.csv")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda content: b"age,dose\n1,2\n", "not an ONNX file"),
        (lambda content: b"", "not a model that Skerry exported"),
        (lambda content: content[: len(content) // 2], "damaged"),
        (
            changed(lambda proto: proto.ClearField("metadata_props"), False),
            "not a model that Skerry exported",
        ),
        (changed(lambda proto: setattr(proto.graph.initializer[0], "raw_data", bytes(8)), False), "damaged"),
        (changed(point_outside), "points at other files"),
        (changed(lambda proto: setattr(proto.graph.node[0], "op_type", "Loop")), "operators"),
        (changed(lambda proto: proto.graph.node.pop(0)), "cannot run it"),
        (lambda content: content.replace(b'{"format":1', b'{"format":7'), "Upgrade Skerry"),
    ],
)
def test_a_file_that_is_not_skerrys_own_and_whole_is_refused(model, spoil, said, capsys):
    model.write_bytes(spoil(model.read_bytes()))
    assert predict(model) == 2
    assert said in capsys.readouterr().err
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    "y",
    [
        KNOWN.outcome.astype(pd.CategoricalDtype(["well", "unsure", "ill"])),
        KNOWN.outcome.map({"ill": 10, "well": 9}),
        KNOWN.outcome == "ill",
        KNOWN.age / 3 + 4 * KNOWN.dose + np.arange(300) % 7,
    ],
    ids=["categories", "integers", "truths", "numbers"],
)
def test_a_selectors_file_gives_its_labels_in_its_order_even_after_pickling(y):
    selector = pickle.loads(pickle.dumps(quick().fit(X, y))).choose(-1)
    selector.export("model.onnx")
    prediction, *probabilities = by_onnxruntime("model.onnx", NEW_X)
    assert prediction.tolist() == pytest.approx(selector.predict(NEW_X).tolist())
    if probabilities:
        np.testing.assert_allclose(probabilities[0], selector.predict_proba(NEW_X), atol=1e-6)
    NEW.to_csv("new.csv", index=False)
    assert predict("model.onnx") == 0
    assert pd.read_csv("out.csv").prediction.tolist() == pytest.approx(prediction.tolist())


def test_a_feature_may_have_the_name_of_an_output_or_of_a_node():
    quick().fit(X.rename(columns={"age": "prediction", "dose": "_3"}), KNOWN.outcome).choose(-1).export(
        "m.onnx"
    )
    assert [own.name for own in onnxruntime.InferenceSession("m.onnx").get_inputs()][:2] == [
        "prediction_",
        "_3",
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "learner", ["auto", LogisticRegression(), *(n for n in LEARNERS if n != "knn")], ids=str
)
def test_a_pickle_holds_no_rows_and_every_point_still_predicts(learner):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 3))
    selector = quick(learner, evaluations=8).fit(values, values.sum(axis=1) > rng.normal(size=200))
    stored = pickle.dumps(selector)
    # A column's ends and deciles, and a tree's thresholds, are values of it. But no row is there whole.
    assert not any(all(value.tobytes() in stored for value in row) for row in values)
    for point in selector.front_.index:
        expected = selector.choose(point).predict_proba(values)
        assert np.array_equal(pickle.loads(stored).choose(point).predict_proba(values), expected)


def test_a_model_that_is_made_of_rows_says_so_wherever_it_goes(capsys):
    selector, said = quick("knn").fit(X, KNOWN.outcome), "holds training rows.*linear, kernel, boost"
    with pytest.warns(UserWarning, match=said):
        pickle.dumps(selector)
    with pytest.warns(UserWarning, match=said):
        selector.export("knn.onnx")
    assert "holds training rows" in onnx.load("knn.onnx").doc_string
    KNOWN.to_csv("known.csv", index=False)
    assert dispatch(["run", "known.csv", "--learner", "knn", "--outer", "0", "--local", "--out", "run"]) == 0
    assert dispatch(["export", "run", "--out", "model.onnx"]) == 0
    assert "model.onnx holds training rows" in capsys.readouterr().err


def test_a_users_estimator_is_refused_with_a_way_out():
    selector = quick(LogisticRegression(), evaluations=4).fit(X[["age", "dose"]], KNOWN.outcome)
    with pytest.raises(InputError, match=r"cannot be exported.*skl2onnx"):
        selector.export("model.onnx")
    assert not Path("model.onnx").exists()


def test_a_run_and_a_selector_load_neither_onnx_library():
    script = (
        "import sys, skerry.interfaces.api.selector, skerry.interfaces.cli.driver, skerry.interfaces.cli.main as m;"
        "m.parser(); sys.exit(any(name.startswith('onnx') for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
