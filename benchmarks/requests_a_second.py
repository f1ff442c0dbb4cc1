"""One-row requests to a store, with its log on, beside AutoGluon's best_quality behind a plain FastAPI route.

    python benchmarks/requests_a_second.py TABLES NAME... [--autogluon PYTHON]

Both fit for 60 s. The client shares the machine. AutoGluon's environment needs fastapi and uvicorn too.
"""

import argparse
import io
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from own_server import Client, serving, started

import fitwright

LOAD_SECONDS, BATCH_ROWS = 8, 50_000


def load(port: int, bodies: list[bytes], connections: int) -> dict[str, float]:
    def ask(offset: int) -> list[float]:
        client, times = Client(port), []
        while time.perf_counter() < end:
            began = time.perf_counter()
            status, answer = client.post("/predict", bodies[(offset + len(times)) % len(bodies)])
            if status != 200:
                raise RuntimeError(answer)
            times.append(time.perf_counter() - began)
        return times

    for body in bodies[:10]:
        Client(port).post("/predict", body)
    end = (began := time.perf_counter()) + LOAD_SECONDS
    with ThreadPoolExecutor(connections) as pool:
        times = np.concatenate(list(pool.map(ask, range(connections))))
    middle, slow = (1000 * np.quantile(times, [0.5, 0.99])).round(2).tolist()
    return {"a_second": round(len(times) / (time.perf_counter() - began), 1), "p50_ms": middle, "p99_ms": slow}


def batch_seconds(port: int, rows: pl.DataFrame) -> dict[str, float]:
    rows = rows.sample(BATCH_ROWS, with_replacement=True, seed=0)
    rows.write_ipc_stream(arrow := io.BytesIO())
    bodies = {
        "application/json": f'{{"rows":{rows.write_json()}}}'.encode(),
        "text/csv": rows.write_csv().encode(),
        "application/vnd.apache.arrow.stream": arrow.getvalue(),
    }
    seconds = {}
    for kind, body in bodies.items():
        began = time.perf_counter()
        status, answer = Client(port).post("/predict", body, kind)
        seconds[kind] = round(time.perf_counter() - began, 2) if status == 200 else answer.decode()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", type=Path)
    parser.add_argument("names", nargs="+")
    parser.add_argument("--autogluon", metavar="PYTHON", help="the interpreter of its environment")
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    for name in options.names:
        about, train = (
            json.loads((options.tables / "index.json").read_text())[name],
            options.tables / f"{name}.train.parquet",
        )
        rows = pl.read_parquet(options.tables / f"{name}.test.parquet").drop(about["target"])
        bodies = [f'{{"rows":{rows[at : at + 1].write_json()}}}'.encode() for at in range(min(len(rows), 300))]
        line = {"table": name}
        with tempfile.TemporaryDirectory() as scratch:
            store = Path(scratch, "store")
            fitwright.Store.init(
                store, train, about["target"], task=about["task"], seconds=options.seconds, quiet=True
            ).close()
            with serving(store) as (_, port):
                line["fitwright"] = {connections: load(port, bodies, connections) for connections in (1, 4)}
                line["batch_seconds"] = batch_seconds(port, rows)
            if options.autogluon:
                job = about | {
                    "train": str(train),
                    "preset": "best_quality",
                    "seconds": options.seconds,
                    "scratch": scratch,
                }
                script = Path(__file__).parent / "entrants" / "autogluon_server.py"
                with started(options.autogluon, script, json.dumps(job)) as (_, port):
                    line["autogluon"] = {connections: load(int(port), bodies, connections) for connections in (1, 4)}
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
