"""One column's contribution to one answer, in words."""

from fitwright.data.describing import brief
from fitwright.data.spelling import quote
from fitwright.model.meaning import Meaning
from fitwright.problem.target import Task


def reason(meaning: Meaning, output: int, column: str, cell: str, is_gap: bool, contribution: float) -> str:
    is_number = cell.lstrip("-").replace(".", "", 1).isdecimal() and len(cell) < 30
    value = cell if is_number else quote(cell) if cell else "blank"
    if is_number and len(cell.partition(".")[2]) > 6:
        value = brief(float(cell), 6)
    value += " (taken as blank)" * (is_gap and bool(cell))
    name, verb = quote(meaning.outputs[output]), "raises" if contribution > 0 else "lowers"
    if meaning.target.labels:
        what, size = f"the chance of {name}", f"{brief(100 * abs(contribution), 2)} points"
    else:
        what, size = "the score" if meaning.task is Task.RANKING else name, brief(abs(contribution), 3)
    return f"{quote(column)} is {value}, which {verb} {what} by {size}"
