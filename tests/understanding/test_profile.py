import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted_tables import planted
from scipy import stats
from tables import SHARED, mixed

import fitwright

AT = pl.int_range(pl.len())


def kinds(profile):
    return {each.kind: each for each in reversed(profile.findings)}


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_table_has_no_findings(task, seed):
    table = planted(task, None, 1000, seed).rows.with_columns(pl.col("calls").exp(), (pl.col("visits") * 9).round())
    assert fitwright.profile(table, "y").findings == []


def test_what_was_planted_is_found_worst_first():
    table = planted("binary", None, 1000, 0).rows.with_columns(
        y=pl.when(AT % 25 == 0).then(pl.lit("yes")).otherwise(pl.lit("no"))
    )
    table = table.with_columns(
        refund=pl.when(pl.col("y") == "yes").then("calls"),
        height=pl.when(AT == 41).then(900.0).otherwise("height"),
        years=pl.when(AT % 50 == 3).then(-999.0).otherwise("years"),
        income_again=pl.col("income").exp(),
        fax=pl.when(AT % 10 == 1).then("debt"),
    )
    table = pl.concat([table, table[4:6], table[8].with_columns(y=pl.lit("yes"))]).with_row_index("id")
    profile = fitwright.profile(table, "y")
    found, data = kinds(profile), profile.to_dict()
    assert (profile.findings[0].kind, profile.findings[0].columns) == ("leak", ("refund",))
    assert data["duplicates"] == {"rows": 2, "examples": [[5, 1001], [6, 1002]], "is_by_chance": False}
    assert data["contradictions"] == {"rows": 2, "examples": [[9, 1003]], "is_by_chance": False}
    outliers = {each["name"]: each["outliers"] for each in data["columns"] if each["outliers"]}
    assert (outliers.keys(), outliers["height"]["rows"], outliers["years"]["marker"]) == (
        {"height", "years"},
        [42],
        "-999",
    )
    assert '"yes" has 41 rows' in found["imbalance"].text
    assert "fax" in found["gaps"].columns
    assert {"income", "income_again"} <= set(found["near_copies"].columns)
    assert found["unusable"].columns == ("id",)
    assert all(each.remedy for each in profile.findings)


def test_rows_of_a_coarse_table_repeat_by_chance():
    found = kinds(fitwright.profile(planted("binary", None, 500, 0).rows.select("region", "plan", "y"), "y"))
    assert found["duplicates"].severity == found["contradictions"].severity == "note"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.5, None])] * 2, st.sampled_from("ab")), min_size=1, max_size=30)
)
def test_repeats_are_counted_as_polars_counts_them(rows):
    rows = [*rows, (7.5, 8.5, "a"), (8.5, 7.5, "b")]
    table = pl.DataFrame(rows, {"p": pl.Float64, "q": pl.Float64, "y": pl.String}, orient="row")
    found = fitwright.profile(table, "y").to_dict()
    assert found["duplicates"]["rows"] == table.height - table.unique().height
    assert found["contradictions"]["rows"] == table.filter(pl.col("y").n_unique().over("p", "q") > 1).height


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.none() | st.floats(-1e300, 1e300) | st.integers(-5, 5).map(float), min_size=2, max_size=40))
def test_any_numbers_are_summarised_and_drawn(values):
    column = pl.Series("x", [*values, 0.5, 1.5, 2.5], pl.Float64)
    profile = fitwright.profile(column.to_frame())
    (found,) = profile.to_dict()["columns"]
    assert (found["gaps"], found["distinct"]) == (column.null_count(), column.drop_nulls().n_unique())
    assert dict(found["statistics"])["median"] == pytest.approx(column.median())
    assert sum(found["histogram"]) + (found["outliers"] or {"count": 0})["count"] == column.count()
    assert "nan" not in profile.to_html()


def test_associations_span_kinds_and_shapes():
    random = np.random.default_rng(0)
    a, b, c, noise = random.normal(size=(4, 5000))
    first, second = random.integers(4, size=(2, 5000))
    second = np.where(random.random(5000) < 0.5, first, second)
    table = pl.DataFrame(
        {"a": a, "near": a + b, "c": c, "bowl": c**2, "noise": noise, "first": first, "second": second}
    )
    table = table.with_columns(
        pl.format("kind {}", "first"), pl.format("sort {}", "second").alias("second"), step=first + noise * 0
    )
    found = {
        frozenset(each["columns"]): each["strength"]
        for each in fitwright.profile(table).to_dict()["relations"]["pairs"]
    }
    assert found[frozenset({"a", "near"})] == pytest.approx(stats.spearmanr(a, a + b)[0], abs=0.02)
    cramer = stats.contingency.association(stats.contingency.crosstab(first, second).count)
    assert found[frozenset({"first", "second"})] == pytest.approx(cramer, abs=0.01)
    assert found[frozenset({"c", "bowl"})] > 0.95
    assert found[frozenset({"first", "step"})] == pytest.approx(1)
    assert not [pair for pair in found if "noise" in pair]


def test_the_command_prints_and_writes_it(command, tmp_path):
    mixed("binary").with_columns(mail=pl.format("person{}@example.com", AT // 3)).write_csv("table.csv")
    status, out, _ = command("profile", "table.csv", "--target", "y", "--out", "profile.html")
    page = (tmp_path / "profile.html").read_text(encoding="utf-8")
    assert status == 0
    assert out.index('"weight" is blank') < out.index("median")
    assert "Scatter matrix" in page
    assert "@example.com" not in page + out
    assert "@example.com" in command("profile", "table.csv", "--include-rows", "--json")[1]
    assert json.loads(command("profile", "table.csv", "--json")[1])["rows"] == 400
    assert command("profile", "table.csv", "--target", "why")[0] == 2


@pytest.mark.parametrize("path", sorted((SHARED / "awkward").rglob("*.csv")), ids=lambda path: path.name)
def test_awkward_files_get_a_profile_or_a_clear_error(command, path):
    status, out, errors = command("profile", path, "--out", "profile.html")
    assert (status == 0 and "column" in out) or (status == 2 and path.name in errors)


def test_identifying_numbers_stay_off_the_page_and_infinity_is_named():
    phones = np.random.default_rng(0).integers(10**12, 10**13, 301)
    profile = fitwright.profile(mixed("binary", 301).with_columns(phone=phones, serial=phones, rate=1 / (AT % 9)))
    shown = (profile.to_html() + str(profile) + str(profile.to_dict())).replace(",", "")
    assert not [each for each in phones if str(each) in shown]
    assert kinds(profile)["unreadable"].columns == ("rate",)
