"""What a learner from outside the package is built of."""

from typing import Any

import numpy as np

from fitwright.features.basis import Basis
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Matrix, Step, Transform
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage
from fitwright.learners.sklearn_trees import as_form
from fitwright.model.forms.linear import Linear
from fitwright.model.forms.trees import Trees

__all__ = [
    "Answers",
    "Basis",
    "Cost",
    "GroupMeans",
    "Learner",
    "Lesson",
    "Linear",
    "Matrix",
    "Settings",
    "Shape",
    "Skill",
    "Span",
    "Stage",
    "Step",
    "Transform",
    "Trees",
    "linear_form",
    "trees_form",
]


def linear_form(coefficients: Any, intercepts: Any) -> Linear:
    """From scikit-learn's `coef_`, which is (inputs,) or (outputs, inputs), and `intercept_`."""
    weights = np.array(np.atleast_2d(coefficients).T, np.float32, order="C")
    return Linear(weights, np.zeros(weights.shape[1], np.float32) + np.float32(intercepts))


def trees_form(*regressors: Any) -> Trees:
    """The mean of fitted scikit-learn regression trees, such as a forest's `estimators_`."""
    return Trees.joined([as_form(each.tree_) for each in regressors], 1 / len(regressors))
