"""How often a report finds what was planted in a table, and how often it raises an alarm on a clean one."""

import argparse
import json
from collections import Counter

from planted_tables import PLANTS, alarms_in, found_in, planted

import fitwright


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=["binary", "multiclass", "regression"])
    parser.add_argument("--plants", nargs="+", default=["clean", *PLANTS])
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    for task in options.tasks:
        for plant in options.plants:
            counts: Counter[str] = Counter()
            for seed in range(options.first_seed, options.first_seed + options.runs):
                table = planted(task, None if plant == "clean" else plant, options.rows, seed)
                model = fitwright.fit(table.rows, "y", seconds=options.seconds, seed=seed, quiet=True)
                report = model.report(sensitive="sex", real_use=table.real_use).to_dict()
                found, alarms = found_in(report, table), alarms_in(report)
                if plant == "clean":
                    counts.update({"driver found": found["driver"], "any alarm": bool(alarms), **Counter(alarms)})
                else:
                    counts.update({"found": found[plant]})
            line = {"task": task, "plant": plant, "rows": options.rows, "runs": options.runs}
            print(json.dumps(line | {name: int(count) for name, count in counts.items()}), flush=True)


if __name__ == "__main__":
    main()
