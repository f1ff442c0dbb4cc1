"""The learners as plain data."""

from typing import Any

from fitwright.learners.learner import Learner, Shape, Skill, Span
from fitwright.search.roster import is_installed, known_learners

_ORDINARY = Shape(rows=1000, columns=10, outputs=1, seconds=10.0)


def listed_learners() -> list[dict[str, Any]]:
    """Those of an ordinary search come first."""
    return sorted(map(_described, known_learners().values()), key=lambda each: (not each["automatic"], each["name"]))


def _described(learner: Learner) -> dict[str, Any]:
    def tried(setting: str) -> str:
        options = learner.space.get(setting, ())
        return (
            f"{options.low:g}..{options.high:g}" if isinstance(options, Span) else ",".join(map(str, options)).lower()
        )

    return {
        "name": learner.name,
        "about": learner.about,
        "predicts": [
            word for word, skill in (("classes", Skill.CLASSES), ("numbers", Skill.NUMBERS)) if skill in learner.skills
        ],
        "automatic": learner.is_automatic(_ORDINARY),
        "keeps_rows": learner.keeps_rows,
        "needs": None if is_installed(learner) else f"fitwright[{learner.extra}]",
        "settings": {name: {"default": value, "tried": tried(name)} for name, value in learner.defaults.items()},
    }
