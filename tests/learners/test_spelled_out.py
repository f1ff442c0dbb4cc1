"""A reader who follows the printed text, and knows nothing else, gets the model's answers."""

import math
import re
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeRegressor
from tables import mixed

import fitwright
from fitwright.features.basis import Basis
from fitwright.features.encoding import Encoding
from fitwright.features.group_means import GroupMeans
from fitwright.features.products import Products
from fitwright.learners.sklearn_trees import as_form
from fitwright.model.forms.linear import Linear
from fitwright.model.forms.trees import Trees
from fitwright.model.simplicity import terms
from fitwright.problem.problem import Problem
from fitwright.problem.target import Target, probabilities
from fitwright.reports.formula import spelled_out
from fitwright.tasks.training_table import read_training_table

ROWS = 150
random = np.random.default_rng(0)
FRAME = pl.DataFrame(
    {
        "size": random.normal(size=ROWS),
        "net income": np.where(random.random(ROWS) < 0.2, np.nan, 1000 * random.lognormal(0, 1.2, ROWS)),
        "serial": 5e9 + random.normal(0, 300, ROWS),
        "tiny": 1e-9 * random.normal(size=ROWS),
        "shop": random.choice(
            ["north", "south", "east", "a@example.com", None], ROWS, p=[0.4, 0.25, 0.15, 0.1, 0.1]
        ).tolist(),
        "day": [date(2024, 1, 1) + timedelta(int(days)) for days in random.integers(500, size=ROWS)],
        "seen": [datetime(2024, 1, 1) + timedelta(minutes=int(each)) for each in random.integers(90_000, size=ROWS)],
    },
    nan_to_null=True,
)
DATE, FIGURE = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d)?", r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?"


def encoded(frame):
    labelled = frame.with_columns(y=np.random.default_rng(5).normal(size=len(frame)))
    table = read_training_table(labelled, Problem(("y",)), 0).table
    encoding = Encoding.of(table)
    return table.schema, encoding, encoding.matrix(table)


@pytest.fixture(scope="module")
def table():
    schema, encoding, matrix = encoded(FRAME)
    assert schema.names == tuple(FRAME.columns)
    return schema, encoding, matrix


def days(moment):
    return (datetime.fromisoformat(str(moment)) - datetime(1970, 1, 1)) / timedelta(1)


def cell(name, row):
    part, column = re.fullmatch(r'(?:(\w+)\()?"?([\w ]+)"?\)?', name).groups()
    value = row[column]
    if not isinstance(value, date):
        return value
    angle = 2 * math.pi * math.floor(days(value)) / 365.2425
    return {
        None: days(value),
        "date": math.floor(days(value)),
        "hour": days(value) % 1 * 24,
        "weekday": f"{value:%A}",
        "month": value.month,
        "day_of_month": value.day,
        "near_january": math.cos(angle),
        "near_october": -math.sin(angle),
    }[part]


def read(text):
    return days(text) if re.fullmatch(DATE, text) else float(text.replace(",", ""))


def holds(test, row):
    name, verb, rest = re.fullmatch(r"(.+?) (is|<=) (.+)", test).groups()
    value = cell(name, row)
    if value is None:
        return "a gap" in rest
    if verb == "<=":
        return value <= read(rest.removesuffix(" or is a gap"))
    level = "<level 4>" if value == "a@example.com" else f'"{value}"' if rest.startswith(('"', "<")) else str(value)
    return level in rest.split(" or ")


def amount(factor, row, text):
    if match := re.fullmatch(r"(.+)\^(\d+)", factor):
        return amount(match[1], row, text) ** int(match[2])
    if match := re.fullmatch(r"ln\(1 \+ (.+) / (.+)\)", factor):
        return math.log1p(amount(match[1], row, text) / read(match[2]))
    if match := re.fullmatch(r"\((.+) from (.+) to (.+)\)", factor):
        value, low, high = cell(match[1], row), read(match[2]), read(match[3])
        return 0 if value is None else min(max(value, low), high) - low
    if match := re.fullmatch(r"\((.+) - (.+)\)", factor):
        return amount(match[1], row, text) - read(match[2])
    if re.fullmatch(FIGURE, factor):
        return read(factor)
    value = cell(factor, row)
    if value is None:
        return read(re.search(f"A gap in {factor} counts as (.+)\\.", text)[1])
    held = re.search(f"^{re.escape(factor)} is held between (.+) and (.+)\\.", text, re.MULTILINE)
    return min(max(value, read(held[1])), read(held[2])) if held else value


def worth(term, row, text):
    factors, _, tests = term.partition(" if ")
    if tests and not all(holds(test, row) for test in tests.split(" and ")):
        return 0
    return math.prod(amount(factor, row, text) for factor in factors.split(" × "))


def by_formula(text, row):
    first, *lines = (line.strip() for line in text.split("\n\n")[0].splitlines())
    return read(first.split(" = ")[1]) + sum(int(f"{line[0]}1") * worth(line[2:], row, text) for line in lines)


