"""Writing a model as ONNX, once onnxruntime has given the same answers from it."""

import json
from typing import Any

import numpy as np
import onnx
import onnxruntime

from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.data.spelling import listing
from fitwright.data.writing import PathLike, atomic_path
from fitwright.errors import InputError
from fitwright.exporting.graph import Graph
from fitwright.exporting.onnx_answers import answers_of
from fitwright.exporting.onnx_columns import read_columns
from fitwright.exporting.trial_rows import Spellings, as_inputs, as_table, spellings_and_cells
from fitwright.model.model import Model
from fitwright.problem.cases import Answers
from fitwright.problem.target import ONE_CLASS
from fitwright.tasks.new_data import answered
from fitwright.version import VERSION

TOLERANCE = 1e-3  # of a probability, or of the spread of the predicted numbers
TIES = 1  # the rows whose decision may fall the other way, with probabilities that agree
OUTPUTS = ("prediction", "probabilities", "lower", "upper", "quantiles")


def write_onnx(model: Model, out: PathLike, data: Any, options: ReadOptions) -> dict[str, Any]:
    if not model.schema.columns:
        raise InputError("This model reads no column, and an ONNX graph needs an input. Export it for MLflow.")
    spellings, cells = spellings_and_cells(model, data, options)
    # An output cannot share an input's name.
    names = {name: name + "_output" * (name in model.schema.names) for name in OUTPUTS}
    proto = _graph(model, spellings, names)
    onnx.checker.check_model(content := proto.SerializeToString())
    inputs, settings = as_inputs(model, cells, spellings), onnxruntime.SessionOptions()
    settings.log_severity_level = 3
    session = onnxruntime.InferenceSession(content, settings, providers=["CPUExecutionProvider"])
    theirs = dict(zip((each.name for each in session.get_outputs()), session.run(None, inputs), strict=True))
    ours = Answers.joined([answers for _, answers in answered(model, as_table(model, inputs), DEFAULTS)])
    difference = _difference(
        model, ours, {name: theirs[spelled] for name, spelled in names.items() if spelled in theirs}
    )
    with atomic_path(out) as temporary:
        temporary.write_bytes(content)
    notes = [f"Its inputs are the model's columns, and its outputs are {listing(list(theirs))}."]
    if revealed := [each.name for each in model.schema.columns if len(each.clear_levels) < each.level_count]:
        notes.append(f"It holds in clear the rare categories of {listing(revealed)}, which the model keeps as digests.")
    return {
        "rows": len(cells),
        "difference": difference,
        "inputs": list(inputs),
        "outputs": list(theirs),
        "notes": notes,
    }


def _labels(model: Model) -> np.ndarray:
    return model.meaning.target.spell(np.arange(len(model.meaning.outputs))).to_numpy()


def _graph(model: Model, spellings: Spellings, names: dict[str, str]) -> onnx.ModelProto:
    graph, meaning = Graph(model.schema.names), model.meaning
    found, width = answers_of(model, read_columns(graph, model, spellings)), len(meaning.outputs)
    if meaning.task in ONE_CLASS:
        graph.output(names["prediction"], found["choices"].columns(0).looked_up(_labels(model)))
    elif "choices" in found:
        graph.output(names["prediction"], found["choices"].cast(bool), width)
    if "choices" in found:
        graph.output(names["probabilities"], found["values"], width)
    else:
        found["prediction"] = found["values"].columns(meaning.centres) if meaning.quantiles else found["values"]
        for name in (name for name in ("prediction", "lower", "upper") if name in found):
            graph.output(names[name], *((found[name], width) if width > 1 else (found[name].columns(0),)))
        if meaning.quantiles:
            graph.output(names["quantiles"], found["values"], len(meaning.quantiles))
    described = {
        "task": meaning.task.value,
        "outputs": json.dumps(meaning.outputs),
        "quantiles": json.dumps(meaning.quantiles),
    }
    return graph.finished(VERSION, described)


def _difference(model: Model, ours: Answers, theirs: dict[str, np.ndarray]) -> float:
    """The largest. It raises if that is more than rounding."""
    meaning, expected, disputed = model.meaning, {"probabilities": ours.values}, 0
    scale: Any = 1.0
    if ours.choices is None:
        central = meaning.central(ours)
        expected, scale = (
            {"prediction": central},
            np.ptp(np.quantile(central, [0.1, 0.9], axis=0), axis=0) + 0.01 * central.std(axis=0),
        )
        expected |= {"quantiles": ours.values} if meaning.quantiles else {}
        if ours.bounds is not None:
            expected |= {"lower": ours.bounds[..., 0], "upper": ours.bounds[..., 1]}
    else:
        choices = _labels(model)[ours.choices] if meaning.task in ONE_CLASS else ours.choices
        disputed = int((choices != theirs["prediction"]).reshape(len(choices), -1).any(axis=1).sum())
    rows, largest = len(ours.values), 0.0
    for name, wanted in expected.items():
        wanted, got = wanted.reshape(rows, -1), theirs[name].reshape(rows, -1)
        sizes = scale if ours.choices is not None else scale + 0.01 * np.abs(wanted) + 1e-300
        largest = max(largest, float(np.nan_to_num(np.abs(got - wanted) / sizes, nan=np.inf).max()))
    if largest > TOLERANCE or disputed > TIES:
        raise InputError(
            f"The ONNX graph did not give the model's own answers (they differ by up to {largest:.2g}, and in "
            f"{disputed} decisions), so nothing was written. Export for MLflow instead."
        )
    return largest
