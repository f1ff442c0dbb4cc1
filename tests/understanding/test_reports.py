import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from planted_tables import planted
from sklearn import metrics
from tables import LINEAR, ONCE, mixed

import fitwright
from fitwright import InputError
from fitwright.model.sketch import Sketch

SECTIONS = {
    "binary": ["Confusion matrix", "ROC curve", "Precision and recall", "Calibration", "Cost against threshold"],
    "regression": ["Residuals", "Interval coverage"],
    "quantiles": ["Quantiles"],
    "multilabel": ["ROC curve", "Calibration", "Error rate against threshold"],
    "ranking": ["Quality by length of list"],
    "100 classes": ["Confusion matrix", "Commonest confusions"],
}


def test_each_task_gets_the_sections_that_suit_it(fitted):
    html = fitted.report.to_html()
    for title in (
        "Importance",
        "Loss against search time",
        "Training against validation",
        *SECTIONS.get(fitted.kind, ()),
    ):
        assert title in html
    assert ("Confusion matrix" in html) == (fitted.model.task in ("binary", "multiclass", "ordinal"))
    assert not re.search(r"\b(nan|inf)\b|>None<", html)
    assert (
        json.loads(json.dumps(fitted.report.to_dict(), allow_nan=False))["score"]["value"] == fitted.model.score.value
    )
    assert "<script" not in html + fitted.model._repr_html_()


@pytest.mark.parametrize("fitted", ["2,000 columns"], indirect=True)
def test_one_column_in_two_thousand_is_found(fitted):
    first, *_, rest = fitted.report.to_dict()["importance"]["columns"]
    assert first["column"] == "gene_1234"
    assert rest["column"] is None
    assert rest["low"] < 0.02  # the other columns are noise, however well the model memorised them


@pytest.mark.parametrize("validation", [{}, {"time": "day"}, {"group": "shop"}])
def test_shuffling_nothing_gives_the_searchs_own_held_out_answers(compiled, validation):
    learners = "linear,tree" if "time" in validation else "linear,boosting"  # boosting forward in time is slow
    model = fitwright.fit(mixed("regression"), "y", learners=learners, **validation, **ONCE | {"trials": 3})
    sample, trace = model._memory.sample(model._core, False), model._memory.trace
    scores = {each.candidate.recipe.name: each.candidate.scores for each in trace.tried}
    blended = trace.blend.offset + sum(each.weight * scores[each.name] for each in trace.blend.members)
    np.testing.assert_allclose(sample.rescore(sample.cells, np.arange(len(sample))), blended, atol=1e-4)


def test_curves_agree_with_scikit_learn(models):
    model, rows = models["binary"], mixed("binary", 300, seed=9)
    found, answers = model.report(data=rows).to_dict()["classes"], model.predict(rows)
    labels, (roc,) = found["confusion"]["labels"], found["roc"]
    assert (
        found["confusion"]["counts"]
        == metrics.confusion_matrix(rows["y"], answers["prediction"], labels=labels).tolist()
    )
    area = metrics.roc_auc_score(rows["y"] == roc["name"], answers[f"probability_{roc['name']}"])
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(area, abs=0.002)


def test_an_effect_is_in_the_columns_own_units(compiled):
    table = mixed("regression").with_columns(size=1000 + 50 * pl.col("size"))
    table = table.with_columns(y=3 * pl.col("size") + 100 * pl.col("rate"))
    effect = fitwright.fit(table, "y", scale="standard", **LINEAR).report().to_dict()["effects"][0]
    assert effect["grid"]["column"] == "size"
    assert np.polyfit(effect["grid"]["values"], effect["mean"], 1)[0] == pytest.approx(3, rel=0.01)


def test_rows_are_cited_by_number_and_printed_only_on_request(compiled):
    table = planted("regression", None, 400, 0).rows.with_row_index("at")
    table = table.with_columns(
        y=pl.when(pl.col("at") == 99).then(pl.lit(987.0)).when(pl.col("at") >= 7).then("y"),
        income=pl.when(pl.col("at") == 99).then(pl.lit(0.424242)).otherwise("income"),
        debt=pl.when(pl.col("at") == 20).then(pl.lit("ask Mrs Secret")).otherwise(pl.col("debt").cast(str)),
        plan=pl.when(pl.col("at") == 30).then(pl.lit("private@example.com")).otherwise("plan"),
    )
    model = fitwright.fit(table.drop("at"), "y", sensitive="plan", **LINEAR)
    hidden, shown = model.report(), model.report(include_rows=True)
    assert hidden.to_dict()["mislabels"]["doubts"][0]["row"] == 100
    for cell in ("0.424242", "Mrs Secret", "private@example.com"):
        assert cell in shown.to_html()
        assert cell not in hidden.to_html() + str(hidden) + str(hidden.to_dict()["notes"])
    assert "(as in row 31)" in hidden.to_html()


