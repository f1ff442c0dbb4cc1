from pathlib import Path
from typing import Any

import lightgbm
import pandas as pd


class Entrant:
    def __init__(self, job: dict[str, Any], folder: Path) -> None:
        self.job = job

    def fit(self, path: str) -> None:
        rows = pd.read_parquet(path)
        truth = rows.pop(self.job["target"])
        numeric = self.job["task"] == "regression"
        self.model = (lightgbm.LGBMRegressor if numeric else lightgbm.LGBMClassifier)(verbose=-1)
        self.model.fit(encoded(rows), truth)
        self.classes = [] if numeric else list(self.model.classes_)

    def prepare_to_serve(self) -> int:
        return len(self.model.booster_.model_to_string())

    def one_row(self, row: pd.DataFrame) -> pd.DataFrame:
        return row

    def answer(self, rows: pd.DataFrame) -> Any:
        return (self.model.predict_proba if self.classes else self.model.predict)(encoded(rows))


def encoded(rows: pd.DataFrame) -> pd.DataFrame:
    """The least glue that LightGBM needs: text as categories, times as numbers, plain names."""
    kinds = dict.fromkeys(rows.select_dtypes(["object", "string"]), "category")
    kinds |= dict.fromkeys(rows.select_dtypes(["datetime", "datetimetz"]), "int64")
    return rows.astype(kinds).set_axis([f"x{index}" for index in range(rows.shape[1])], axis=1)
