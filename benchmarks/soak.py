"""Constant one-row requests and feedback to `serve --learn`, in a world that keeps turning.

python benchmarks/soak.py [--minutes 10]
"""

import argparse
import json
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from changing_world import orders
from own_server import Client, serving

import fitwright

CONNECTIONS, LABELLED_SHARE, DEGREES_A_MINUTE = 2, 0.05, 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    minutes, statuses, versions = parser.parse_args().minutes, Counter(), set()

    def ask(connection: int) -> list[float]:
        client, times = Client(port), []
        for seed in count(1 + connection, CONNECTIONS):
            if (elapsed := (time.monotonic() - began) / 60) > minutes:
                break
            labels = []
            for row in orders(200, seed, DEGREES_A_MINUTE * elapsed).to_dicts():
                truth, asked = row.pop("late"), time.perf_counter()
                status, body = client.post("/predict", {"rows": [row]})
                times.append(time.perf_counter() - asked)
                statuses[status] += 1
                (answer,) = json.loads(body)["rows"]
                versions.add(answer["version"])
                labels.append({"id": answer["id"], "late": truth})
            statuses[client.post("/feedback", {"rows": labels[: int(LABELLED_SHARE * len(labels))]})[0]] += 1
        return times

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "store")
        store = fitwright.Store.init(path, orders(2000, 0), "late", seconds=6, log_rows=100_000, patience=3, quiet=True)
        with serving(path, "--learn", "--interval", 5) as (process, port), ThreadPoolExecutor(CONNECTIONS) as pool:
            began, memory = time.monotonic(), []
            clients = [pool.submit(ask, each) for each in range(CONNECTIONS)]
            for _ in range(10):
                time.sleep(6 * minutes)
                memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e6))
            times = 1000 * np.concatenate([each.result() for each in clients])
        line = {"minutes": minutes, "statuses": statuses, "versions_served": len(versions), "memory_mb": memory}
        line |= dict(
            zip(("p50_ms", "p99_ms", "slowest_ms"), np.quantile(times, [0.5, 0.99, 1]).round(2).tolist(), strict=True)
        )
        line["decisions"] = Counter(each.kind for each in store.history().decisions)
        line["log_mb"] = round(sum(each.stat().st_size for each in path.glob("predictions.*")) / 1e6)
        print(json.dumps(line))


if __name__ == "__main__":
    main()
