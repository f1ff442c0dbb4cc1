"""The problems of `problems.py`: their rows, how they are stated, how they are scored, and their baselines."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

Frames = tuple[pl.DataFrame, pl.DataFrame]
LABELS = [f"Class{number}" for number in range(1, 15)]


@dataclass(frozen=True)
class Problem:
    split: Callable[[int], Frames]
    options: dict
    score: Callable[[pl.DataFrame, pl.DataFrame], float]  # of the test rows and their answers
    baseline: Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame] | None  # None: fitwright on the labelled rows


def dealt(stem: Path, split: int, by: str | None = None) -> Frames:
    paths = [next(stem.parent.glob(f"{stem.name}.{part}.*")) for part in ("train", "test")]
    train, test = (pl.read_csv(path) if path.suffix == ".csv" else pl.read_parquet(path) for path in paths)
    if not split:
        return train, test
    whole = pl.concat([train, test], how="vertical_relaxed")
    units = whole[by].to_numpy() if by else np.arange(len(whole))
    count = len(np.unique(units[len(train) :]))
    is_tested = np.isin(units, np.random.default_rng(split).permutation(np.unique(units))[:count])
    return whole.filter(~is_tested), whole.filter(is_tested)


def blanked(stem: Path, target: str, split: int) -> Frames:
    train, test = dealt(stem, split)
    kept = pl.Series(np.random.default_rng(split).permutation(len(train)) < 0.05 * len(train))
    return train.with_columns(pl.when(kept).then(target)), test


def many_classes(split: int) -> Frames:
    random = np.random.default_rng(split)
    centres, mixing = random.normal(size=(2000, 64)), random.normal(size=(64, 64)) / 8

    def rows(each: int) -> pl.DataFrame:
        labels = random.permutation(np.arange(2000).repeat(each))
        values = (centres[labels] + 1.3 * random.normal(size=(len(labels), 64))) @ mixing
        return pl.DataFrame(values).with_columns(y=pl.Series([f"kind {label}" for label in labels]))

    return rows(5), rows(2)


def patients(split: int) -> Frames:
    """Six visits each. Much of the answer is the patient's own, and the columns tell patients apart."""
    random = np.random.default_rng(split)

    def rows(first: int, count: int) -> pl.DataFrame:
        who = random.permutation(np.arange(count).repeat(6))
        traits, today = random.normal(size=(count, 5))[who], random.normal(size=(len(who), 2))
        y = traits[:, 0] + np.sin(2 * today[:, 0]) + random.normal(size=count)[who] + 0.3 * random.normal(size=len(who))
        return pl.DataFrame(np.hstack([traits, today])).with_columns(patient_no=first + who, y=y)

    return rows(1000, 400), rows(5000, 4000)


def drifting(split: int) -> Frames:
    """The weights of the columns wander. The test is the month after a year of training."""
    random = np.random.default_rng(split)
    days = np.arange(395).repeat(15)
    x, weights = random.normal(size=(len(days), 6)), 1 + 0.06 * random.normal(size=(395, 6)).cumsum(axis=0)
    y = (x * weights[days]).sum(axis=1) + random.normal(size=len(days))
    whole = pl.DataFrame(x).with_columns(day=np.datetime64("2024-01-01") + days, y=y)
    return whole.filter(days < 365), whole.filter(days >= 365)


def accuracy(target: str, test: pl.DataFrame, answers: pl.DataFrame) -> float:
    return float((test[target] == answers["prediction"]).mean())


def rmse(target: str, test: pl.DataFrame, answers: pl.DataFrame) -> float:
    return float(((test[target] - answers["prediction"]) ** 2).mean() ** 0.5)


def log_loss(target: str, test: pl.DataFrame, answers: pl.DataFrame) -> float:
    """Over the rows whose class was among the labelled ones."""
    names = [f"probability_{label}" for label in test[target]]
    return float(-np.mean([np.log(answers[row, name] + 1e-15) for row, name in enumerate(names) if name in answers]))


def lending_cost(test: pl.DataFrame, answers: pl.DataFrame) -> float:
    return float(np.mean(np.where(test["class"] == "bad", 5, 1) * (test["class"] != answers["prediction"]).to_numpy()))


