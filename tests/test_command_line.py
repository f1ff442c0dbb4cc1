import json
import pkgutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from tables import mixed

import fitwright

QUICK = ("--target", "y", "--learners", "linear")


@pytest.fixture
def fitted(command):
    mixed("binary").write_csv("train.csv")
    mixed("binary", 50, seed=1).write_csv("new.csv")
    status, out, _ = command("fit", "train.csv", *QUICK, "--out", "m.fw", "--json")
    assert status == 0
    return json.loads(out)


def test_each_command_prints_one_json_object(fitted, command):
    assert fitted["score"].keys() == {"criterion", "value", "low", "high"}
    assert fitted["score"]["low"] < fitted["score"]["value"] < fitted["score"]["high"]
    assert json.loads(command("inspect", "m.fw", "--json")[1])["score"] == fitted["score"]
    assert json.loads(command("evaluate", "m.fw", "new.csv", "--json")[1])["rows"] == 50
    assert json.loads(command("predict", "m.fw", "new.csv", "--out", "a.csv", "--json")[1])["rows"] == 50
    assert "absent.fw" in json.loads(command("inspect", "absent.fw", "--json")[1])["error"]


def test_inspect_shows_columns_members_and_score(fitted, command):
    shown = command("inspect", "m.fw")[1]
    for expected in ('"shop"', "category, 12 levels", "linear", "95% interval", "sensitivity", "no training row"):
        assert expected in shown


@pytest.mark.parametrize(
    "arguments",
    [
        ("predict", "m.fw", "new.csv", "--out", "./new.csv"),
        ("predict", "m.fw", "new.csv", "--out", "m.fw"),
        ("fit", "train.csv", *QUICK, "--out", "train.csv"),
        ("fit", "train.csv", *QUICK, "--test", "new.csv", "--out", "new.csv"),
        ("fit", "train.csv", *QUICK, "--out", "new.csv"),
        ("fit", "train.csv", *QUICK, "--out", "no/such/m.fw"),
        ("fit", "train.csv"),
        ("fit", "train.csv", *QUICK, "--kind", "size"),
        ("fit", "train.csv", *QUICK, "--seconds", "soon"),
        ("fit", "train.csv", "--replay", "m.fw", "--drop", "size"),
        ("predict", "new.csv", "m.fw", "--out", "a.csv"),
    ],
)
def test_a_mistake_exits_with_2_and_changes_no_file(fitted, command, arguments):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, errors = command(*arguments)
    assert (status, out) == (2, "")
    assert errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_unnamed_model_replaces_no_file(fitted, command):
    assert command("fit", "train.csv", *QUICK)[1].endswith("Saved train.fw\n")
    assert command("fit", "train.csv", *QUICK)[1].endswith("Saved train-2.fw\n")


def test_reading_options_reach_the_reader_and_a_replay_remembers_them(command):
    frame = mixed("regression").with_columns(
        zone=pl.int_range(pl.len()) % 7, rate=pl.col("rate").clip(-2, 2).replace(2, -999)
    )
    frame.write_csv("train.csv", separator="|")
    status, out, _ = command("fit", "train.csv", *QUICK, "--kind", "zone=category", "--missing", "-999.0", "--json")
    first, again = json.loads(out), json.loads(command("fit", "train.csv", "--replay", "train.fw", "--json")[1])
    assert status == 0
    assert {"name": "zone", "kind": "category"} in first["columns"]
    assert (again["columns"], again["score"]) == (first["columns"], first["score"])


def test_names_cannot_steer_the_terminal(command):
    mixed("binary").with_columns(pl.lit(1).alias("a\x1b[2Jb")).rename({"size": "[red]\x1b]0;x"}).write_csv("t.csv")
    said = command("fit", "t.csv", *QUICK) + command("inspect", "t.fw") + command("fit", "t.csv", "--target", "a\x1bb")
    assert "\x1b" not in str.join("", map(str, said))


def test_a_script_needs_no_main_guard_and_help_needs_no_heavy_import(tmp_path, compiled):
    mixed("binary").write_csv(tmp_path / "train.csv")
    (tmp_path / "script.py").write_text(
        "import sys, fitwright.cli\n"
        "print({'numpy', 'polars'} & sys.modules.keys())\n"
        "print(fitwright.fit('train.csv', target='y', seconds=3).task)\n"
    )
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True) == "set()\nbinary\n"


def test_a_mistake_in_usage_is_json_too(command):
    status, out, _ = command("fit", "data.csv", "--secnds", 3, "--json")
    assert status == 2
    assert "--secnds" in json.loads(out)["error"]


def test_no_package_hides_a_verb():
    """Importing a package sets an attribute of its name on `fitwright`."""
    assert not {each.name for each in pkgutil.iter_modules(fitwright.__path__)} & set(fitwright.__all__)
