import pickle
from pathlib import Path
from typing import Any

import pandas as pd
from flaml import AutoML


class Entrant:
    def __init__(self, job: dict[str, Any], folder: Path) -> None:
        self.job = job

    def fit(self, path: str) -> None:
        rows = pd.read_parquet(path)
        truth = rows.pop(self.job["target"])
        numeric = self.job["task"] == "regression"
        self.search = AutoML()
        self.search.fit(
            rows,
            truth,
            task="regression" if numeric else "classification",
            metric="rmse" if numeric else "log_loss",
            time_budget=self.job["seconds"],
            verbose=0,
        )
        self.classes = [] if numeric else list(self.search.classes_)

    def prepare_to_serve(self) -> int:
        return len(pickle.dumps(self.search))

    def one_row(self, row: pd.DataFrame) -> pd.DataFrame:
        return row

    def answer(self, rows: pd.DataFrame) -> Any:
        return self.search.predict_proba(rows) if self.classes else self.search.predict(rows)
