"""LightGBM with its usual defaults. `boosting` is the same library, with sizes that follow the table and the time."""

from dataclasses import replace

from fitwright.learners import boosting
from fitwright.learners.learner import Settings, Span
from fitwright.learners.stated import MOST_TREES, Stated


def for_boosting(settings: Settings) -> Settings:
    stated = Stated("lightgbm", settings)
    return {
        **boosting.LEARNER.defaults,
        "trees": stated.whole("trees", most=MOST_TREES),
        "leaves": stated.whole("leaves", least=2, most=4096),
        "leaf_rows": stated.whole("leaf_rows", least=1),
        "rate": stated.share("rate"),
        "fixed_rate": True,
        "penalty": stated.number("penalty"),
        "column_share": stated.share("column_share"),
        "row_share": stated.share("row_share"),
        "random_splits": False,
        "formulas": 0,
        "crosses": 0,
    }


LEARNER = replace(
    boosting.LEARNER,
    name="lightgbm",
    about="LightGBM with its usual settings",
    fit=lambda lesson, settings: boosting.LEARNER.fit(lesson, for_boosting(settings)),
    steps=lambda settings, shape: boosting.LEARNER.steps(for_boosting(settings), shape),
    cost=lambda settings, shape: boosting.LEARNER.cost(for_boosting(settings), shape),
    most_rows=lambda settings, shape: boosting.LEARNER.most_rows(for_boosting(settings), shape),
    defaults={
        "trees": 0,
        "leaves": 31,
        "leaf_rows": 20,
        "rate": 0.1,
        "penalty": 0.0,
        "column_share": 1.0,
        "row_share": 1.0,
    },
    space={
        "leaves": Span(4, 255),
        "leaf_rows": Span(2, 50),
        "rate": Span(0.02, 0.2),
        "penalty": Span(0.01, 30.0),
        "column_share": Span(0.3, 1.0, log=False),
        "row_share": (0.7, 1.0),
    },
    is_automatic=lambda shape: False,
)
