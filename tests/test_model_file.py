import json
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from polars.testing import assert_frame_equal
from tables import ONCE, ROOT, mixed

import fitwright
from fitwright import InputError
from fitwright.model.file import ARRAYS, DOCUMENT, FORMAT, transforms

FIXTURES = ROOT / "tests" / "fixtures"


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(DOCUMENT)), safetensors.numpy.load(archive.read(ARRAYS))


def write(path, document, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(DOCUMENT, json.dumps(document))
        archive.writestr(ARRAYS, safetensors.numpy.save(arrays))
    return path


@pytest.fixture(params=sorted(FIXTURES.glob("*.fw")), ids=lambda path: path.stem)
def stored_file(request):
    return request.param


def test_stored_files_still_give_their_answers(stored_file):
    stored, model = pl.read_parquet(stored_file.with_suffix(".parquet")), fitwright.load(stored_file)
    answers = model.predict(stored)
    assert_frame_equal(answers, stored.select(answers.columns), rel_tol=1e-4, abs_tol=1e-5)
    assert "Expected on new rows" in model.inspect()


@pytest.mark.parametrize("kind", ["segments", "map", "anomalies", "forecast", "events"])
def test_stored_files_of_other_kinds_still_give_their_answers(kind):
    path, rows = FIXTURES / "kinds" / f"format_3_{kind}.fw", {"forecast": "sales", "events": "purchases"}
    answers = fitwright.predict(path, path.with_name(f"{rows.get(kind, 'customers')}.parquet"))
    assert_frame_equal(answers, pl.read_parquet(path.with_suffix(".parquet")), rel_tol=1e-3, abs_tol=1e-3)


def test_the_fixtures_hold_every_transform():
    text = "".join(json.dumps(parts_of(path)[0]) for path in FIXTURES.glob("*.fw"))
    assert {name for name in transforms() if f'"transform": "{name}"' in text} == transforms().keys()


def test_cut_or_flipped_files_are_refused(tmp_path):
    whole, random = (FIXTURES / "format_1_binary.fw").read_bytes(), np.random.default_rng(0)
    damaged = [b"", b"a,b\n1,2\n", whole[: len(whole) // 2], whole[:-5]]
    damaged += [
        whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :] for at in random.integers(100, len(whole) - 300, 20)
    ]
    for content in damaged:
        (tmp_path / "m.fw").write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            fitwright.load(tmp_path / "m.fw")


def test_altered_arrays_are_refused_or_harmless(stored_file, tmp_path):
    document, arrays = parts_of(stored_file)
    rows, refused, random = pl.read_parquet(stored_file.with_suffix(".parquet")), 0, np.random.default_rng(0)
    for key in random.choice(sorted(arrays), 50):
        array = arrays[key].copy()
        if array.dtype.kind == "i" and array.size:
            array.flat[random.integers(array.size)] = random.choice([-(2**30), 0, 2**30])
        else:
            array = array[:-1]
        try:
            model = fitwright.load(write(tmp_path / "m.fw", document, arrays | {key: array}))
        except InputError:
            refused += 1
        else:
            assert len(model.predict(rows)) == len(rows)
    assert refused > 25


def test_newer_and_oversized_files_are_refused(tmp_path):
    document, arrays = parts_of(FIXTURES / "format_1_binary.fw")
    with pytest.raises(InputError, match="upgrade fitwright"):
        fitwright.load(write(tmp_path / "m.fw", document | {"format": FORMAT + 1}, arrays))
    document["model"]["cautious"]["blend"]["nodes"][0]["transform"]["transform"] = "os.system"
    with pytest.raises(InputError, match="does not know"):
        fitwright.load(write(tmp_path / "m.fw", document, arrays))
    with zipfile.ZipFile(tmp_path / "m.fw", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(DOCUMENT, b" " * 30_000_000)
    with pytest.raises(InputError, match="too large"):
        fitwright.load(tmp_path / "m.fw")


def test_a_file_holds_no_identifier_or_text_cell(tmp_path, compiled):
    frame = mixed("binary").with_columns(
        email=pl.Series([f"person{row}@example.org" for row in range(400)]),
        customer=pl.Series([f"secret-{row % 130}" for row in range(400)]),
        brand=pl.Series([f"secret make {row % 131}" for row in range(400)]),
        remark=pl.Series(
            [f"The parcel of client {row} was left with a neighbour on the landing" for row in range(400)]
        ),
        size=pl.col("size").cast(pl.String).replace(str(mixed("binary")["size"][0]), "call Mrs Secret"),
    )
    model = fitwright.fit(frame, "y", seconds=1.5, quiet=True, out=tmp_path / "m.fw")
    assert "brand" in model.columns
    with zipfile.ZipFile(tmp_path / "m.fw") as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert not [word for word in (b"example.org", b"secret", b"parcel") if word in content]


@pytest.mark.parametrize("include_rows", [False, True])
def test_the_kernel_keeps_rows_only_when_allowed(include_rows):
    frame = mixed("regression", 120).select("size", "rate", "y")
    model = fitwright.fit(frame, "y", learners="kernel", include_rows=include_rows, **ONCE)
    blend = model._core.cautious.blend
    results, gaps = [frame.drop("y").to_numpy(order="c").astype(np.float32)], []
    for node in blend.nodes:
        form, inputs = node.transform, results[node.source]
        results.append(form.apply(inputs))
        if form.name == "kernel":
            centres = form.centres.reshape(len(form.anchors), -1).T
            gaps.append(np.linalg.norm((inputs @ form.projection)[:, None] - centres, axis=2).min())
    assert max(gaps) < 1e-5 if include_rows else min(gaps) > 1e-4


def test_predicting_imports_no_training_library(task):
    script = (
        "import sys, fitwright; fitwright.load(sys.argv[1]).predict(sys.argv[2]);"
        "print({'sklearn', 'lightgbm', 'optuna', 'pandas', 'fitwright.learners'} & sys.modules.keys())"
    )
    paths = [FIXTURES / f"format_1_{task}.{ending}" for ending in ("fw", "parquet")]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True) == "set()\n"


def test_a_stored_model_still_explains_and_knows_its_training_rows():
    path = FIXTURES / "format_2_explained.fw"
    stored = pl.read_parquet(path.with_suffix(".parquet"))
    assert fitwright.explain(path, stored)["contribution_size"].to_list() == pytest.approx(stored["why_size"].to_list())
    with pytest.raises(InputError, match="most or all"):
        fitwright.report(path, stored)
