from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import LINEAR, mixed

import fitwright
from fitwright import InputError
from fitwright.tasks import new_data

ROW = {"size": 0.3, "rate": -1.0, "weight": None, "shop": "shop 3", "plan": "plus", "day": date(2024, 5, 1)}
cells = st.one_of(st.none(), st.floats(), st.text("ab -.1", max_size=4), st.just("shop 2"))


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.fixed_dictionaries({"size": cells, "shop": cells, "weight": st.floats()}), min_size=1, max_size=18))
def test_a_row_gets_the_same_answer_alone_and_in_a_batch(models, changes):
    rows = [ROW | change for change in changes]
    for model in models.values():
        batch = model.predict(rows)
        assert pl.concat([model.predict(row) for row in rows]).equals(batch)
        assert np.isfinite(batch.select(pl.col(pl.Float64)).to_numpy()).all()


def test_every_source_and_size_of_batch_gives_the_same_answers(models, task, tmp_path, monkeypatch):
    model, new = models[task], mixed(task, 3000, seed=2)
    expected = model.predict(new)
    new.write_csv(tmp_path / "new.csv")
    for source in (new.to_pandas(), new.to_arrow(), new.to_dicts(), new[:, ::-1], tmp_path / "new.csv"):
        assert model.predict(source).equals(expected)
    monkeypatch.setattr(new_data, "BATCH_CELLS", 1)
    assert model.predict_to_file(tmp_path / "new.csv", tmp_path / "out.parquet")["rows"] == 3000
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)
    assert model.predict(new.head(0)).schema == expected.schema


def test_the_columns_of_an_answer(models):
    assert models["regression"].predict(ROW).columns == ["prediction", "lower", "upper", "notes"]
    answer = models["binary"].predict(ROW)
    assert answer.columns == ["prediction", "probability_late", "probability_on time", "notes"]
    assert answer["probability_late"][0] + answer["probability_on time"][0] == pytest.approx(1)


def test_notes_flag_what_was_odd(models):
    rows = [ROW, ROW | {"size": "large"}, ROW | {"size": None}, ROW | {"shop": "moon"}, ROW | {"rate": 500}]
    answers = models["regression"].predict(rows)
    assert answers["notes"].to_list() == [
        None,
        'size: "large" is unreadable',
        None,
        'shop: "moon" was not seen in training',
        "rate: far outside the range seen in training",
    ]
    assert answers["prediction"][1] == answers["prediction"][2]


def test_a_refused_file_leaves_the_old_output(models, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match='"size" held numbers'):
        models["binary"].predict_to_file([ROW | {"size": "large"}] * 20, tmp_path / "out.csv")
    with pytest.raises(InputError, match='"rate"'):
        models["binary"].predict_to_file(mixed("binary").drop("rate"), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("labels", [[0, 1], [False, True], ["01", "1"], [0.5, 1.5]])
def test_labels_keep_their_type(labels):
    frame = mixed("binary")
    frame = frame.with_columns(y=pl.Series([labels[each == "late"] for each in frame["y"]]))
    model = fitwright.fit(frame, "y", **LINEAR)
    assert model.classes == labels
    assert model.predict(frame)["prediction"].dtype == frame["y"].dtype


@pytest.mark.parametrize(("scale", "shift"), [(1e200, 0), (1e-200, 0), (1, 1e11)])
def test_the_units_of_numbers_do_not_matter(scale, shift):
    frame = mixed("regression")
    moved = frame.with_columns(pl.col("size", "y") * scale + shift)
    plain, odd = (fitwright.fit(each, "y", **LINEAR).predict(each)["prediction"] for each in (frame, moved))
    np.testing.assert_allclose((odd - shift) / scale, plain, atol=0.05)
