"""Simulates the promotion test: how often it promotes a challenger that is no better, and how soon a better one.

    python benchmarks/promotion.py [--runs 400]

Models are made up, so that the truth is known: each is the true answer plus errors of its own.
"""

import argparse
import json
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from fitwright.evaluation.sequential import Evidence, Purse, weigh
from fitwright.problem.cases import Answers, Cases, Terms
from fitwright.problem.criteria import Criterion, criterion_named
from fitwright.problem.target import Task

CYCLES, CYCLE_ROWS = 100, 100
FIXED_SIZE = (1.645 + 1.282) ** 2  # a one-sided test at 5%, with 90% power
Contest = tuple[Cases, Answers, Answers]
World = Callable[[np.random.Generator, int, float], Contest]


def classes(random: np.random.Generator, rows: int, errors: float, memory: float = 0.0) -> Contest:
    """`errors` scales the challenger's. With `memory`, each model's errors linger from row to row."""
    odds = 2 * random.normal(size=rows)

    def answers(size: float) -> Answers:
        noise = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=rows + 200))[200:]
        chances = 1 / (1 + np.exp(-odds - size * noise))
        return Answers(np.column_stack([1 - chances, chances]), None, (chances > 0.5).astype(np.intp))

    return Cases((random.logistic(size=rows) < odds).astype(np.intp)), answers(1.2), answers(1.2 * errors)


def lingering(random: np.random.Generator, rows: int, errors: float) -> Contest:
    return classes(random, rows, errors, memory=0.97)


def rare_class(random: np.random.Generator, rows: int, errors: float) -> Contest:
    """One row in 200. The challenger's chances are too low, and the champion's too high by as much in log loss."""
    chances = np.minimum(0.005 * random.lognormal(-0.125, 0.5, rows), 0.1)
    first, second = (Answers(np.column_stack([1 - each, each])) for each in (1.7564 * chances, 0.5 * chances))
    return Cases((random.random(rows) < chances).astype(np.intp)), first, second


def numbers(random: np.random.Generator, rows: int, errors: float) -> Contest:
    truth, first, second = random.normal(size=(3, rows))
    return Cases(truth), Answers(0.7 * first), Answers(0.7 * errors * second)


def rare_blunders(random: np.random.Generator, rows: int, errors: float) -> Contest:
    """The challenger is better on 49 rows in 50, and makes up for that on the other."""
    cases, first, second = numbers(random, rows, errors)
    sizes = np.where(random.random(rows) < 0.02, np.sqrt(25.5), np.sqrt(0.5))
    return cases, first, Answers(second.values * sizes)


def named(name: str) -> Criterion:
    return criterion_named(name, Terms(Task.REGRESSION) if name == "rmse" else Terms(Task.BINARY, 1))


def looked_at(criterion: Criterion, contest: Contest, start: int, stop: int) -> Evidence:
    return weigh(criterion, *(part.take(slice(start, stop)) for part in contest))


def falsely_promoted(criterion: Criterion, contest: Contest, trial_cycles: int) -> tuple[bool, Purse]:
    """A new challenger comes after so many cycles, and the evidence is looked at in each."""
    purse = Purse()
    for start in range(0, len(contest[0]), trial_cycles * CYCLE_ROWS):
        purse = purse.staked()
        for cycle in range(1, trial_cycles + 1):
            evidence = looked_at(criterion, contest, start, start + cycle * CYCLE_ROWS)
            if evidence.better >= purse.needed:
                return True, purse
        purse = purse.settled(evidence.better)
    return False, purse


def errors_for_a_tenth_less(criterion: Criterion, world: World) -> tuple[float, float]:
    """Also the rows that a single test of fixed size needs."""
    low, high = 0.0, 1.0
    for _ in range(12):
        cases, *answers = world(np.random.default_rng(0), 400_000, errors := (low + high) / 2)
        old, new = (criterion.measure(cases, each) for each in answers)
        losses = [1 - each.value if criterion.higher_is_better else each.value for each in (old, new)]
        low, high = (errors, high) if losses[1] < 0.9 * losses[0] else (low, errors)
    return errors, FIXED_SIZE * np.var(new.influence - old.influence) / (new.value - old.value) ** 2


def rows_to_promote(criterion: Criterion, contest: Contest, purse: Purse) -> float:
    needed = purse.staked().needed
    stops = range(50, len(contest[0]) + 1, 50)
    return next((stop for stop in stops if looked_at(criterion, contest, 0, stop).better >= needed), np.inf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    randoms = [np.random.default_rng([options.seed, run]) for run in range(options.runs)]
    plain = [("log_loss", classes), ("accuracy", classes), ("rmse", numbers)]
    for name, world in [*plain, ("log_loss", lingering), ("log_loss", rare_class), ("rmse", rare_blunders)]:
        criterion, line = named(name), {"criterion": name, "world": world.__name__, "runs": options.runs}
        contests = [world(random, CYCLES * CYCLE_ROWS, 1.0) for random in randoms]
        for cycles in (CYCLES, 10, 2):
            promoted = [falsely_promoted(criterion, contest, cycles)[0] for contest in contests]
            line[f"promoted_of_{CYCLES // cycles}_challengers"] = float(np.mean(promoted))
        if (name, world) in plain:
            errors, fixed = errors_for_a_tenth_less(criterion, world)
            line["fixed_size_rows"] = round(fixed)
            for earlier in (0, 10):
                rows = []
                for random in randoms:
                    purse = (
                        falsely_promoted(criterion, world(random, earlier * 1000, 1.0), 10)[1] if earlier else Purse()
                    )
                    rows.append(rows_to_promote(criterion, world(random, int(8 * fixed), errors), purse))
                line[f"rows_after_{earlier}_challengers"] = float(np.quantile(rows, 0.9, method="higher"))
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