def by_scorecard(text, row, outputs):
    points = {}
    for card in text.split("\n\nAdd up")[0].split("\n\n"):
        header, *lines = card.splitlines()
        start, reasons = 0, header.index("  points") + 1
        for name in re.finditer(r'"([\w ]+)"', header):
            cells = [(line[start : name.end()].strip(), line[reasons:].removesuffix(" to start")) for line in lines]
            points[name[1]] = sum(worth(each.lstrip("+") + reason, row, text) for each, reason in cells if each)
            start = name.end()
    return [points[name] for name in outputs]


def by_tree(text, row):
    lines, at = text.splitlines(), 0
    while match := re.fullmatch(r"( *)if (.+):", lines[at]):
        at = 1 + (at if holds(match[2], row) else lines.index(f"{match[1]}else:", at))
    return lines[at].strip()


def through(steps, matrix):
    fitted = []
    for step in steps:
        transform, matrix = step.fit(matrix, Target(FRAME["size"].to_numpy()), 0)
        fitted.append(transform)
    return fitted, matrix.values


def any_linear(values, outputs):
    random = np.random.default_rng(1)
    weights = random.normal(size=(values.shape[1], outputs)) * (random.random((values.shape[1], outputs)) < 0.7)
    return Linear((weights / len(weights) ** 0.5).astype(np.float32), random.normal(size=outputs).astype(np.float32))


def as_tree(values, answers):
    return as_form(DecisionTreeRegressor(min_samples_leaf=2, random_state=0).fit(values, answers).tree_)


SUMS = {
    "plain": [Basis()],
    "held": [Basis(tame=True)],
    "ramps": [Basis(ramps=3)],
    "bends": [Basis(tame=True, ramps=4)],
    "squares": [Basis(), Products(2, 900)],
    "cubes": [Basis(), Products(3, 150)],
}


@pytest.mark.parametrize("steps", SUMS.values(), ids=SUMS)
def test_a_formula_gives_the_forms_answers(table, steps):
    schema, encoding, matrix = table
    fitted, values = through(steps, matrix)
    form = any_linear(values, 1)
    text = spelled_out([*fitted, form], encoding, schema, ["price"], 40.0, np.array([900.0]), "number")
    ours = [by_formula(text, row) for row in FRAME.head(40).iter_rows(named=True)]
    np.testing.assert_allclose(ours, 900 + 40 * form.apply(values)[:40, 0], atol=0.25)
    assert terms([*fitted, form]) == np.count_nonzero(form.weights)
    assert "blake2" not in text


@pytest.mark.parametrize("outputs", [["late"], list("abcdef")])
@pytest.mark.parametrize("steps", ["plain", "bends"])
def test_a_scorecard_gives_the_forms_answers(table, steps, outputs):
    schema, encoding, matrix = table
    fitted, values = through(SUMS[steps], matrix)
    form, offset = any_linear(values, len(outputs)), np.arange(len(outputs))
    text = spelled_out([*fitted, form], encoding, schema, outputs, 0.8, offset, "log_odds")
    ours = [by_scorecard(text, row, outputs) for row in FRAME.head(15).iter_rows(named=True)]
    np.testing.assert_allclose(ours, offset + 0.8 * form.apply(values)[:15], atol=0.005)
    assert ("1 / (1 + exp(-points))" in text) == (len(outputs) == 1)
    assert ("ln(1 + " in text) == (steps == "bends")


@pytest.mark.parametrize("steps", [[], SUMS["plain"], SUMS["bends"]], ids=["raw", "plain", "bends"])
def test_a_tree_gives_the_forms_answers(table, steps):
    schema, encoding, matrix = table
    fitted, values = through(steps, matrix)
    shops, gaps = FRAME["shop"].to_physical().rank("dense").fill_null(9), FRAME["net income"].is_null()
    form = as_tree(values, np.random.default_rng(2).normal(size=ROWS) + shops.to_numpy() + 3 * gaps.to_numpy())
    text = spelled_out([*fitted, form], encoding, schema, ["price"], 40.0, np.array([900.0]), "number")
    ours = [read(by_tree(text, row).removeprefix("price = ")) for row in FRAME.iter_rows(named=True)]
    np.testing.assert_allclose(ours, 900 + 40 * form.apply(values)[:, 0], atol=0.03)
    assert terms([*fitted, form]) == text.count("price = ")


def test_a_leaf_names_the_likely_classes(table):
    schema, encoding, _ = table
    arrays = [np.array(each, np.int32) for each in ([0], [0], [1])]
    leaves = np.float32([[0.25, 0.75, 0], [0, 0, 1]])
    form = Trees(3, *arrays, np.float32([0.5]), np.int32([[-1, -2]]), leaves)
    text = spelled_out([form], encoding, schema, ["a", "b", "c"], 9.0, np.ones(3), "share")
    assert text.startswith('if size <= 0.5:\n    "b" 75.0%, "a" 25.0%\nelse:\n    "c" 100.0%\n\n')
    text = spelled_out([form], encoding, schema, ["a", "b", "c"], 2.0, np.zeros(3), "log_odds")
    assert f'"c" {probabilities(2 * leaves)[1, 2]:.1%}' in text


