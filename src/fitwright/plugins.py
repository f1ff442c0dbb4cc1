"""What a learner from outside the package is built of."""

from fitwright.features.basis import Basis
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Matrix, Step, Transform
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage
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
]
