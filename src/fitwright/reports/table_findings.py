"""What is wrong with a table, worst first, each with its remedy; and its profile as plain text."""

from collections.abc import Iterator

from fitwright.data.spelling import counted, listing, quote
from fitwright.problem.entities import ENTITIES
from fitwright.problem.screening import COPY, FREE_TEXT, IDENTIFIER, ROW_NUMBER
from fitwright.problem.target import Task
from fitwright.profiling.columns import Summary
from fitwright.profiling.profile import Balance, Profile
from fitwright.profiling.repeats import Repeats
from fitwright.reports.words import Finding, columns, findings_text, paragraph, percent, shortened, worst_first

MOST_GAPS, SOME_GAPS = 0.5, 0.05
IMBALANCE = 10  # the rows of the commonest class over those of the rarest
NEAR_COPY = 0.97
MOST_ALONE, MOST_PRINTED = 3, 60
BLOCKS = " ▁▂▃▄▅▆▇█"


def table_findings(profile: Profile) -> list[Finding]:
    kinds = (_leaks, _repeats, _balance, _outliers, _gaps, _unusable, _near_copies, _readings)
    return worst_first(finding for kind in kinds for finding in kind(profile))


def _leaks(profile: Profile) -> Iterator[Finding]:
    if copies := tuple(name for name, reason in profile.left_out.items() if reason == COPY):
        text = f"The target is copied in {listing(copies)}."
        yield Finding("serious", "leak", text, "fit leaves a copy out. Remove it before using any other tool.", copies)
    for how in dict.fromkeys(profile.suspected_leaks.values()):
        names = tuple(name for name, its in profile.suspected_leaks.items() if its == how)
        text = f"Possible leak: {listing(names)}. Such a column alone gives the target away, {how}."
        remedy = "If it is only known afterwards, --drop it. If it is known in time, --keep it."
        yield Finding("serious", "leak", text, remedy, names)


def _cited(found: Repeats) -> str:
    return "; ".join(" and ".join([", ".join(map(str, rows[:-1])), str(rows[-1])]) for rows in found.examples)


def _repeats(profile: Profile) -> Iterator[Finding]:
    coarse = "The columns are coarse enough for different cases to look alike."
    if (found := profile.contradictions).rows:
        text = (
            f"{found.rows:,} rows have the same inputs as another but a different answer, such as rows {_cited(found)}."
        )
        remedy = "Correct the answers, or add the column that tells such rows apart."
        if found.is_by_chance:
            yield Finding("note", "contradictions", text, f"{coarse} A finer column would lower the error.")
        else:
            yield Finding("serious" if found.rows > 0.02 * profile.rows else "caution", "contradictions", text, remedy)
    if (found := profile.duplicates).rows:
        text = f"Found {counted(found.rows, 'duplicate row')} ({percent(found.rows / profile.rows)}), identifiers aside"
        text += f", such as rows {_cited(found)}."
        remedy = "Remove them if they are accidents. When they are many, fit keeps each with its original in one fold."
        yield Finding(
            "note" if found.is_by_chance else "caution",
            "duplicates",
            text,
            f"{coarse} Keep them." if found.is_by_chance else remedy,
        )


def _balance(profile: Profile) -> Iterator[Finding]:
    if (balance := profile.balance) is None:
        return
    name, labelled = quote(balance.target), profile.rows - balance.blanks
    if balance.task != Task.MULTILABEL and profile.columns[0].distinct < 2:
        yield Finding(
            "serious", "one_answer", f"{name} never varies.", "Add rows with other answers.", (balance.target,)
        )
    elif balance.classes and (largest := labelled if balance.task == Task.MULTILABEL else balance.classes[0][1]):
        label, count = balance.classes[-1]
        if largest >= IMBALANCE * count:
            text = f"{name} is imbalanced: {quote(label)} has {counted(count, 'row')} ({percent(count / labelled)})."
            remedy = "Do not go by accuracy. Say what errors cost with --cost, or pass --criterion f1. Do not resample."
            yield Finding("caution", "imbalance", text, remedy, (balance.target,))
    if balance.blanks:
        text = f"{name} is blank in {counted(balance.blanks, 'row')} ({percent(balance.blanks / profile.rows)})."
        yield Finding("note", "unlabelled", text, "fit learns from them if that helps, and says which to label.")


def _outliers(profile: Profile) -> Iterator[Finding]:
    found = [
        (each.name, each.outliers) for each in profile.columns if each.outliers and each.name not in profile.left_out
    ]
    found.sort(key=lambda pair: (not pair[1].marker, -pair[1].count))
    for name, far in found[:MOST_ALONE]:
        usual = "the others, which run from {} to {}".format(*far.usual)
        if far.marker:
            text = f"{quote(name)} is {far.marker} in {far.count:,} rows, far from {usual}."
            yield Finding("caution", "outliers", text, 'If that stands for "unknown", name it with --missing.', (name,))
        else:
            rows = f"row{'s' * (len(far.rows) > 1)} {', '.join(map(str, far.rows))}"
            text = f"{quote(name)} has {counted(far.count, 'value')} far from {usual}: see {rows}."
            yield Finding("caution", "outliers", text, "Correct any slip, or state the range with --valid.", (name,))
    if names := tuple(name for name, _ in found[MOST_ALONE:]):
        text = f"There are outliers in {listing(names)} too."
        yield Finding("note", "outliers", text, "Correct any slip, or state the ranges with --valid.", names)


