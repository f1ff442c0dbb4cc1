"""What screening found and how rows were split, in sentences."""

import re
from collections.abc import Mapping

from fitwright.data.spelling import listing, quote
from fitwright.problem.entities import ENTITIES
from fitwright.problem.folds import Folding
from fitwright.problem.roles import Roles
from fitwright.problem.validation import Method

MOST_NAMED = 20


def screening_notes(left_out: Mapping[str, str], suspects: Mapping[str, str]) -> list[str]:
    reasons = _grouped(left_out)
    entities = reasons.pop(ENTITIES, None)
    notes = [f"Left out ({reason}): {names}." for reason, names in reasons.items()]
    if reasons.keys() - {"empty", "constant", "not a single value"}:
        notes[-1] += " Use --keep to learn from a column anyway."
    if entities:
        notes.append(
            f"{entities} seems to name entities that have several rows each. It is taken as the group: each one's "
            "rows stay in one fold, so the score is for new entities. To learn from it and split at random, "
            "pass --group none."
        )
    for how, names in _grouped(suspects).items():
        notes.append(
            f"Possible leak: {names}. Such a column alone gives the target away, {how}. The headline score is of a "
            "model without it, which also answers any row that lacks it. If it is known in time, pass --keep."
        )
    return notes


def without_cells(note: str) -> str:
    """A note of reading, less the cells that it gives as examples."""
    if merge := re.fullmatch(r'In (".*?"), ".* may mean ".*--merge .*', note, re.DOTALL):
        return f"In {merge[1]}, some spellings may mean the same. fitwright init lists them for --merge."
    return re.sub(r'(?<="),? such as ".*"|(?<=\d more), such as ".*"', "", note, flags=re.DOTALL)


def validation_line(folding: Folding, roles: Roles) -> str:
    how = {
        Method.HOLDOUT: f"on one part in {folding.parts}, held out",
        Method.LEAVE_ONE_OUT: "by leaving one out",
        Method.BOOTSTRAP: f"on the rows that {folding.repeats} bootstrap draws left out",
        Method.FORWARD: f"in {folding.trained} steps",
    }
    folds = f"{folding.trained}{f' of {folding.parts}' * (folding.trained < folding.parts)}"
    told = how.get(folding.method, f"on {folds}{' stratified' * (folding.method is Method.STRATIFIED)} folds")
    told += f", {folding.repeats} times over" * (folding.repeats > 1 and folding.method is not Method.BOOTSTRAP)
    told += f", forward in {quote(roles.time.name)}{' with a gap' * bool(folding.gap)}" if roles.time else ""
    together = [name for name in (roles.group, roles.query) if name]
    return f"Judged {told}" + (f", with the rows of each {listing(together)} kept together." if together else ".")


def _grouped(reasons: Mapping[str, str]) -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return {reason: listing(group, most=MOST_NAMED) for reason, group in names.items()}
