"""Results as the plain data that `--json` prints."""

from dataclasses import asdict
from typing import Any

import msgspec

from fitwright.model.model import Model
from fitwright.model.record import Evaluation, Outcome
from fitwright.reports.simple import simple_model
from fitwright.reports.text import headline_verdict, verdict


def of(result: Any) -> Any:
    """Dataclasses and arrays as dicts and lists, with None for a number that is not finite."""
    return msgspec.json.decode(msgspec.json.encode(result, enc_hook=lambda value: value.tolist()))


def of_evaluation(evaluation: Evaluation) -> dict[str, Any]:
    return asdict(evaluation) | {"verdict": verdict(evaluation)}


def of_model(model: Model) -> dict[str, Any]:
    record = model.record
    return _of_outcome(record.cautious) | {
        "verdict": headline_verdict(model),
        "target": model.meaning.target.name,
        "targets": [target.name for target in model.meaning.targets],
        "validation": asdict(record.cautious.plan.folding)
        | {"group": model.roles.group, "time": model.roles.time and model.roles.time.name},
        "simple_model": simple_model(model),
        "worth_labelling": list(record.worth_labelling),
        "cleaning": model.cleaner.describe(),
        "task": model.meaning.task.value,
        "classes": list(model.meaning.outputs) if model.meaning.target.labels else [],
        "rows": record.rows,
        "seconds": record.seconds,
        "columns": [{"name": column.name, "kind": column.kind.value} for column in model.schema.columns],
        "left_out": record.left_out,
        "suspected_leaks": record.suspects,
        "with_suspected_leaks": record.trusting and _of_outcome(record.trusting),
        "includes_rows": record.holds_rows,
        "version": record.version,
    }


def _of_outcome(outcome: Outcome) -> dict[str, Any]:
    weights = {entry.name: entry.weight for entry in outcome.leaderboard}
    return of_evaluation(outcome.estimate) | {
        "test": outcome.test and of_evaluation(outcome.test),
        "leaderboard": [asdict(entry) for entry in outcome.leaderboard],
        "members": [
            {
                "name": recipe.name,
                "learner": recipe.learner,
                "weight": weights.get(recipe.name),
                "settings": recipe.settings,
            }
            for recipe in outcome.plan.recipes
        ],
    }
