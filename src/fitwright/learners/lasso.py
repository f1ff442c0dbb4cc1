"""A linear or logistic model whose L1 penalty leaves out the columns that help least."""

from dataclasses import replace

from fitwright.learners import elastic_net
from fitwright.learners.learner import Span
from fitwright.learners.stated import Stated

LEARNER = replace(
    elastic_net.LEARNER,
    name="lasso",
    about="linear or logistic regression with an L1 penalty, which drops columns",
    fit=lambda lesson, settings: elastic_net.stages(lesson, Stated("lasso", settings).number("alpha"), 1),
    defaults={"alpha": 0.0},
    space={"alpha": Span(1e-4, 0.2)},
    share=0.6,
    is_automatic=lambda shape: shape.columns > shape.rows,
)
