from pathlib import Path
from typing import Any

import pandas as pd

import fitwright


class Entrant:
    def __init__(self, job: dict[str, Any], folder: Path) -> None:
        self.job, self.path = job, folder / "model.fw"

    def fit(self, path: str) -> None:
        job = self.job
        self.model = fitwright.fit(path, target=job["target"], task=job["task"], seconds=job["seconds"], quiet=True)
        self.classes = list(self.model.classes)

    def prepare_to_serve(self) -> int:
        self.model.save(self.path)
        self.model = fitwright.load(self.path)
        return self.path.stat().st_size

    def one_row(self, row: pd.DataFrame) -> list[dict[str, Any]]:
        return row.to_dict("records")

    def answer(self, rows: Any) -> Any:
        return self.model.predict_proba(rows) if self.classes else self.model.predict(rows)["prediction"]
