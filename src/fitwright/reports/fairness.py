"""An audit of groups, in words and as a table."""

from fitwright.data.spelling import listing, quote
from fitwright.diagnosis.fairness import FEWEST_ROWS, Audit, GroupMeasure
from fitwright.diagnosis.rates import Rate
from fitwright.explanation.reasons import TOP
from fitwright.reports.words import Finding, columns, number, paragraph, percent, shortened

ACTUALS = {"selection rate": "actual rate", "mean prediction": "actual mean"}
MOST_LINES = 40


def measure_name(measure: GroupMeasure) -> str:
    return measure.name + (f" ({quote(measure.about)})" if measure.about else "")


def amount(measure: GroupMeasure, value: float) -> str:
    if measure.name == "calibration gap" and value == value:
        return f"{100 * value:+.1f}%"
    return percent(value) if measure.is_share else number(value)


def with_interval(measure: GroupMeasure, rate: Rate) -> str:
    if rate.low != rate.low:
        return amount(measure, rate.value)
    return f"{amount(measure, rate.value)} ({amount(measure, rate.low)} to {amount(measure, rate.high)})"


def use_lines(audit: Audit) -> list[str]:
    """Whether the column reaches the model, directly or through others."""

    def often(rate: Rate) -> str:
        interval = f"{percent(rate.low)} to {percent(rate.high)}"
        return f"among the top {TOP} reasons in {percent(rate.value)} of {rate.rows} sampled rows ({interval})"

    name = quote(audit.column)
    lines = [f"The model does not read {name}, so it is never a reason."]
    if audit.is_used:
        lines = [f"The model reads {name}." + (f" It is {often(audit.as_reason)}." if audit.as_reason else "")]
    if not audit.proxies:
        return [*lines, "No other single column is a proxy for it."]
    proxies = ", ".join(f"{quote(column)} ({strength:.2f})" for column, strength in audit.proxies)
    reason = f" One of them is {often(audit.proxy_as_reason)}." if audit.proxy_as_reason else ""
    return [*lines, f"Proxies for it, with their association from 0 to 1: {proxies}.{reason}"]


def audit_findings(audit: Audit) -> list[Finding]:
    found, name, gaps = [], quote(audit.column), []
    for measure in (each for each in audit.measures if each.apart):
        known = [at for at, rate in enumerate(measure.rates) if rate.rows >= FEWEST_ROWS]
        known = known if len(known) > 1 else [at for at, rate in enumerate(measure.rates) if rate.rows]
        ends = [pick(known, key=lambda at: measure.rates[at].value) for pick in (min, max)]
        sides = (f"{amount(measure, measure.rates[at].value)} for {quote(audit.groups[at])}" for at in ends)
        gaps.append(f"the {measure_name(measure)} is {' against '.join(sides)}")
        if actual := next(
            (each for each in audit.measures if (each.name, each.about) == (ACTUALS.get(measure.name), measure.about)),
            None,
        ):
            gaps[-1] += f", where the truth is {' and '.join(amount(actual, actual.rates[at].value) for at in ends)}"
    if gaps:
        text = f"The groups of {name} fare differently: {'; '.join(gaps[:3])}."
        remedy = "Check whether the labels and the columns behind the gap are fair grounds before you use the model."
        found.append(Finding("caution", "group_gap", text, remedy, (audit.column,)))
    if audit.proxies:
        proxies = tuple(column for column, _ in audit.proxies)
        text = f"{name} can be partly worked out from {listing(proxies)}."
        found.append(Finding("note", "proxy", text, f"Dropping {name} alone does not hide it from the model.", proxies))
    return found


def audit_text(audit: Audit) -> str:
    rows = [["", "group", "rows", "value (95% interval)", ""]]
    room = sorted(audit.measures, key=lambda each: not each.apart)[: max(MOST_LINES // len(audit.groups), 1)]
    for measure in (each for each in audit.measures if any(each is other for other in room)):
        rows += [
            [
                "" if at else shortened(measure_name(measure), 36),
                shortened(group, 20),
                f"{rate.rows:,}",
                with_interval(measure, rate),
                "differs" * (at in measure.apart),
            ]
            for at, (group, rate) in enumerate(zip(audit.groups, measure.rates, strict=True))
        ]
    hidden = len(audit.measures) - len(room)
    more = [f"The report and --json have {hidden} more of these measures."] * bool(hidden)
    told = "\n".join(map(paragraph, [*more, *use_lines(audit)]))
    return f"By {quote(audit.column)}, on held-out rows:\n{columns(rows, numeric=False)}\n{told}"
