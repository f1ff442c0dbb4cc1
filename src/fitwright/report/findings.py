"""What screening found, in sentences."""

from collections.abc import Mapping

from fitwright.data.spelling import listing

MOST_NAMED = 20


def screening_notes(left_out: Mapping[str, str], suspects: Mapping[str, str]) -> list[str]:
    notes = [f"Left out ({reason}): {names}." for reason, names in _grouped(left_out).items()]
    if set(left_out.values()) - {"empty", "constant", "not a single value"}:
        notes[-1] += " Use --keep to learn from a column anyway."
    for how, names in _grouped(suspects).items():
        notes.append(
            f"Possible leak: {names}. Such a column alone gives the target away, {how}. The headline score is of a "
            "model without it, which also answers any row that lacks it. If it is known in time, pass --keep."
        )
    return notes


def _grouped(reasons: Mapping[str, str]) -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    return {reason: listing(group, most=MOST_NAMED) for reason, group in names.items()}
