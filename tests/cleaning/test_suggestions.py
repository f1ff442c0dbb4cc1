import shlex

import pytest
from tables import ROOT


def column(counts):
    return {"a: b": [spelling for spelling, count in counts.items() for _ in range(count)]}


@pytest.mark.parametrize(
    ("counts", "left"),
    [
        ({"US": 50, "U.S.": 20, "USA": 3, "UK": 30}, 2),
        ({"Germany": 80, "Germny": 1, "Gremany": 2, "France": 40, "Frence": 1}, 2),
        ({"Female": 60, "Male": 60, "mael": 1, "F": 9}, 2),
        ({"São Paulo": 30, "Sao-Paulo": 20, "Rio": 9}, 2),
        ({'Paris, "France"': 60, 'Pariss, "France"': 1, "$x=1": 9}, 2),
    ],
)
def test_the_suggested_flags_merge_the_spellings(cleaned, counts, left):
    result = cleaned(column(counts))
    assert result.table.schema.columns[0].level_count == len(counts)
    flags = [shlex.split(note.partition("--merge ")[2])[0] for note in result.notes]
    merged = cleaned(column(counts), merge=flags)
    assert merged.table.schema.columns[0].level_count == left
    assert len(merged.notes) == 1


@pytest.mark.parametrize(
    "spellings",
    [
        ("shop 1", "shop 2"),
        ("male", "female"),
        ("class A", "class B"),
        ("typeA", "typeB"),
        ("Stage II", "Stage III"),
        ("GradeI", "GradeII"),
        ("AB123", "AB124"),
        ("A", "A-", "A+"),
        ("C", "C#", "C++"),
        ("v1.5", "v15"),
        ("Iran", "Iraq"),
        ("Zambia", "Gambia"),
        ("Austria", "Australia"),
        ("typical", "atypical"),
        ("ACGTA", "ACCTA", "TTGCA", "GGGCA"),
    ],
    ids="/".join,
)
def test_different_things_raise_no_alarm(cleaned, spellings):
    assert not cleaned(column({spelling: 1 if index else 100 for index, spelling in enumerate(spellings)})).notes


def test_a_slip_in_the_target_is_named(cleaned):
    (note,) = cleaned(column({"approved": 80, "aproved": 1, "refused": 40}), skip=["a: b"]).notes
    assert '"aproved" may mean "approved"' in note


def test_common_neighbours_raise_no_alarm(cleaned):
    assert not cleaned(column({"Ireland": 100, "Iceland": 30})).notes
    assert not cleaned(ROOT / "examples" / "credit.csv").notes
