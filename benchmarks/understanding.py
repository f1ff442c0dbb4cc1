"""The speed of reports, reasons and profiles. `reasons` needs shap, and `profile` needs skrub."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import fitwright

CREDIT = Path(__file__).parent.parent / "examples" / "credit.csv"
REPORT = """
import sys, time, fitwright
model = fitwright.fit(sys.argv[1], sys.argv[2], task=sys.argv[3], seconds=float(sys.argv[4]), quiet=True)
started = time.perf_counter()
model.report(sys.argv[5])
print(time.perf_counter() - started)
"""
PROFILES = {
    "fitwright": "import fitwright; fitwright.profile(frame).to_html()",
    "fitwright with a target": "import fitwright; fitwright.profile(frame, 'category_0').to_html()",
    "skrub": "import skrub; skrub.TableReport(frame, verbose=0).html()",
    "skrub with all plots": "import skrub; "
    "skrub.TableReport(frame, verbose=0, plot_distributions=True, compute_associations=True).html()",
}


def _seconds(code: str, *arguments: object) -> float:
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return round(float(done.stdout.split()[-1]), 2)


def reports(options: argparse.Namespace) -> None:
    """What a report adds to a fit, in a fresh process for each table."""
    for name, about in json.loads((options.tables / "index.json").read_text()).items():
        if options.only and name not in options.only:
            continue
        page, table = options.pages / f"{name}.html", options.tables / f"{name}.train.parquet"
        seconds = _seconds(REPORT, table, about["target"], about["task"], options.seconds, page)
        line = {"table": name, "fit_s": options.seconds, "report_s": seconds, "kb": page.stat().st_size // 1000}
        print(json.dumps(line | {"plots": page.read_text(encoding="utf-8").count('role="img"')}), flush=True)


def reasons(options: argparse.Namespace) -> None:
    """One row at a time, against shap's permutation explainer with the same reference rows."""
    import shap

    from fitwright.data.raw import DEFAULTS
    from fitwright.explanation.probe import Probe
    from fitwright.explanation.shapley import Shapley
    from fitwright.tasks.explaining import read_cells

    model = fitwright.load(options.model) if options.model else fitwright.fit(CREDIT, "class", quiet=True)
    rows, core = pl.read_csv(CREDIT).head(100).to_dicts(), model._core
    model.explain(rows[0])
    times = []
    for row in rows:
        started = time.perf_counter()
        model.explain(row)
        times.append(1000 * (time.perf_counter() - started))
    print(json.dumps({f"ms at {share}%": round(float(np.percentile(times, share)), 1) for share in (50, 95, 100)}))

    probe, cells, output = Probe.of(core), read_cells(core, rows[:30], DEFAULTS, 30), core.meaning.terms.positive
    outputs = np.full(len(cells), output)
    truth = Shapley(probe, core.reference, effort=100).contributions(cells, outputs)

    def measure(name: str, explain) -> None:
        explain(cells[:1])
        started = time.perf_counter()
        found = np.concatenate([explain(row[None]) for row in cells])
        each = 1000 * (time.perf_counter() - started) / len(cells)
        error = float(np.linalg.norm(found - truth) / np.linalg.norm(truth))
        print(
            json.dumps({"explainer": name, "ms_a_row": round(each, 1), "relative_error": round(error, 4)}), flush=True
        )

    ours = Shapley(probe, core.reference)
    measure("fitwright", lambda row: ours.contributions(row, outputs[:1]))
    table, every = pl.read_csv(CREDIT), read_cells(core, CREDIT, DEFAULTS, 10_000)
    # shap mixes numbers, so a user of it must turn the codes of categories back into their text.
    levels = {
        column.name: table[column.name].gather(np.unique(every[:, at], return_index=True)[1])
        for at, column in enumerate(probe.columns)
        if column.levels
    }

    def public(mixed: np.ndarray) -> np.ndarray:
        named = zip(core.schema.names, mixed.T, strict=True)
        frame = pl.DataFrame(
            {name: levels[name].gather(its.astype(int)) if name in levels else its for name, its in named}
        )
        return model.predict_proba(frame)[:, output]

    for how, function in (
        ("predict_proba", public),
        ("our inner routine", lambda mixed: probe.values(mixed)[:, output]),
    ):
        theirs = shap.PermutationExplainer(function, core.reference, seed=0)
        for pairs in (1, 4, 8, 12, 16, 24):
            most = pairs * (2 * cells.shape[1] + 1)
            explain = partial(theirs, max_evals=most, silent=True)
            measure(f"shap on {how}, {pairs} pairs", lambda row, explain=explain: explain(row).values)


def profile(options: argparse.Namespace) -> None:
    """From a frame in memory to HTML, with imports, each in a fresh process."""
    random, rows = np.random.default_rng(0), options.rows
    columns = {f"number_{at}": random.lognormal(size=rows) if at % 2 else random.normal(size=rows) for at in range(25)}
    columns |= {f"count_{at}": random.poisson(3**at, rows) for at in range(10)}
    for at in range(12):
        levels = pl.Series([f"level {each}" for each in range(2 ** (at + 1))])
        columns[f"category_{at}"] = levels.gather(random.integers(len(levels), size=rows))
    columns |= {f"day_{at}": np.datetime64("2020-01-01") + random.integers(1500, size=rows) for at in range(2)}
    frame = pl.DataFrame(columns).with_columns(id=pl.format("row-{}", pl.int_range(rows)))
    frame = frame.with_columns(pl.when(pl.col("number_0") < 1.5).then(pl.col("number_1", "number_2", "category_3")))
    with tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(path := Path(folder, "table.parquet"))
        for name, call in PROFILES.items():
            code = "import sys, time, polars; frame = polars.read_parquet(sys.argv[1]); started = time.perf_counter()\n"
            times = [_seconds(f"{code}{call}\nprint(time.perf_counter() - started)", path) for _ in range(options.runs)]
            print(json.dumps({"tool": name, "shape": frame.shape, "seconds": float(np.median(times))}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(required=True)
    for job in (reports, reasons, profile):
        jobs.add_parser(job.__name__, help=job.__doc__).set_defaults(job=job)
    jobs.choices["reports"].add_argument("tables", type=Path)
    jobs.choices["reports"].add_argument("--pages", type=Path, required=True, help="a folder to write them in")
    jobs.choices["reports"].add_argument("--seconds", type=float, default=30)
    jobs.choices["reports"].add_argument("--only", nargs="+", metavar="TABLE")
    jobs.choices["reasons"].add_argument("--model", help="of the example's class; fitted by default")
    jobs.choices["profile"].add_argument("--rows", type=int, default=1_000_000)
    jobs.choices["profile"].add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    options.job(options)


if __name__ == "__main__":
    main()
