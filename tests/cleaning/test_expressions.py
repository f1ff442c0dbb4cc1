import contextlib
import math
import random

import pytest
from numpy import nan
from numpy.testing import assert_allclose

from fitwright.data.table import Kind
from fitwright.errors import InputError

DATA = {
    "a": [4, -8, 0, None],
    "b": [2.5, 0.0, 1.0, 1.0],
    "unit price": [1, 2, 3, 4],
    "class": ["x", "y", "z", None],
    "paid": ["yes", "no", "no", None],
    "born": ["2000-02-28", "1969-12-31 18:00", "2024-01-01", None],
    "died": ["2000-03-01", "1970-01-01", None, "2020-01-01"],
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + -a ^ 2 * 2", [-31, -127, 1, nan]),
        ("a / b", [1.6, nan, 0, nan]),
        ("1 / (1 / b)", [2.5, nan, 1, 1]),
        ("a // b + a % b", [2.5, nan, 0, nan]),
        ("a ** 0", [1, 1, 1, nan]),
        ("SQRT(A)", [2, nan, 0, nan]),
        ("cbrt(a)", [4 ** (1 / 3), -2, 0, nan]),
        ("log(a) + 0 * exp(1000 * -b)", [math.log(4), nan, nan, nan]),
        ("exp(a * 1e3)", [nan, 0, 1, nan]),
        ("cos(pi * `Unit Price`) * unit_price", [-1, 2, -3, 4]),
        ("round(b) + round(a / 3, 1)", [4.3, -2.7, 1, nan]),
        ("max(a, b, 0.5)", [4, 0.5, 1, nan]),
        ("-8 < a <= 0 or not b", [0, 1, 1, nan]),
        ("b if a > 0 else -1", [2.5, -1, -1, nan]),
        ("fill(a, b) + is_gap(class)", [4, -8, 0, 2]),
        ("(class != 'X') + 2 * paid", [2, 1, 1, nan]),
        ("died - born", [2, 0.25, nan, nan]),
        ("year(born) * 1e4 + month(born) * 100 + day(1 + born)", [20000229, 19691201, 20240102, nan]),
        ("weekday(born) + hour(born)", [0, 20, 0, nan]),
        ('born >= "2000-02-28"', [1, 0, 1, nan]),
        ("year(born + 1e300 * b)", [nan, 1969, nan, nan]),
    ],
)
def test_values(cleaned, applied, text, expected):
    assert_allclose(applied(cleaned(DATA, derive={"new": text}), DATA)[0]["new"], expected)


def test_a_derived_date_feeds_later_columns(cleaned):
    result = cleaned(DATA, derive=["last = fill(died, born)", "when = year(last)", "ratio = a / b"])
    assert result.table.schema.select(["last"]).columns[0].kind is Kind.TIME
    assert result.table.values["when"].tolist() == [2000, 1970, 2024, 2020]
    assert "cannot be computed in 1 row" in result.notes[2]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("a.real", "no meaning"),
        ("a[0]", "no meaning"),
        ("a # b", "no meaning"),
        ("lambda: a", "no meaning"),
        ("open('a')", "no function"),
        ("sqr(a)", "Did you mean sqrt"),
        ("unit price * 2", "backticks"),
        ("'unit price' * 2", "backticks"),
        ("(a", "bracket"),
        ("2(a)", "products"),
        ("a * 1,5", "decimals"),
        ("max(*a)", "operator"),
        ("max(**a)", "operator"),
        ("max(a)", "two values"),
        ("sqrt(a, b)", "Give it one"),
        ("2 * pi", "same in every row"),
        ("a / 0", "gap in every row"),
        ("a * 1e999", "too large"),
        ("class + 1", "--ordinal"),
        ("class == 'w'", "no row has"),
        ("born + died", "where a number belongs"),
        ("born > 2000", "mixes"),
        ("year(a)", "Give it a date"),
        ("0 < (0 < a < 1) < 1", "between two others"),
        ("later + 1", "no such column"),
        ("a+" * 600 + "a", "1,000 characters"),
        ("a+" * 400 + "a", "nests"),
        ("-" * 990 + "a", "nests"),
        ("(" * 400 + "a" + ")" * 400, "nests"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(cleaned, text, told):
    with pytest.raises(InputError, match=f"^--derive .*{told}"):
        cleaned(DATA, derive={"new": text, "later": "a"})


def test_the_deepest_expression_runs(cleaned):
    assert cleaned(DATA, derive={"new": "a+" * 100 + "a"}).table.values["new"][0] == 404


def test_any_expression_gives_values_or_a_plain_refusal(cleaned):
    choose = random.Random(0).choice
    leaves = ["a", "b", "born", "class", "paid", "0", "1e300", "'x'", "'2020-01-01'", "()"]
    forms = ["({} + {})", "({} - {})", "{} / {}", "{} ^ {}", "({} == {})", "{} < {}", "({} and {})", "-{}", "(not {})"]
    forms += ["({} if {} else {})", "round({}, {})", "min({}, {})", "fill({}, {})", "month({})", "tan({})", "{}({})"]

    def expression(depth):
        return choose(forms).format(*(expression(choose(range(depth))) for _ in "abc")) if depth else choose(leaves)

    for _ in range(300):
        with contextlib.suppress(InputError):
            values = cleaned(DATA, derive={"new": expression(3)}).table.values["new"]
            assert values.shape == (4,)
            assert not any(map(math.isinf, values))
