"""Drift in words."""

from fitwright.data.spelling import counted, listing, quote
from fitwright.monitoring.column_drift import DRIFTED, FEWEST_ROWS, TOO_LITTLE, Change, ColumnDrift
from fitwright.monitoring.drift import Drift
from fitwright.reports.text import scored
from fitwright.reports.words import Finding, columns, findings_text, number, paragraph, percent, shortened

MOST_TOLD, MOST_LISTED = 8, 20
RELIED_ON = 0.05


def headline(found: Drift) -> str:
    if min(found.rows, found.reference_rows) < FEWEST_ROWS:
        few = counted(min(found.rows, found.reference_rows), "row")
        return f"Too little data: {few}, and a test of drift needs {FEWEST_ROWS} on each side."
    if found.drifted:
        return f"{len(found.drifted):,} of {counted(len(found.columns), 'column')} drifted: {listing(found.drifted)}."
    if found.alarm:
        return (
            f"No column drifted by itself, but {'the columns together' if found.is_joint else 'the predictions'} did."
        )
    if found.has_decayed:
        return "The inputs have not drifted, but the model does worse on these rows."
    return f"No drift beyond noise in {counted(found.rows, 'row')}."


def change_words(change: Change) -> str:
    whole = "its values" if change.kind == "values" else "the rows"
    return f"{change.where} in {percent(change.after)} of {whole}, against {percent(change.before)} before"


def _changes(column: ColumnDrift) -> str:
    return "; and ".join(map(change_words, column.changes))


def drift_findings(found: Drift) -> list[Finding]:
    """By how much the model relies on the column."""
    findings = []
    if found.has_decayed and found.measured:
        text = f"The model has decayed: {scored(found.measured.score)}, against {number(found.expected.value)} before."
        findings.append(Finding("serious", "decay", text, "Check the labels, then fit it on recent rows."))
    for each in [each for each in found.columns if each.status == DRIFTED][:MOST_TOLD]:
        is_broken = any(change.kind != "values" for change in each.changes) or bool(each.note)
        remedy = "Check how it is collected." if is_broken else ""
        severity = "serious" if (each.reliance or 0) >= RELIED_ON else "caution"
        text = f"{quote(each.column)} is {_changes(each)}. {each.note}".strip()
        findings.append(Finding(severity, "column_drift", text, remedy, (each.column,)))
    if (more := len(found.drifted) - MOST_TOLD) > 0:
        text = f"{counted(more, 'more column')} drifted, on which the model relies less."
        findings.append(Finding("caution", "column_drift", text, "", tuple(found.drifted[MOST_TOLD:])))
    if found.joint and found.joint.pairs:
        pair, others = found.joint.pairs[0], len(found.joint.pairs) - 1
        text = f"The correlation of {listing(pair.columns)} went from {pair.before:z.2f} to {pair.after:z.2f}."
        text += f" That of {counted(others, 'other pair')} changed too." * bool(others)
        findings.append(Finding("caution", "joint_drift", text, "", pair.columns))
    if found.joint and found.joint.has_moved and not found.drifted:
        text = f"Many columns moved a little, by {found.joint.distance:.2f} deviations in all."
        findings.append(Finding("caution", "joint_drift", text, ""))
    findings += [
        Finding("caution", "prediction_drift", f"The {shortened(each.column)} is {_changes(each)}.", "")
        for each in found.predictions
        if each.status == DRIFTED
    ]
    lacking = [each.column for each in found.columns if each.status == TOO_LITTLE]
    if lacking and min(found.rows, found.reference_rows) >= FEWEST_ROWS:
        text = f"There is too little data on {listing(lacking)}: empty, constant or nearly so."
        findings.append(Finding("note", "too_little_data", text, "", tuple(lacking)))
    return findings


def score_lines(found: Drift) -> list[str]:
    lines = [f"On rows like the training rows: {scored(found.expected)}."]
    if found.measured:
        lines.append(
            f"Measured on {counted(found.measured.rows, 'labelled row')} here: {scored(found.measured.score)}."
        )
    elif found.estimated:
        lines.append(
            f"Estimated for these rows, without labels: {scored(found.estimated)}. This assumes that "
            f"{found.assumption}. Only labels can show whether that holds."
        )
    return lines


def joint_words(found: Drift) -> str:
    return TOO_LITTLE if found.joint is None else DRIFTED if found.is_joint else "steady"


def chance(p_value: float | None) -> str:
    return "" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.2g}"


def column_rows(found: Drift, most: int) -> list[list[str]]:
    def row(each: ColumnDrift) -> list[str]:
        reliance, distance = ("" if share is None else percent(share) for share in (each.reliance, each.distance))
        return [shortened(each.column, 40), each.status, reliance, distance, chance(each.p_value)]

    joint = ["(the columns jointly)", joint_words(found), "", "", chance(found.joint.p_value if found.joint else None)]
    rows = [*map(row, found.columns[:most]), joint, *map(row, found.predictions)]
    return [["column", "status", "reliance", "change", "p-value"], *rows]


def drift_text(found: Drift, findings: list[Finding]) -> str:
    parts = [paragraph(headline(found))]
    if min(found.rows, found.reference_rows) >= FEWEST_ROWS:
        more = f"\n  --json has the other {len(found.columns) - MOST_LISTED:,}." * (len(found.columns) > MOST_LISTED)
        parts += [findings_text(findings), columns(column_rows(found, MOST_LISTED)) + more]
    return "\n\n".join(filter(None, [*parts, "\n".join(map(paragraph, [*score_lines(found), *found.notes]))]))