def test_a_saved_model_is_never_judged_on_rows_that_it_learned(command, compiled):
    table = mixed("regression")
    table.write_csv("train.csv")
    fresh = fitwright.fit("train.csv", "y", learners="forest", out="model.fw", **ONCE).report().to_dict()
    status, out, _ = command("report", "model.fw", "train.csv", "--out", "report.html", "--json")
    assert status == 0
    assert json.loads(out)["importance"] == fresh["importance"]
    assert "fitwright fit DATA --replay model.fw" in Path("report.html").read_text(encoding="utf-8")
    for rows in (table.reverse(), table.head(120), pl.concat([table, mixed("regression", seed=3)])):
        with pytest.raises(InputError, match="would flatter it"):
            fitwright.report("model.fw", rows)
    assert fitwright.report("model.fw", mixed("regression", seed=3)).to_dict()["rows"] == 400
    alone = fitwright.report("model.fw").to_dict()
    assert alone["importance"] is None
    assert alone["effects"]


def test_a_long_table_is_reported_from_some_of_its_rows(compiled, monkeypatch):
    monkeypatch.setattr("fitwright.tasks.excerpt.MOST_CELLS", 0)
    table = planted("binary", "flipped_labels", 6000, 0)
    report = fitwright.fit(table.rows, "y", **LINEAR).report().to_dict()
    assert report["rows"] <= 2000
    assert len(table.flipped.intersection(each["row"] for each in report["mislabels"]["doubts"][:10])) >= 8
    assert report["learning"]["rows"][-1] > 4000


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (mixed("binary", 8), {}),
        (mixed("regression", 5), {}),
        (mixed("regression", 40), {"validation": "loo"}),
        (mixed("regression", 300), {"validation": "loo"}),
        (mixed("multiclass", 60), {"learners": "constant"}),
        (mixed("regression").with_columns(pl.col("y", "size") * 1e290), {}),
        (mixed("regression").with_columns(y=pl.col("size") * 2).select("size", "y"), {}),
        (mixed("binary").with_columns(w=pl.col("size").abs()), {"weight": "w", "cost": ["late:on time=w"]}),
        (mixed("binary"), {"criterion": lambda truth, answers: float(np.mean(truth != answers))}),
    ],
)
def test_awkward_fits_still_get_a_report(compiled, table, options):
    model = fitwright.fit(table, "y", **LINEAR | options)
    assert "To reproduce it" in model.report(sensitive=table.columns[0], real_use=table.head(3)).to_html()


def test_fit_writes_the_report_and_refuses_early_what_it_could_not(command, compiled):
    table = planted("binary", "mismatch", 900, 0)
    table.rows.write_csv("train.csv")
    table.real_use.drop("y").write_csv("live.csv")
    fit = ["fit", "train.csv", "--target", "y", "--learners", "linear", "--out", "model.fw"]
    for options, told in [
        (["--report", "train.csv"], "ends in .html"),
        (["--report", "absent/report.html"], "does not exist"),
        (["--real-use", "live.csv"], "Add --report"),
        (["--report", "report.html", "--real-use", "absent.csv"], "no file absent.csv"),
        (["--sensitive", "sexx"], 'Did you mean "sex"?'),
        (["--sensitive", "y"], "is the target"),
    ]:
        status, _, errors = command(*fit, *options)
        assert (status, told in errors, Path("model.fw").exists()) == (2, True, False), errors
    status, out, _ = command(*fit, "--report", "report.html", "--real-use", "live.csv", "--sensitive", "sex", "--json")
    assert status == 0
    assert json.loads(out)["fairness"][0]["column"] == "sex"
    page = Path("report.html").read_text(encoding="utf-8")
    assert 'data-kind="shift"' in page
    assert str(Path.cwd()) not in page
    with pytest.raises(InputError, match="needs labelled rows"):
        fitwright.report("model.fw", sensitive="sex")


def test_a_level_that_training_lacked_is_not_taken_for_a_gap(models):
    rows = mixed("binary", seed=4).with_columns(plan=pl.Series(["basic", "gold", "silver", "gold"] * 100))
    report = models["binary"].report(data=rows, sensitive="plan").to_dict()
    assert report["fairness"][0]["groups"] == ["gold", "basic", "silver"]
    (shift,) = models["binary"].report(real_use=rows).to_dict()["mismatch"]["shifts"]
    assert (shift["column"], shift["where"], shift["after"]) == ("plan", "a level not seen in training", 0.75)


def test_real_use_is_set_against_all_the_training_rows(compiled):
    table = mixed("regression").with_columns(weight=pl.col("day").cast(int) / 7)
    assert fitwright.fit(table, "y", time="day", **LINEAR).report(real_use=table).to_dict()["mismatch"]["shifts"] == []


@pytest.mark.parametrize("seed", range(5))
def test_new_rows_of_a_coarse_table_are_not_taken_for_training_rows(seed):
    random = np.random.default_rng(seed)
    old, new = random.integers(2, size=(2, 2000, 6 + 2 * seed)).astype(float)
    assert Sketch.of(old[:, 1:], old[:, 0]).share_seen(new[:, 1:], new[:, 0]) == 0