def _marks(test: pl.DataFrame, answers: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return test[LABELS].to_numpy() > 0, answers[[f"prediction_{label}" for label in LABELS]].to_numpy() > 0


def hamming_loss(test: pl.DataFrame, answers: pl.DataFrame) -> float:
    return float(np.not_equal(*_marks(test, answers)).mean())


def micro_f1(test: pl.DataFrame, answers: pl.DataFrame) -> float:
    true, called = _marks(test, answers)
    return float(2 * (true & called).sum() / (true.sum() + called.sum()))


def ndcg(test: pl.DataFrame, answers: pl.DataFrame) -> float:
    from sklearn.metrics import ndcg_score

    lists = test.with_columns(answers["prediction"]).partition_by("query")
    judged = [each for each in lists if len(each) > 1 and each["relevance"].max() > 0]
    gains = (ndcg_score([2.0 ** each["relevance"].to_numpy() - 1], [each["prediction"]], k=10) for each in judged)
    return float(np.mean(list(gains)))


def _inputs(train: pl.DataFrame, test: pl.DataFrame, others: list[str]) -> tuple[np.ndarray, np.ndarray]:
    both = pl.concat([train, test], how="vertical_relaxed").drop(others, strict=False)
    values = both.to_dummies(~pl.selectors.numeric()).to_numpy()
    return values[: len(train)], values[len(train) :]


def logistic(target: str, train: pl.DataFrame, test: pl.DataFrame, threshold: float | None = None) -> pl.DataFrame:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    learned, asked = _inputs(train, test, [target])
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)).fit(learned, train[target].to_numpy())
    chances = model.predict_proba(asked)
    chosen = chances.argmax(axis=1) if threshold is None else (chances[:, 0] <= threshold).astype(int)
    return pl.DataFrame({"prediction": model.classes_[chosen].tolist()})


def discriminant(train: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    learned, asked = _inputs(train, test, ["y"])
    return pl.DataFrame({"prediction": LinearDiscriminantAnalysis().fit(learned, train["y"]).predict(asked).tolist()})


def boosted_labels(train: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    from lightgbm import LGBMClassifier

    learned, asked = _inputs(train, test, LABELS)
    models = {label: LGBMClassifier(verbose=-1).fit(learned, train[label].to_numpy()) for label in LABELS}
    return pl.DataFrame({f"prediction_{label}": model.predict(asked) for label, model in models.items()})


def boosted(target: str, train: pl.DataFrame, test: pl.DataFrame) -> pl.DataFrame:
    from lightgbm import LGBMRegressor

    learned, asked = _inputs(train, test, [target, "query", "patient_no", "day"])
    return pl.DataFrame({"prediction": LGBMRegressor(verbose=-1).fit(learned, train[target].to_numpy()).predict(asked)})


def problems(tables: Path, jobs: Path) -> dict[str, Problem]:
    yeast, costs = partial(dealt, jobs / "yeast"), ["bad:good=5", "good:bad=1"]
    listed = {
        "lending": Problem(
            partial(dealt, tables / "german_credit"),
            {"target": "class", "cost": costs},
            lending_cost,
            partial(logistic, "class", threshold=1 / 6),
        ),
        "yeast_hamming": Problem(yeast, {"target": LABELS, "criterion": "hamming_loss"}, hamming_loss, boosted_labels),
        "yeast_f1": Problem(yeast, {"target": LABELS, "criterion": "micro_f1"}, micro_f1, boosted_labels),
        "ranking": Problem(
            partial(dealt, jobs / "ranking", by="query"),
            {"target": "relevance", "query": "query"},
            ndcg,
            partial(boosted, "relevance"),
        ),
        "khan": Problem(
            partial(dealt, jobs / "khan"),
            {"target": "tumour", "criterion": "accuracy"},
            partial(accuracy, "tumour"),
            partial(logistic, "tumour"),
        ),
        "many_classes": Problem(
            many_classes, {"target": "y", "criterion": "accuracy"}, partial(accuracy, "y"), discriminant
        ),
        "patients": Problem(patients, {"target": "y"}, partial(rmse, "y"), partial(boosted, "y")),
        "drifting": Problem(drifting, {"target": "y", "time": "day"}, partial(rmse, "y"), partial(boosted, "y")),
    }
    for name, about in json.loads((tables / "index.json").read_text()).items():
        target, score = about["target"], rmse if about["task"] == "regression" else log_loss
        options = {"target": target, "task": about["task"]}
        listed[f"blanked_{name}"] = Problem(
            partial(blanked, tables / name, target), options, partial(score, target), None
        )
    return listed