def _gaps(profile: Profile) -> Iterator[Finding]:
    target = profile.balance and profile.balance.target
    found = [each for each in profile.columns if each.name not in profile.left_out and each.name != target]
    shares = {each.name: each.gaps / profile.rows for each in sorted(found, key=lambda each: -each.gaps)}
    bands = (
        ("caution", MOST_GAPS, 1, "Over half", "Find out why. --max-column-gaps 0.5 leaves such columns out."),
        ("note", SOME_GAPS, MOST_GAPS, "Part", "fit learns from gaps as they are. To fill them, use --impute."),
    )
    for severity, low, high, part, remedy in bands:
        if names := tuple(name for name, share in shares.items() if low < share <= high):
            text = f"{part} of {listing(names)} is blank ({'up to ' * (len(names) > 1)}{percent(shares[names[0]])})."
            yield Finding(severity, "gaps", text, remedy, names)


def _unusable(profile: Profile) -> Iterator[Finding]:
    for reason in dict.fromkeys(each for each in profile.left_out.values() if each != COPY):
        names = tuple(name for name, its in profile.left_out.items() if its == reason)
        if reason == ENTITIES:
            text = f"{listing(names)} seems to name entities that have several rows each."
            remedy = "A random split would flatter a score. fit takes it as the --group."
            yield Finding("caution", "entities", text, remedy, names)
        else:
            can_keep = reason in (IDENTIFIER, FREE_TEXT, ROW_NUMBER)
            remedy = "fit leaves such columns out" + ", unless you --keep them" * can_keep + "."
            yield Finding("note", "unusable", f"Of no use for learning ({reason}): {listing(names)}.", remedy, names)


def _near_copies(profile: Profile) -> Iterator[Finding]:
    if pairs := [pair.columns for pair in profile.relations.pairs if pair.strength >= NEAR_COPY]:
        told = "; ".join(map(listing, pairs[:MOST_ALONE]))
        more = f"; and {counted(len(pairs) - MOST_ALONE, 'more pair')}" * (len(pairs) > MOST_ALONE)
        remedy = "They share their importance in a model. If one is derived from the other, --drop it."
        names = tuple(dict.fromkeys(name for pair in pairs for name in pair))
        yield Finding("note", "near_copies", f"One column nearly fixes the other: {told}{more}.", remedy, names)


def _readings(profile: Profile) -> Iterator[Finding]:
    if names := tuple(each.name for each in profile.columns if each.has_infinity):
        text = f"Infinite values in {listing(names)} are read as gaps."
        yield Finding("caution", "unreadable", text, "Look for a division by zero where they were made.", names)
    for note in profile.notes:
        if note.startswith("Made gaps of"):
            yield Finding("caution", "unreadable", note, "Correct them, or name markers of a gap with --missing.")
        elif "--merge" in note or "--kind" in note:
            text, _, remedy = note.rpartition(". ")
            yield Finding("caution", "spelling", f"{text}.", remedy)


def other_notes(profile: Profile, findings: list[Finding]) -> list[str]:
    return [note for note in profile.notes if not any(note.startswith(each.text) for each in findings)]


def headline(profile: Profile) -> str:
    balance: Balance | None = profile.balance
    target = f" The target is {quote(balance.target)} ({balance.task})." if balance else ""
    return f"{counted(profile.rows, 'row')} and {counted(len(profile.columns), 'column')}.{target}"


def gist(column: Summary, rows: int) -> str:
    if column.levels:
        return ", ".join(f"{shortened(label, 14)} {percent(count / rows)}" for label, count in column.levels[:3])
    told = dict(column.words)
    return f"{told['least']} to {told['greatest']}, median {told['median']}" if "median" in told else ""


def _sparkline(counts: tuple[int, ...]) -> str:
    step = -(-len(counts) // 12) or 1
    sums = [sum(counts[start : start + step]) for start in range(0, len(counts), step)]
    return "".join(BLOCKS[-(-8 * each // max(sums))] for each in sums)


def profile_text(profile: Profile, findings: list[Finding]) -> str:
    rows = [["column", "kind", "gaps", "values", "", ""]]
    for each in profile.columns[:MOST_PRINTED]:
        gaps = percent(each.gaps / profile.rows) * bool(each.gaps)
        about = shortened(gist(each, profile.rows), 50)
        rows.append(
            [shortened(each.name, 24), each.kind, gaps, f"{each.distinct:,}", _sparkline(each.histogram), about]
        )
    hidden = len(profile.columns) - MOST_PRINTED
    parts = [
        paragraph(f"{profile.name}: {headline(profile)}"),
        findings_text(findings) or "  Nothing seems wrong.",
        columns(rows, numeric=False) + f"\n  and {hidden:,} more, which --out and --json list" * (hidden > 0),
    ]
    for words, pairs in (
        ("with the target", profile.relations.with_target),
        ("between columns", profile.relations.pairs),
    ):
        named = (
            f"{listing(pair.columns[: 1 + (pairs is profile.relations.pairs)])} {pair.strength:.2f}"
            for pair in pairs[:5]
        )
        parts += [paragraph(f"Strongest associations {words}, from 0 to 1: {'; '.join(named)}.")] * bool(pairs)
    return "\n\n".join(filter(None, [*parts, "\n".join(map(paragraph, other_notes(profile, findings)))]))
