from pathlib import Path
from typing import Any

import pandas as pd
from autogluon.tabular import TabularPredictor


class Entrant:
    def __init__(self, job: dict[str, Any], folder: Path) -> None:
        self.job, self.folder = job, folder

    def fit(self, path: str) -> None:
        job = self.job
        # Testing whether to stack would use up a short limit, so short runs go without.
        short = job["preset"].startswith("best") and job["seconds"] <= 60
        options = {"dynamic_stacking": False, "num_stack_levels": 0} if short else {}
        self.predictor = TabularPredictor(
            label=job["target"],
            problem_type=job["task"],
            eval_metric="root_mean_squared_error" if job["task"] == "regression" else "log_loss",
            path=str(self.folder / "model"),
            verbosity=0,
        ).fit(pd.read_parquet(path), presets=job["preset"], time_limit=job["seconds"], **options)
        self.classes = [] if job["task"] == "regression" else list(self.predictor.class_labels)

    def prepare_to_serve(self) -> int:
        self.predictor.persist(max_memory=None)
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())

    def one_row(self, row: pd.DataFrame) -> pd.DataFrame:
        return row

    def answer(self, rows: pd.DataFrame) -> Any:
        return self.predictor.predict_proba(rows)[self.classes] if self.classes else self.predictor.predict(rows)
