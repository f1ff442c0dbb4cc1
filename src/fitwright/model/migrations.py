"""The documents of earlier formats, rewritten as the next one."""

from typing import Any


def _to_several_targets(document: dict[str, Any]) -> None:
    model = document["model"]
    meaning, problem = model["meaning"], model["record"]["problem"]
    meaning["targets"], meaning["units"] = [meaning.pop("target")], [meaning["units"]]
    problem["targets"] = [problem.pop("target")]
    model["record"]["holds_rows"] = model["record"]["budget"]["include_rows"]
    model["optional"] = list(model["record"]["suspects"]) if model["trusting"] else []
    for predictor in filter(None, (model["cautious"], model["trusting"])):
        predictor["spreads"] = list(filter(None, [predictor.pop("spread")]))


def _to_kinds(document: dict[str, Any]) -> None:
    document["kind"] = "supervised"


FROM_FORMAT = {1: _to_several_targets, 2: _to_kinds}
