"""Writing a model as an MLflow folder, once MLflow has given the same answers from it."""

import re
import sys
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

from fitwright.data.raw import DEFAULTS, ReadOptions
from fitwright.data.writing import PathLike, atomic_folder
from fitwright.errors import InputError
from fitwright.exporting.trial_rows import as_inputs, as_table, spellings_and_cells
from fitwright.model import file
from fitwright.model.model import Model
from fitwright.tasks.answer_frame import as_frame
from fitwright.tasks.new_data import answered

_TYPES = {"f": "double", "i": "long", "b": "boolean"}


class _Predictor:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, model_input: Any, params: Any = None) -> pd.DataFrame:
        """The columns of `fitwright.predict`."""
        frames = (as_frame(self._model, *each, None) for each in answered(self._model, model_input, DEFAULTS))
        return pd.concat(
            [pd.DataFrame({each.name: each.to_numpy() for each in frame}) for frame in frames], ignore_index=True
        )


def _load_pyfunc(path: str) -> _Predictor:
    """MLflow calls this by name, so no pickle is needed."""
    return _Predictor(file.load(path))


def write_mlflow(model: Model, out: PathLike, data: Any, options: ReadOptions) -> dict[str, Any]:
    spellings, cells = spellings_and_cells(model, data, options)
    rows = pd.DataFrame(as_table(model, as_inputs(model, cells, spellings)))
    ours = _Predictor(model).predict(rows)
    # Any type will do, since the model reads its cells as `predict` does, and MLflow would refuse 3 for 3.0.
    inputs = [
        ColSpec(AnyType(), name, required=name not in model.optional + model.spared) for name in model.schema.names
    ]
    outputs = [
        ColSpec(_TYPES.get(kind.kind, "string"), name, required=name != "notes") for name, kind in ours.dtypes.items()
    ]
    with atomic_folder(out) as building, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*input example")  # the folder is checked on many rows, and holds none
        file.save(model, source := building.with_name("model.fw"))
        mlflow.pyfunc.save_model(
            str(building),
            loader_module=__name__,
            data_path=str(source),
            code_paths=[str(Path(__file__).parents[1])],  # so that the folder needs no package of ours from an index
            pip_requirements=_requirements(),
            signature=ModelSignature(Schema([*inputs]) if inputs else None, Schema([*outputs])),
        )
        search_path = list(sys.path)
        try:
            theirs = mlflow.pyfunc.load_model(str(building)).predict(rows)
        finally:
            sys.path[:] = search_path
        if not theirs.equals(ours):
            raise InputError("MLflow did not give the model's own answers from the folder, so nothing was written.")
    notes = ["Open it with mlflow.pyfunc.load_model. It holds fitwright's code, and lists what that needs."]
    return {
        "rows": len(rows),
        "difference": 0.0,
        "inputs": list(model.schema.names),
        "outputs": list(ours),
        "notes": notes,
    }


def _requirements() -> list[str]:
    names = [re.split(r"[^\w.-]", each)[0] for each in metadata.requires("fitwright") or () if ";" not in each]
    return [f"{name}=={metadata.version(name).partition('+')[0]}" for name in (*names, "pandas")]
