"""The model that `--simple` chose, as a formula, a scorecard or a tree."""

from dataclasses import replace

import numpy as np

from fitwright.data.table import Column, Kind, Schema
from fitwright.model.forms.trees import Trees
from fitwright.model.model import Model
from fitwright.problem.target import ONE_CLASS, Task, probabilities
from fitwright.report.formula import spelled_out


def simple_model(model: Model) -> str | None:
    """With the blend's weight and offset worked in, so that it gives the model's own answers."""
    predictor, meaning = model.cautious, model.meaning
    if not model.record.budget.simple or len(predictor.blend.members) != 1 or len(predictor.blend.members[0].ends) > 1:
        return None
    (member,), offset = predictor.blend.members, predictor.blend.offset
    *steps, form = predictor.blend.chain(member.ends[0])
    read = {column.name: column for column in model.schema.columns}
    columns = {
        source.column: read[source.column]
        if source.levels or (source.column in read and not read[source.column].levels)
        else Column(source.column, Kind.NUMBER)
        for source in predictor.encoding.sources
    }
    common = predictor.encoding, Schema(tuple(columns.values()))
    if meaning.task in (*ONE_CLASS, Task.MULTILABEL):
        names = meaning.outputs[1:] if meaning.terms.positive is not None else meaning.outputs
        if isinstance(form, Trees) and len(form.roots) == 1:
            scores = member.weight * member.link.scores(form.leaves) + offset
            shares = meaning.answers(scores).values if meaning.task is Task.MULTILABEL else probabilities(scores)
            form = replace(form, leaves=shares[:, -len(names) :].astype(np.float32))
            return spelled_out([*steps, form], *common, names, 1.0, offset, "share", meaning.task is Task.MULTILABEL)
        if member.link.kind != "same":
            return None
        return spelled_out(
            [*steps, form], *common, names, member.weight, offset, "log_odds", meaning.task is Task.MULTILABEL
        )
    if member.link.kind != "same":
        return None
    names = tuple(f"quantile {each:g} of {meaning.target.name}" for each in meaning.quantiles) or meaning.outputs
    units = meaning.units * (len(names) // len(meaning.units))
    names = tuple(f"log(1 + {name})" if unit.is_logged else name for name, unit in zip(names, units, strict=True))
    centres, scales = np.array([(unit.centre, unit.scale) for unit in units]).T
    offset = centres + scales * offset + (0 if predictor.decision.tilt is None else predictor.decision.tilt)
    return spelled_out([*steps, form], *common, names, member.weight * scales, offset, "number")
