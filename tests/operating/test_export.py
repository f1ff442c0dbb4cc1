import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from tables import LINEAR, ONCE, ROOT, mixed

import fitwright
from fitwright import InputError
from fitwright.exporting import onnx_forms
from fitwright.model.forms.kernel import Kernel

FIXTURES = ROOT / "tests" / "fixtures"


def run(path, rows):
    """As a program that knows nothing of fitwright would."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def given(each):
        cells = rows[each.name]
        if each.type == "tensor(string)":
            return cells.cast(pl.String).fill_null("").to_numpy()
        return (cells.dt.epoch("s") if cells.dtype.is_temporal() else cells).cast(pl.Float64).to_numpy()

    outputs = session.run(None, {each.name: given(each) for each in session.get_inputs()})
    return {each.name: values for each, values in zip(session.get_outputs(), outputs, strict=True)}


def assert_same(model, path, rows):
    theirs, ours = run(path, rows), model.predict(rows)
    if "probabilities" in theirs:
        np.testing.assert_allclose(theirs["probabilities"], model.predict_proba(rows), atol=1e-4)
        assert theirs["prediction"].ndim == 2 or theirs["prediction"].tolist() == ours["prediction"].to_list()
    for name in theirs.keys() & {"prediction", "lower", "upper"} if "probabilities" not in theirs else ():
        np.testing.assert_allclose(
            theirs[name], ours.select(pl.col(f"^{name}.*$")).to_numpy().squeeze(), rtol=1e-4, atol=1e-4
        )


def test_the_whole_blend_runs_in_onnxruntime(models, task, tmp_path):
    told = models[task].export(tmp_path / "m.onnx")
    assert told["difference"] < 1e-4
    assert_same(
        models[task], tmp_path / "m.onnx", mixed(task, 200, 7).with_columns(pl.col("shop").replace("shop 1", "kiosk"))
    )


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.fw")), ids=lambda path: path.stem)
def test_stored_models_of_every_task_are_exported_or_refused_by_name(path, tmp_path):
    model, rows = fitwright.load(path), pl.read_parquet(path.with_suffix(".parquet"))
    forms = {
        each.name
        for node in model._core.cautious.blend.nodes
        for each in getattr(node.transform, "forms", [node.transform])
    }
    if strangers := forms & {"bayes", "neighbours", "supports", "kept", "components"}:
        with pytest.raises(InputError, match=f"cannot express the member .*({'|'.join(strangers)})"):
            model.export(tmp_path / "m.onnx", data=rows)
        assert not list(tmp_path.iterdir())
    else:
        model.export(tmp_path / "m.onnx", data=rows)
        assert_same(model, tmp_path / "m.onnx", rows)


@pytest.mark.parametrize(
    ("task", "options"),
    [
        (
            "regression",
            {"derive": ["a = log(weight) / rate", "b = max(size, 0) ** 2 - (rate > 0)"], "scale": "standard"},
        ),
        ("regression", {"impute": "median", "bins": "size=5", "encode": "one-hot", "criterion": "rmsle"}),
        ("regression", {"scale": "unit", "ordinal": "plan=basic,plus", "missing": "0", "quantile": [0.1, 0.5, 0.9]}),
        ("binary", {"cost": "late:on time=3 * weight"}),
        ("binary", {"criterion": "f1", "learners": "polynomial"}),
        ("multiclass", {"order": "low,middle,high", "learners": "boosting"}),
        ("multiclass", {"learners": "constant"}),
        ("multiclass", {"learners": "adaboost", "settings": {"adaboost.trees": 20}}),
    ],
)
def test_cleaning_and_decisions_are_exported(task, options, tmp_path, compiled):
    rows = mixed(task).with_columns(pl.col("y").abs()) if task == "regression" else mixed(task)
    model = fitwright.fit(rows, "y", **{"learners": "linear"} | options, **ONCE)
    model.export(tmp_path / "m.onnx")
    assert_same(model, tmp_path / "m.onnx", mixed(task, 100, 7))


def test_a_suspected_leak_is_used_only_where_it_is_given(tmp_path, compiled):
    rows = mixed("regression").with_columns(bill=pl.col("y") * 1.1 + 0.01 * pl.col("rate"))
    model = fitwright.fit(rows, "y", **LINEAR)
    assert model.to_dict()["suspected_leaks"]
    model.export(tmp_path / "m.onnx")
    assert_same(model, tmp_path / "m.onnx", rows.with_columns(pl.when(pl.col("size") > 0).then("bill")))


def test_a_kernel_of_several_regions_and_crossed_categories_match():
    import onnxruntime

    from fitwright.exporting.graph import Graph, beside
    from fitwright.features.group_means import MeanTables, _encode

    random = np.random.default_rng(0)
    values = random.integers(-2, 3, (400, 2)).astype(np.float32)
    values[::7, 0], values[::5, 1] = np.nan, np.nan
    _, keys, means, _ = _encode(values[:60], (0, 1), random.normal(size=(60, 2)))
    shapes = ((2, 2), (2, 3), (18,), (3,), (9, 1), (3, 1))
    projection, anchors, centres, sharpness, weights, biases = (random.random(each, np.float32) for each in shapes)
    kernel = Kernel(projection, anchors, np.array([0, 2, 6, 9]), centres, sharpness, weights, biases)
    tables = MeanTables(np.array([[0, 1]], np.int32), np.array([0, len(keys)]), keys, means)
    for transform, inputs in ((tables, values), (kernel, random.normal(size=(50, 2)).astype(np.float32))):
        graph = Graph([])
        both = beside([graph.input(name, np.float32, "").upright() for name in "ab"])
        graph.output("out", onnx_forms._CONVERTERS[transform.name](transform, both), transform.width(2))
        session = onnxruntime.InferenceSession(graph.finished("0", {}).SerializeToString())
        for rows in (inputs, inputs[:1]):
            (found,) = session.run(None, dict(zip("ab", rows.T.copy(), strict=True)))
            np.testing.assert_allclose(found, transform.apply(rows), atol=1e-5)


def test_what_onnx_cannot_express_is_refused_by_name(command, compiled):
    rows = mixed("binary").with_columns(town=pl.format("town {}", pl.int_range(400) % 60))
    rows.write_csv("rows.csv")
    fitwright.fit(rows, "y", derive="angle = atan(size)", out="derived.fw", **LINEAR)
    model = fitwright.fit(rows, "y", out="m.fw", **LINEAR)
    assert '"town" only as digests' in command("export", "m.fw", "--out", "m.onnx")[2]
    assert (
        '"atan" in the derived column "angle"'
        in command("export", "derived.fw", "--out", "m.onnx", "--data", "rows.csv")[2]
    )
    assert "does not say which format" in command("export", "m.fw", "--out", "m.fw")[2]
    assert json.loads(command("export", "m.fw", "--out", "m.onnx", "--data", "rows.csv", "--json")[1])["rows"] == 900
    assert_same(model, "m.onnx", rows)


def test_a_graph_that_differs_is_not_written(tmp_path, monkeypatch):
    def slightly_off(form, values):
        return linear(replace(form, bias=form.bias + np.float32(0.02)), values)

    linear = onnx_forms._CONVERTERS["linear"]
    monkeypatch.setitem(onnx_forms._CONVERTERS, "linear", slightly_off)
    with pytest.raises(InputError, match="nothing was written"):
        fitwright.fit(mixed("binary"), "y", **LINEAR).export(tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_mlflow_opens_the_folder_with_the_code_that_is_in_it(tmp_path):
    model, rows = (
        fitwright.fit(mixed("binary"), "y", **LINEAR),
        mixed("binary", 5, 7).with_columns(pl.col("size").cast(pl.Int64)),
    )
    model.export(tmp_path / "folder")
    rows.write_csv(tmp_path / "rows.csv")
    script = (
        "import mlflow, pandas; answers = mlflow.pyfunc.load_model('folder').predict(pandas.read_csv('rows.csv'));"
        "import fitwright; print(fitwright.__file__); print(answers['probability_late'].tolist())"
    )
    told = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ, text=True).splitlines()
    assert told[0].startswith(str(tmp_path / "folder"))
    assert json.loads(told[1]) == pytest.approx(model.predict(rows)["probability_late"].to_list())
    assert "fitwright" not in (tmp_path / "folder" / "requirements.txt").read_text()
    assert not list((tmp_path / "folder").rglob("*.pkl"))
    with pytest.raises(InputError, match="left alone"):
        model.export(tmp_path / "folder")
