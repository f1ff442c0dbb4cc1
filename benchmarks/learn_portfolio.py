"""Choose and order the settings that the search tries first, from the trials that `collect_trials.py` stored.

    python benchmarks/learn_portfolio.py STORE --out src/fitwright/search/portfolio.json

After the best of each learner, greedily adds the settings that most lower the blend's test loss over all
tables, with a small charge for time. The blend is always weighed on held-out rows, as in the search.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fitwright.problem.target import Target
from fitwright.search.weights import weigh

MOST_CELLS = 20_000  # of each table's scores, to keep the thousands of blends quick
CHARGE_A_SECOND = 0.0003  # of the log of the loss


@dataclass(frozen=True)
class Stored:
    valid: Target
    test: Target
    prior: np.ndarray
    trials: dict[str, tuple[np.ndarray, np.ndarray, dict[str, Any]]]

    @classmethod
    def read(cls, folder: Path) -> Stored:
        truth = np.load(folder / "truth.npz")
        rows, classes = slice(max(MOST_CELLS // len(truth["prior"]), 1500)), int(truth["classes"])
        files = {path.stem: np.load(path) for path in sorted(folder.glob("*-*.npz"))}
        trials = {
            key: (each["valid"][rows], each["test"][rows], json.loads(str(each["facts"])))
            for key, each in files.items()
        }
        return cls(Target(truth["valid"][rows], classes), Target(truth["test"][rows], classes), truth["prior"], trials)

    def log_loss_of(self, keys: list[str]) -> float:
        """The logarithm of the blend's test log loss or RMSE."""
        valid, test, _ = zip(*(self.trials[key] for key in keys if key in self.trials), strict=True)
        scores = weigh(np.array(valid), self.valid, self.prior).scores(np.array(test))
        return float(np.log(self.test.losses(scores).mean())) / (1 if self.test.classes else 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--size", type=int, default=24)
    options = parser.parse_args()

    tables = [Stored.read(folder) for folder in sorted(options.store.iterdir())]
    facts = {key: trial[2] for table in tables for key, trial in table.trials.items()}
    seconds = {
        key: np.mean([table.trials[key][2]["seconds"] for table in tables if key in table.trials]) for key in facts
    }
    alone = {key: np.mean([table.log_loss_of([key]) for table in tables]) for key in facts}
    # A short search of a large table runs one trial of each learner, so each begins with its best alone.
    learners = sorted({each["learner"] for each in facts.values()})
    chosen = [min((key for key in facts if facts[key]["learner"] == name), key=alone.__getitem__) for name in learners]
    while len(chosen) < min(options.size, len(facts)):
        losses = {
            key: np.mean([table.log_loss_of([*chosen, key]) for table in tables]) for key in facts if key not in chosen
        }
        chosen.append(min(losses, key=lambda key: losses[key] + CHARGE_A_SECOND * seconds[key]))
        print(
            f"{np.exp(losses[chosen[-1]]):.4f} {seconds[chosen[-1]]:.1f} s",
            facts[chosen[-1]]["learner"],
            facts[chosen[-1]]["settings"],
            flush=True,
        )

    portfolio: dict[str, list[dict[str, Any]]] = {}
    for key in chosen:
        portfolio.setdefault(facts[key]["learner"], []).append(facts[key]["settings"])
    parts = (
        f'  "{name}": [\n    ' + ",\n    ".join(map(json.dumps, listed)) + "\n  ]"
        for name, listed in sorted(portfolio.items())
    )
    options.out.write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main()
