"""fitwright as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, assert_all_finite, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from fitwright.api import verbs
from fitwright.api.options import plain, refuse_unknown
from fitwright.data.frames import from_memory
from fitwright.data.raw import RawTable
from fitwright.data.target import read_target
from fitwright.problem.problem import Budget
from fitwright.reports.findings import screening_notes
from fitwright.tasks.training_cases import FEWEST_ROWS

SMALL_CELLS = 5000
SECONDS_A_TRIAL = 10
_OF_ROWS = {"sample_weight": "weight", "groups": "group"}


def _unused(name: str, raw: RawTable) -> str:
    return _unused(f"{name}2", raw) if raw.has(name) else name


class _Auto(BaseEstimator):
    def __init__(
        self,
        seconds: float = 30,
        *,
        criterion: Any = None,
        learners: Any = None,
        trials: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.seconds = seconds
        self.criterion = criterion
        self.learners = learners
        self.trials = trials
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.options = options

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _raw(self, X: Any, y: Any = None, is_training: bool = False) -> RawTable:
        """A frame keeps its text, categories and dates. Anything else must be numbers."""
        if is_training and y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        is_frame, fewest = hasattr(X, "columns"), FEWEST_ROWS if is_training else 1
        checks = {"ensure_all_finite": "allow-nan", "ensure_min_samples": fewest, "dtype": "numeric"}
        X = validate_data(self, X, reset=is_training, skip_check_array=is_frame, accept_sparse="csr", **checks)
        raw = from_memory(X.toarray() if issparse(X) else X)
        if is_training:
            check_consistent_length(range(raw.rows), y)
            self._names = raw.names
        return RawTable(raw.name, dict(zip(self._names, raw.columns.values(), strict=True)), raw.rows)

    def _fit(self, raw: RawTable, target: Any, task: str, is_frame: bool, of_rows: dict[str, Any]) -> None:
        refuse_unknown(of_rows, _OF_ROWS)
        Budget(plain(self.seconds))
        added = {"target": target} | {
            _OF_ROWS[key]: np.asarray(each) for key, each in of_rows.items() if each is not None
        }
        check_consistent_length(*added.values())
        names = {keyword: _unused(keyword, raw) for keyword in added}
        chosen: dict[str, Any] = {"seconds": self.seconds, "trials": self.trials}
        if self.trials is None and raw.rows * len(raw.names) <= SMALL_CELLS:
            # A search by the clock does not repeat, and on so few cells a fixed amount of work is quick.
            chosen = {"seconds": max(self.seconds, 30), "trials": max(int(self.seconds / SECONDS_A_TRIAL), 1)}
        chosen |= {"task": task, "criterion": self.criterion, "learners": self.learners, "quiet": True}
        chosen |= {"threads": self.n_jobs if (self.n_jobs or 0) > 0 else None, "keep": None if is_frame else raw.names}
        chosen["seed"] = int(check_random_state(self.random_state).randint(2**31 - 1))
        table = RawTable(raw.name, {**raw.columns, **{names[key]: cells for key, cells in added.items()}}, raw.rows)
        chosen |= names | (self.options or {})
        self.model_ = verbs.fit(table, **chosen)
        record = self.model_._core.record
        for note in screening_notes(record.left_out, record.suspects) if is_frame else ():
            warnings.warn(note, stacklevel=3)

    def _predictions(self, X: Any) -> pl.Series:
        check_is_fitted(self)
        return self.model_.predict(self._raw(X))["prediction"]


class AutoClassifier(ClassifierMixin, _Auto):
    """`fitwright.fit` for classes. `options` holds its other keywords, and `model_` is the fitted model."""

    def fit(self, X: Any, y: Any, **of_rows: Any) -> Self:
        raw, labels = self._raw(X, y, is_training=True), column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_[0]!r}, so there is nothing to learn.")
        weights = np.asarray(of_rows.get("sample_weight"))
        if weights.shape == indices.shape and len(set(indices[weights > 0])) < 2:
            raise ValueError("sample_weight leaves only one class or none, so there is nothing to learn.")
        # Costs and orders name the classes, so the model learns their own spellings wherever those stay apart.
        spelled = [str(label) for label in self.classes_]
        column = read_target(RawTable("", {"y": spelled}, len(spelled)), "y", as_classes=True)[0]
        self._spelled = spelled if sorted(column.labels) == sorted(spelled) else list(map(str, range(len(spelled))))
        task = "ordinal" if (self.options or {}).get("order") else "multiclass"
        self._fit(raw, pl.Series(self._spelled).gather(indices), task, hasattr(X, "columns"), of_rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        chosen = self._predictions(X)
        return self.classes_[chosen.cast(pl.Enum(self._spelled)).to_physical().to_numpy()]

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        places = {label: place for place, label in enumerate(self.model_.classes)}
        return self.model_.predict_proba(self._raw(X))[:, [places[label] for label in self._spelled]]


class AutoRegressor(RegressorMixin, _Auto):
    """`fitwright.fit` for a number. `options` holds its other keywords, and `model_` is the fitted model."""

    def fit(self, X: Any, y: Any, **of_rows: Any) -> Self:
        raw = self._raw(X, y, is_training=True)
        numbers = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=np.float64, input_name="y")
        self._fit(raw, numbers, "regression", hasattr(X, "columns"), of_rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predictions(X).to_numpy(writable=True)
