"""Race fitwright against its peers on a folder of tables.

    python benchmarks/race.py TABLES --out results.jsonl [--entrants fitwright@6 ag-best@60 ...]

TABLES holds NAME.train.parquet, NAME.test.parquet and an index.json with each table's task and target.
Runs already in the results file are not repeated, so a stopped race resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

HERE = Path(__file__).parent
TOOLS = {
    "fitwright": ("fitwright", ""),
    "ag-best": ("autogluon", "best_quality"),
    "ag-v150": ("autogluon", "best_v150"),
    "ag-medium": ("autogluon", "medium_quality"),
    "flaml": ("flaml", ""),
    "lightgbm": ("lightgbm", ""),
}
REQUIREMENTS = {
    "fitwright": ["--editable", str(HERE.parent), "pandas"],
    "autogluon": ["autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3"],
    "flaml": ["flaml[automl]==2.8.0"],
    "lightgbm": ["lightgbm==4.7.0", "scikit-learn", "pandas"],
}
FULL_FIELD = [
    *("fitwright@6", "fitwright@15", "fitwright@30", "fitwright@60"),
    *("ag-best@60", "ag-v150@60", "ag-medium@60", "flaml@60", "lightgbm@0"),
]


def interpreter(tool: str, environments: Path) -> Path:
    """The Python of the tool's own environment, which is built on first use."""
    home = environments / tool
    python, ready = home / "bin" / "python", home / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "pyarrow", *REQUIREMENTS[tool]], check=True)
        ready.touch()
    return python


def busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def run(python: Path, job: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        answer, log = Path(scratch, "answer.json"), Path(scratch, "log")
        started, busy_before = time.perf_counter(), busy_seconds()
        with log.open("w") as sink:
            command = [python, HERE / "entrants" / "measure.py", json.dumps(job), answer]
            child = subprocess.Popen(command, stdout=sink, stderr=sink, cwd=scratch)
            usage = os.wait4(child.pid, 0)[2]
        if not answer.exists():
            return {"error": log.read_text()[-600:]}
        foreign = busy_seconds() - busy_before - usage.ru_utime - usage.ru_stime
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return json.loads(answer.read_text()) | {
            "peak_mb": round(peak_bytes / 1e6),
            # Shows whether the machine was quiet: the mean number of cores that other programs used.
            "other_cores": round(max(foreign, 0) / (time.perf_counter() - started), 2),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--entrants", nargs="+", default=FULL_FIELD, metavar="NAME@SECONDS")
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--environments", type=Path, default=HERE / ".envs")
    options = parser.parse_args()

    index = json.loads((options.tables / "index.json").read_text())
    options.out.touch()
    earlier = [json.loads(line) for line in options.out.read_text().splitlines()]
    done = {(line["table"], line["peer"], line["budget_s"]) for line in earlier if "loss" in line}
    for entrant in options.entrants:
        peer, limit = entrant.split("@")
        tool, preset = TOOLS[peer]
        for table in options.only or index:
            if (table, peer, float(limit)) in done:
                continue
            job = {"tool": tool, "preset": preset, "seconds": float(limit), **index[table]}
            job |= {part: str(options.tables.resolve() / f"{table}.{part}.parquet") for part in ("train", "test")}
            result = run(interpreter(tool, options.environments.resolve()), job)
            line = json.dumps({"table": table, "peer": peer, "budget_s": float(limit), **result})
            print(line, flush=True)
            with options.out.open("a") as results:
                results.write(line + "\n")


if __name__ == "__main__":
    main()