def test_other_chains_are_not_printed(table):
    schema, encoding, matrix = table
    fitted, values = through([GroupMeans(3), Basis()], matrix)
    tree = as_tree(matrix.values, FRAME["size"].to_numpy())
    for chain in ([*fitted, any_linear(values, 1)], [Trees.joined([tree, tree])]):
        assert terms(chain) is None
        assert spelled_out(chain, encoding, schema, ["y"], 1.0, np.zeros(1), "number") is None


def simplest(data, target="y", **options):
    model = fitwright.fit(data, target, simple=True, trials=1, folds=3, seconds=600, threads=1, quiet=True, **options)
    assert model.to_dict()["simple_model"] in model.summary()
    return model, model.to_dict()["simple_model"]


def shares(leaf):
    return {name: float(percent) / 100 for name, percent in re.findall(r'"([\w ]+)" ([\d.]+)%', leaf)}


@pytest.mark.parametrize("learner", ["lasso", "polynomial_lasso", "additive", "tree"])
def test_what_simple_prints_gives_the_models_answers(learner, task):
    (model, text), new = simplest(mixed(task, 300), learners=learner), mixed(task, 15, seed=1)
    rows = list(new.iter_rows(named=True))
    if task == "regression":
        ours = [read(by_tree(text, row)[4:]) if learner == "tree" else by_formula(text, row) for row in rows]
        np.testing.assert_allclose(ours, model.predict(new)["prediction"], atol=0.03)
        return
    named = model.classes[1:] if task == "binary" else model.classes
    if learner == "tree":
        ours = np.array([[shares(by_tree(text, row)).get(name, 0) for name in named] for row in rows])
    else:
        ours = probabilities(np.array([by_scorecard(text, row, named) for row in rows]))[:, -len(named) :]
    np.testing.assert_allclose(ours, model.predict_proba(new)[:, -len(named) :], atol=2e-3)


@pytest.mark.parametrize("learner", ["lasso", "ridge"])
def test_each_of_several_targets_gets_its_formula(learner):
    data = mixed("regression", 300).with_columns(z=pl.col("y").sin() + pl.col("rate") - 900)
    model, text = simplest(data, ["y", "z"], learners=learner)
    for name, formula in zip("yz", text.split("\n\n"), strict=False):
        ours = [by_formula(f"{formula}\n\n{text}", row) for row in data.head(15).iter_rows(named=True)]
        np.testing.assert_allclose(ours, model.predict(data.head(15))[f"prediction_{name}"], atol=0.02)


def test_a_formula_of_cleaned_values_says_so_and_tells_of_the_floor():
    data = mixed("regression", 300).with_columns(pl.col("y").clip(50) - 50)
    model, text = simplest(data, learners="lasso", derive={"both": "size * rate"}, scale={"size": "minmax"})
    size = pl.col("size")
    cleaned = data.with_columns(both=size * pl.col("rate"), size=(size - size.min()) / (size.max() - size.min()))
    ours = np.array([by_formula(text, row) for row in cleaned.head(40).iter_rows(named=True)])
    assert ours.min() < 0
    assert "If y comes out below 0, it is 0." in text
    assert "size * rate" in text.partition("The values are those after cleaning:")[2]
    np.testing.assert_allclose(np.maximum(ours, 0), model.predict(data.head(40))["prediction"], atol=0.02)


def test_an_exact_law_is_printed_as_it_was_made():
    a, b, other = np.random.default_rng(3).uniform(1, 9, (3, 300))
    data = pl.DataFrame({"a": a, "b": b, "other": other, "y": 7 + 2 * a * b - 3 * b**2})
    _, text = simplest(data, learners="polynomial,polynomial_lasso,tree", keep=["a", "b"])
    assert text.split("\n\n")[0] == "y = 7\n  + 2 × a × b\n  - 3 × b^2"


def test_both_models_are_printed_where_a_column_may_be_a_leak():
    x, other = np.random.default_rng(3).uniform(1, 9, (2, 300))
    model, text = simplest(pl.DataFrame({"x": x, "other": other, "y": -7 - 2 * x}), learners="least_squares")
    trusting, cautious = text.split('\n\nWithout "x":\n')
    assert trusting.startswith('With "x":\ny = -7\n  - 2 × x\n\n')
    assert by_formula(cautious, {}) == pytest.approx(model.predict({"other": 1})["prediction"][0], abs=0.01)


def test_a_model_that_cannot_be_printed_is_said_to_be_so():
    model = fitwright.fit(mixed("binary"), "y", learners="ridge", simple=True, trials=1, seconds=600, quiet=True)
    assert model.to_dict()["simple_model"] is None
    assert any(note.startswith("No formula or small tree") for note in model.notes)
