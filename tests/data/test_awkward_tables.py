import json
from pathlib import Path

import pytest

from fitwright.data.inference import infer_table
from fitwright.data.new_rows import read_new_rows
from fitwright.data.sources import read_raw
from fitwright.data.target import read_target

AWKWARD = Path(__file__).resolve().parents[3] / "shared" / "awkward"
CASES = {path.parent: json.loads(path.read_text("utf-8")) for path in sorted(AWKWARD.glob("*/case.json"))}
READABLE = [folder for folder, case in CASES.items() if case["expect"]["outcome"] == "predicts"]


@pytest.mark.skipif(not CASES, reason="the awkward tables are not part of the repository")
@pytest.mark.parametrize("folder", READABLE, ids=[folder.name for folder in READABLE])
def test_every_new_row_is_read_and_every_label_kept(folder):
    name, expect = CASES[folder]["target"], CASES[folder]["expect"]
    raw = read_raw(next(folder.glob("train.*")), expect=[name])
    target = read_target(raw, name)[0]
    schema = infer_table(raw, skip=[name]).schema
    new = read_new_rows(schema, read_raw(next(folder.glob("new.*")), expect=schema.names))
    assert new.table.rows == len(expect["truth"]) and not new.unreadable
    assert set(expect["truth"]) <= set(target.labels) if "min_accuracy" in expect else not target.labels
