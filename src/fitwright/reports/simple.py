"""The model that `--simple` chose, as a formula, a scorecard or a tree."""

from dataclasses import replace

import numpy as np

from fitwright.cleaning.steps import Fill, Rule
from fitwright.data.spelling import listing
from fitwright.data.table import Column, Kind, Schema
from fitwright.features.step import Transform
from fitwright.model.blend import Link
from fitwright.model.forms.trees import Trees
from fitwright.model.model import Model, Predictor
from fitwright.problem.target import ONE_CLASS, Task
from fitwright.reports.formula import spelled_out
from fitwright.reports.quantities import named


def simple_model(model: Model) -> str | None:
    """With the blend's weight and offset worked in, so that it gives the model's own answers."""
    if not model.record.budget.simple:
        return None
    texts = {"": _written(model, model.cautious)}
    if model.trusting:
        suspects = listing(list(model.suspects))
        texts = {f"With {suspects}:\n": _written(model, model.trusting), f"Without {suspects}:\n": texts[""]}
    blocks = [heading + text for heading, text in texts.items() if text]
    if blocks and (changes := [step.describe() for step in model.cleaner.steps if not isinstance(step, Rule)]):
        blocks.append("\n  ".join(["The values are those after cleaning:", *changes]))
    return "\n\n".join(blocks) or None


def _written(model: Model, predictor: Predictor) -> str | None:
    blend, meaning = predictor.blend, model.meaning
    chain: list[Transform] = [Trees.constant(0 * blend.offset, len(blend.offset))]
    weight, link = 1.0, Link()
    if blend.members:
        member, *others = blend.members
        if others or len(member.ends) > 1:
            return None
        chain, weight, link = blend.chain(member.ends[0]), member.weight, member.link
    columns = predictor.encoding, _cleaned(model, predictor)
    if meaning.task not in (*ONE_CLASS, Task.MULTILABEL):
        names, centres, scales, notes = _numbers(model, predictor)
        text = spelled_out(chain, *columns, names, weight * scales, centres + scales * blend.offset, "number")
        if text is None or link.kind != "same":
            return None
        return "\n\n".join(filter(None, [text, "\n".join(notes)]))

    *steps, form = chain
    names = meaning.outputs[-len(blend.offset) :]  # of two classes, the score is for the second
    are_labels = meaning.task is Task.MULTILABEL
    if isinstance(form, Trees) and len(form.roots) == 1:
        shares = meaning.answers(weight * link.scores(form.leaves) + blend.offset).values[:, -len(names) :]
        tree = replace(form, outputs=len(names), leaves=shares.astype(np.float32))
        return spelled_out([*steps, tree], *columns, names, 1.0, 0 * blend.offset, "share", are_labels)
    text = spelled_out(chain, *columns, names, weight, blend.offset, "log_odds", are_labels)
    return text if link.kind == "same" else None


def _cleaned(model: Model, predictor: Predictor) -> Schema:
    """What cleaning made or changed is a plain number, whatever was read under that name."""
    changed = {name for step in model.cleaner.steps if not isinstance(step, Rule | Fill) for name in step.writes}
    read = {column.name: column for column in model.schema.columns if column.name not in changed}
    names = dict.fromkeys(source.column for source in predictor.encoding.sources)
    return Schema(tuple(read.get(name) or Column(name, Kind.NUMBER) for name in names))


def _numbers(model: Model, predictor: Predictor) -> tuple[tuple[str, ...], np.ndarray, np.ndarray, list[str]]:
    """The name, centre and scale of each output, and what is then done to the answers."""
    meaning, tilt = model.meaning, predictor.decision.tilt
    names = tuple(f"quantile {each:g} of {meaning.target.name}" for each in meaning.quantiles) or meaning.outputs
    units = meaning.units * (len(names) // len(meaning.units))
    centres, scales = np.array([(unit.centre, unit.scale) for unit in units]).T
    names = tuple(f"ln(1 + {name})" if unit.is_logged else name for name, unit in zip(names, units, strict=True))
    notes = ["Quantiles that come out of order are sorted."] * bool(meaning.quantiles)
    for at, (target, unit) in enumerate(zip(meaning.targets, meaning.units, strict=True)):
        if unit.floor is not None:
            notes.append(f"If {named(target.name)} comes out below {unit.floor:g}, it is {unit.floor:g}.")
        if tilt is not None and tilt[at]:
            notes.append(f"Last, add {tilt[at]:.6g} to {named(target.name)}.")
    return names, centres, scales, notes
