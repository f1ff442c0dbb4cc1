import json

import numpy as np
import polars as pl
import pytest
from browsing import FAULTS, needs_chromium
from polars.testing import assert_frame_equal
from sklearn import datasets, metrics
from tables import LINEAR, NASTY, mixed

import fitwright
from fitwright import InputError


def customers(rows=450, seed=0):
    """Three kinds, with gaps and a category that has nothing to do with them."""
    random = np.random.default_rng(seed)
    kind = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    columns = {
        "age": random.normal(np.array([25, 45, 70])[kind], 3),
        "spend": np.where(random.random(rows) < 0.1, np.nan, random.normal(np.array([200, 900, 500])[kind], 40)),
        "plan": np.array(["basic", "plus", "plus"])[kind],
        "colour": random.choice(["red", "green", "blue"], rows),
    }
    return pl.DataFrame(columns, nan_to_null=True), kind


@pytest.fixture(scope="module")
def made():
    rows = customers()[0].rename({"age": NASTY[0], "plan": NASTY[2]})
    return rows, {
        "segments": fitwright.cluster(rows, method="agglomerative", quiet=True),
        "factors": fitwright.reduce(rows, method="factors", quiet=True),
        "map": fitwright.reduce(rows, method="tsne", quiet=True),
        "anomalies": fitwright.anomalies(rows, quiet=True),
    }


def test_segments_are_found_and_described():
    model, (rows, kind) = fitwright.cluster(customers()[0], quiet=True), customers(seed=1)
    assert (model.predict(rows)["prediction"] == pl.Series(kind + 1)).mean() > 0.98
    found = model.to_dict()
    assert found["left_out"] == {"colour": "goes with no other column"}
    assert min(min(each["coverage"], each["purity"]) for each in found["segments"]) > 0.85


@pytest.mark.parametrize("method", ["kmeans", "mixture", "hdbscan", "dbscan", "mean_shift"])
def test_each_method_finds_plain_blobs(method):
    points, truth = datasets.make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    found = fitwright.cluster(points, method=method, quiet=True).predict(points)["prediction"]
    assert metrics.adjusted_mutual_info_score(truth, found) > 0.95


def test_rings_are_two_and_noise_is_none():
    points, truth = datasets.make_circles(600, factor=0.4, noise=0.04, random_state=0)
    assert (
        metrics.adjusted_rand_score(truth, fitwright.cluster(points, quiet=True).predict(points)["prediction"]) > 0.98
    )
    noise = np.random.default_rng(0).random((400, 4))
    assert "no clusters" in fitwright.cluster(noise, quiet=True).summary()
    assert fitwright.cluster(noise, clusters=3, quiet=True).count == 3


def test_components_match_scikit_learn():
    from sklearn.decomposition import PCA

    random = np.random.default_rng(0)
    points = random.normal(size=(500, 2)) @ random.normal(size=(2, 6)) + 0.3 * random.normal(size=(500, 6))
    theirs = PCA(2).fit(standard := (points - points.mean(axis=0)) / points.std(axis=0))
    model = fitwright.reduce(points, quiet=True)
    assert model.to_dict()["explained_variance"] == pytest.approx(theirs.explained_variance_ratio_, abs=1e-3)
    np.testing.assert_allclose(model.predict(points).drop("notes").to_numpy(), theirs.transform(standard), atol=1e-2)


def test_odd_rows_are_flagged_for_the_right_columns():
    model = fitwright.anomalies(customers(3000)[0], clean=True, false_alarms=0.05, quiet=True)
    assert 0.03 < model.predict(customers(4000, 1)[0])["is_anomaly"].mean() < 0.07
    usual = {"age": 25, "spend": 200, "plan": "basic", "colour": "red"}
    found = model.predict([usual, usual | {"spend": 90_000}, usual | {"colour": "mauve"}, usual | {"spend": 900}])
    assert found["is_anomaly"].to_list() == [False, True, True, True]
    assert found["reasons"][1].startswith('"spend" is 90,000 (usually')
    assert found["reasons"][2].startswith('"colour" is "mauve" (rare)')
    assert '"spend" is 900 (odd beside' in found["reasons"][3]


