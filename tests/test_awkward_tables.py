"""Tables as people really save them, each with the behaviour that its case.json expects."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from tables import SHARED

CASES = sorted(path.parent for path in (SHARED / "awkward").glob("*/case.json"))


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, command):
    case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
    expect, train, new = case["expect"], next(folder.glob("train.*")), next(folder.glob("new.*"))
    steps = {
        "fit": ("fit", train, "--target", case["target"], "--out", "model.fw", "--seconds", 9, "--trials", 1),
        "predict": ("predict", "model.fw", new, "--out", "answers.csv"),
    }
    said = ""
    for step, arguments in steps.items():
        status, out, errors = command(*arguments)
        said += out + errors
        if expect.get("at") == step:
            assert status == 2
            assert not Path("answers.csv").exists()
            said = errors
            break
        assert status == 0, errors
    for mention in expect.get("mentions", []):
        assert mention.lower() in said.lower()
    if expect["outcome"] == "refuses":
        return

    with Path("answers.csv").open(encoding="utf-8", newline="") as file:
        answers, truth = np.array([row["prediction"] for row in csv.DictReader(file)]), np.array(expect["truth"])
    assert len(answers) == len(truth)
    if "min_accuracy" in expect:
        assert np.mean(answers == truth.astype(str)) >= expect["min_accuracy"]
    else:
        assert 1 - np.mean((answers.astype(float) - truth) ** 2) / truth.var() >= expect["min_r2"]
