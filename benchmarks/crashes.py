"""Kills a store's programs at random moments, and checks what is left. It can also fill a small disk.

    python benchmarks/crashes.py [--kills 100] [--small-disk FOLDER]

After each, the store must open, hold every acknowledged row, and serve the one champion that its decisions name.
"""

import argparse
import json
import random
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPException
from itertools import count
from pathlib import Path

from changing_world import orders
from own_server import Client, kill, serving, started

import fitwright

BATCH_ROWS, TURN = 300, 25
KINDS = ("add", "feedback", "update", "promotion")


def store_about_to_promote(path: Path) -> None:
    with fitwright.Store.init(
        path, orders(400, 1), "late", key="order", min_rows=10**6, learners="linear", trials=1, quiet=True
    ) as store:
        store.add(orders(800, 2, TURN))
        store.update(train=True)
        store.add(orders(2500, 3, TURN))
    with (
        tempfile.TemporaryDirectory() as scratch,
        fitwright.Store(shutil.copytree(path, Path(scratch, "copy"))) as copy,
    ):
        if copy.update().champion != 2:
            raise RuntimeError("the store does not promote, so no kill would fall within a promotion")


def work(kind: str, path: str, seed: int) -> None:
    """In the process that is killed. It prints the seed of each batch once that is acknowledged."""
    store = fitwright.Store(path)
    if kind != "add":  # a rehearsal on a copy loads the code, so that the kill falls within the real work
        for _ in range(2):
            with fitwright.Store(
                shutil.copytree(path, tempfile.mkdtemp(dir=Path(path).parent), dirs_exist_ok=True)
            ) as copy:
                began = time.perf_counter()
                copy.update(train=kind == "update")
    print(0.2 if kind == "add" else 1.1 * (time.perf_counter() - began), flush=True)
    for batch in count(seed):
        if kind != "add":
            store.update(train=kind == "update")
        store.add(orders(BATCH_ROWS, batch, TURN))
        print(batch, flush=True)


def killed_at_work(kind: str, path: Path, seed: int) -> set[str]:
    """The orders that were acknowledged."""
    with started(sys.executable, __file__, "--work", kind, path, seed) as (process, seconds):
        time.sleep(random.uniform(0, float(seconds)))
        kill(process)
        return {order for line in process.stdout for order in orders(BATCH_ROWS, int(line))["order"]}


def killed_at_feedback(path: Path, seed: int) -> set[str]:
    acknowledged = set()
    with serving(path, "--learn", "--interval", 0.05) as (process, port), suppress(OSError, HTTPException):
        threading.Timer(random.uniform(0.1, 1.5), kill, [process]).start()
        client = Client(port)
        for batch in count(seed):
            rows = orders(5, batch, TURN)
            answers = json.loads(client.post("/predict", {"rows": rows.drop("late").to_dicts()})[1])["rows"]
            labels = [{"id": answer["id"], "late": truth} for answer, truth in zip(answers, rows["late"], strict=True)]
            if client.post("/feedback", {"rows": labels})[0] == 200:
                acknowledged.update(rows["order"])
    return acknowledged


def faults(path: Path, acknowledged: set[str]) -> list[str]:
    with fitwright.Store(path) as store, closing(sqlite3.connect(path / "store.sqlite")) as database:
        history = store.history()
        kept = {order for batch in history.batches for order in store.rows(batch.number)["order"]}
        named = [each.version for each in history.decisions if each.kind in ("created", "promoted", "rolled_back")][-1]
        with fitwright.serve(path, port=0, background=True) as server:
            answer = Client(int(server.url.rpartition(":")[2])).post("/predict", {"rows": orders(1, 0).to_dicts()})[1]
        found = {
            "the database is damaged": database.execute("PRAGMA integrity_check").fetchall() != [("ok",)],
            "acknowledged rows are lost": not acknowledged <= kept,
            "a batch is not whole": len(kept) != sum(batch.added for batch in history.batches),
            "another version is served": json.loads(answer)["version"] != str(named) or store.champion != named,
            "a model does not open": any(len(store.model(each.version).columns) != 3 for each in history.models[-5:]),
        }
    return [fault for fault, is_found in found.items() if is_found]


def crash(kind: str, template: Path, path: Path) -> dict[str, object]:
    shutil.copytree(template, path)
    acknowledged = killed_at_feedback(path, 100) if kind == "feedback" else killed_at_work(kind, path, 100)
    found = faults(path, acknowledged)
    with fitwright.Store(path) as store:
        champion = store.champion
        found += ["the next update is locked out"] * store.update().is_busy
    return {
        "kind": kind,
        "champion": champion,
        "acknowledged": len(acknowledged),
        "faults": found + faults(path, acknowledged),
    }


def fill_disk(template: Path, disk: Path) -> dict[str, object]:
    """Each job is tried with less and less room, down to none."""
    path, ballast, acknowledged, outcomes, found = disk / "store", disk / "ballast", set(), Counter(), []
    shutil.copytree(template, path)
    for seed, room in enumerate([*range(1_200_000, 0, -40_960), 0, 0], 100):
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(max(shutil.disk_usage(disk).free - room, 0)))
        rows, more = orders(100, seed, TURN), orders(30, 1000 + seed, TURN)
        with fitwright.Store(path) as store:
            for name, job in {"add": lambda: store.add(rows), "update": lambda: store.update(train=True)}.items():  # noqa: B023
                try:
                    job()
                    acknowledged.update(rows["order"] if name == "add" else ())
                    outcomes[f"{name} done"] += 1
                except fitwright.InputError:
                    outcomes[f"{name} refused"] += 1
        with fitwright.serve(path, port=0, background=True) as server:
            client = Client(int(server.url.rpartition(":")[2]))
            outcomes[f"predict {client.post('/predict', {'rows': more.to_dicts()})[0]}"] += 1
            outcomes[f"feedback {(status := client.post('/feedback', {'rows': more.to_dicts()})[0])}"] += 1
            acknowledged.update(more["order"] if status == 200 else ())
        found += faults(path, acknowledged)
    ballast.unlink()
    shutil.rmtree(path)
    return {"full_disk": outcomes, "faults": found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--small-disk", type=Path, metavar="FOLDER", help="an empty file system of about 20 MB")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(*options.work[:2], int(options.work[2]))
    with tempfile.TemporaryDirectory() as scratch:
        store_about_to_promote(template := Path(scratch, "template"))
        results = [
            crash(KINDS[number % len(KINDS)], template, Path(scratch, str(number))) for number in range(options.kills)
        ]
        ends = Counter(f"{each['kind']}, version {each['champion']} left serving" for each in results)
        line = {"kills": len(results), "ends": ends, "acknowledged": sum(each["acknowledged"] for each in results)}
        print(json.dumps(line | {"faults": [fault for each in results for fault in each["faults"]]}), flush=True)
        if options.small_disk:
            if shutil.disk_usage(options.small_disk).total > 200e6:
                parser.error("--small-disk is filled to the last byte, so it must be a file system of its own")
            print(json.dumps(fill_disk(template, options.small_disk)))


if __name__ == "__main__":
    main()