@pytest.mark.parametrize("name", ["segments", "factors", "map", "anomalies"])
def test_a_model_travels_and_is_served(made, name, tmp_path, serve):
    rows, model = made[0][:40], made[1][name]
    model.save(tmp_path / "m.fw")
    answers, loaded = model.predict(rows), fitwright.load(tmp_path / "m.fw")
    assert_frame_equal(loaded.predict(rows), answers, check_exact=True)
    assert_frame_equal(pl.concat(loaded.predict(row) for row in rows.to_dicts()), answers, check_exact=True)
    assert loaded.predict([]).columns == answers.columns and json.dumps(loaded.to_dict(), allow_nan=False)
    client, first = serve(tmp_path / "m.fw"), answers.columns[0]
    assert client.post("/predict", json={"rows": rows[:1].to_dicts()}).json()["rows"][0][first] == answers[first][0]
    assert client.post("/predict", json={"rows": [{}]}).status_code == 422
    assert client.post("/", data={"spend": "5"}).status_code == client.get("/openapi.json").status_code == 200
    with pytest.raises(InputError, match="evaluate does not apply"):
        fitwright.evaluate(loaded, rows)


def with_decoys():
    random = np.random.default_rng(1)
    rows = mixed("regression", 800).with_columns(twin=pl.col("size") * 2, flat=pl.lit(1))
    return rows.with_columns(**{f"noise {at}": random.normal(size=800) for at in range(3)})


@pytest.mark.parametrize("method", ["forest", "tree", "forward", "backward"])
def test_selection_keeps_what_matters(method, compiled):
    chosen = fitwright.select(with_decoys(), "y", method=method, seconds=600, quiet=True)
    assert {"rate", "shop"} < set(chosen.columns) and len({"size", "twin"} & set(chosen.columns)) == 1
    assert len(chosen.columns) <= 4 and set(chosen.table.columns) == {*chosen.columns, "y"}


@pytest.mark.parametrize(("step", "name"), [({"select": "forest"}, "kept"), ({"reduce": "pca:4"}, "components")])
def test_steps_inside_fit(step, name, compiled):
    model = fitwright.fit(with_decoys(), "y", folds=2, trials=1, seconds=10, **step, **LINEAR)
    assert name in {node.transform.name for node in model._core.cautious.blend.nodes}
    assert model.to_dict()["comparisons"][0]["outcome"] == "better"


@needs_chromium
def test_the_reports_read_in_a_browser(tab, made):
    rows, models = made
    others = fitwright.select(rows, "spend", quiet=True), fitwright.rules(rows, quiet=True)
    for report in (*(each.report() for each in models.values()), *others):
        for width in (360, 1280):
            tab.set_viewport_size({"width": width, "height": 800})
            tab.set_content(report.to_html())
            assert tab.evaluate(FAULTS) == [] and tab.locator("[role=img]").count() >= 2


@pytest.mark.parametrize("columns", [2, 3])
def test_gaps_in_noise_make_no_segments(columns):
    random = np.random.default_rng(0)
    cells = np.where(random.random((600, columns)) < 0.3, np.nan, random.normal(size=(600, columns)))
    assert fitwright.cluster(pl.DataFrame(cells), quiet=True).count == 1


@pytest.mark.parametrize(("count", "wild"), [(50, 1000.0), (150, 1000.0), (80, 1e39)])
def test_the_wild_row_of_a_small_table_is_flagged(count, wild):
    random = np.random.default_rng(0)
    rows = pl.DataFrame({"a": [*random.normal(size=count - 1), wild], "b": random.normal(size=count)})
    assert fitwright.anomalies(rows, quiet=True).predict(rows)["is_anomaly"].arg_true().to_list() == [count - 1]


def test_huge_numbers_are_clustered():
    assert fitwright.cluster(np.random.default_rng(0).normal(size=(100, 2)) * [1e200, 1], quiet=True).count == 1
