from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import SHARED

import fitwright
from fitwright import InputError

SHARES = st.fractions(Fraction(1, 10), 1, max_denominator=10)


def sides(table):
    return {
        tuple(frozenset(side.split(" + ")) for side in row)
        for row in table.select("antecedent", "consequent").iter_rows()
    }


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.sampled_from("abcde"), min_size=1), min_size=1, max_size=70), SHARES, SHARES)
def test_rules_are_those_that_counting_gives(baskets, support, confidence):
    sets = (frozenset(each) for size in range(1, 6) for each in combinations("abcde", size))
    counts = {each: sum(each <= basket for basket in baskets) for each in sets}
    frequent = [each for each in counts if counts[each] >= support * len(baskets)]
    expected = {
        (left, whole - left)
        for whole in frequent
        for left in frequent
        if left < whole and counts[whole] >= confidence * counts[left]
    }
    found = fitwright.rules(baskets, support=support, confidence=confidence, quiet=True)
    assert (len(found.itemsets), len(found.table), sides(found.table)) == (len(frequent), len(expected), expected)


def test_each_layout_gives_the_same(tmp_path):
    baskets = [["tea", "milk"], ["tea"], ["tea", "milk", "jam"], ["jam", "milk"], ["jam"]] * 4
    (tmp_path / "lines.csv").write_text("".join(";".join(each + [""] * (3 - len(each))) + "\r\n" for each in baskets))
    long = [{"b": at, "i": item} for at, each in enumerate(baskets) for item in (*each, each[0].upper())]
    wide = [{item: int(item in each) for item in ("tea", "milk", "jam")} for each in baskets]
    given = [(tmp_path / "lines.csv", {}), (long, {"basket": "b", "item": "i"}), (wide, {})]
    expected = fitwright.rules(baskets, support=0.2).table
    assert all(fitwright.rules(data, support=0.2, quiet=True, **more).table.equals(expected) for data, more in given)
    assert expected.row(0)[2:] == pytest.approx((0.2, 1, 5 / 3, 0.08, 4))


def test_pruning_leaves_the_planted_rule():
    held = np.random.default_rng(0).random((3000, 6)) < 0.4
    held[:, 1] |= held[:, 0]
    found = fitwright.rules(
        [list(np.array(list("abcdef"))[row]) for row in held], support=0.02, confidence=0.9, prune=True
    )
    assert sides(found.table) == {(frozenset("a"), frozenset("b"))}


def test_ordered_patterns_need_a_later_time():
    rows = {"who": [1, 1, 1, 2, 2, 3, 3], "what": list("abcbaab"), "day": [1, 2, 3, 5, 4, 7, 7]}
    found = fitwright.rules(rows, basket="who", item="what", time="day", support="1/3", confidence=0.5)
    assert dict(found.itemsets.select("items", "count").iter_rows()) == {
        "a": 3,
        "b": 3,
        "c": 1,
        "a > b": 2,
        "a > c": 1,
        "b > c": 1,
        "a > b > c": 1,
    }
    assert set(found.table.select("antecedent", "consequent").iter_rows()) == {("a", "b"), ("a > b", "c")}


def test_too_low_a_support_is_refused_with_one_that_works():
    baskets = [np.flatnonzero(row).tolist() for row in np.random.default_rng(0).random((300, 40)) < 0.6]
    with pytest.raises(InputError, match=r"--support [\d.]+ would work") as refusal:
        fitwright.rules(baskets, support=0.01)
    assert len(fitwright.rules(baskets, support=str(refusal.value).split("--support ")[1].split()[0]).table)


@pytest.mark.skipif(not (SHARED / "jobs").exists(), reason="needs the shared data")
def test_the_supermarket():
    found = fitwright.rules(
        SHARED / "jobs" / "supermarket.csv", basket="basket_id", item="item", support=0.1, confidence=0.8
    )
    assert (len(found.itemsets), len(found.table)) == (7961, 5087)


@pytest.mark.parametrize(
    ("text", "layout", "baskets", "items"),
    [
        ("whole milk,rye bread\n" + "whole milk\nrye bread\n" * 8, "lines", 17, {"whole milk", "rye bread"}),
        ('tea,milk\n"big pizza,tea\n' + "tea,milk\nmilk\n" * 8, "lines", 18, {"tea", "milk"}),
        ('tea,"jam, red"\r\n' + '"jam, red"\r\ntea\r\n' * 8, None, 17, {"tea", "jam, red"}),
        ("tea,milk,jam\n" + "tea,milk\ntea,jam\nmilk,jam\n" * 8, None, 25, {"tea", "milk", "jam"}),
        ("1 2 3\n" + "1 2\n3\n" * 8, None, 17, {"1", "2", "3"}),
    ],
)
def test_lines_are_split_as_meant(text, layout, baskets, items, tmp_path):
    (path := tmp_path / "baskets.csv").write_bytes(text.encode())
    found = fitwright.rules(path, layout=layout, support=0.3).itemsets.filter(size=1)
    assert set(found["items"]) == items
    assert np.allclose(found["count"] / found["support"], baskets)


def test_a_few_baskets_give_their_rules():
    assert len(fitwright.rules([["tea", "milk"], ["tea", "milk", "jam"], ["jam"]]).table) == 2
    assert fitwright.rules([["a"], ["b"]], support=0.9, prune=True).table.is_empty()
    with pytest.raises(InputError, match="remove those items"):
        fitwright.rules([["tea", "milk"]], drop="tea")
