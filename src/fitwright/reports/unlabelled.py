"""Segments, components, anomalies and chosen columns in words."""

from fitwright.data.spelling import counted, listing, quote
from fitwright.reports.words import columns, number, paragraph, percent, shortened
from fitwright.unlabelled.choosing import SEPARATED, STABLE
from fitwright.unlabelled.detector import DetectorModel
from fitwright.unlabelled.partitions import TITLES
from fitwright.unlabelled.profiles import Profile
from fitwright.unlabelled.reduction import TSNE, Loading, ReductionModel
from fitwright.unlabelled.rows import Source
from fitwright.unlabelled.segments import SegmentModel, Tried

LEAST_TRAIT, LEAST_LOADING = 0.15, 0.3
MOST_SEGMENTS, MOST_COORDINATES = 12, 10


def source_line(source: Source) -> str:
    return f"{counted(source.rows, 'row')} and {counted(len(source.schema.columns), 'column')}"


def sample_lines(source: Source, what: str) -> list[str]:
    told = f"{what} a random sample of {source.sampled:,} rows. Every row still gets an answer."
    return [told] * (source.sampled < source.rows)


def method_words(tried: Tried) -> str:
    return TITLES[tried.method] + ", with pieces joined where no valley parts them" * tried.is_joined


def segments_verdict(model: SegmentModel) -> list[str]:
    if not (chosen := model.chosen):
        return [
            "There are no clusters: no split of these rows is both separated and stable, so all are in one segment.",
            "To slice them into groups anyway, pass --clusters N.",
        ]
    lines = [f"Found {counted(len(model.profiles), 'segment')}, by {method_words(chosen)}."]
    if chosen.kind == SEPARATED:
        lines.append("The rows thin out between any two of them.")
    else:
        lines.append("Some of them run into one another, so take their borders as a convenience.")
    if chosen.stability is not None:
        doubt = " That is too little to rely on." * (chosen.stability < STABLE[chosen.kind])
        lines[-1] += f" On resampled rows they come again with an overlap of {percent(chosen.stability)}.{doubt}"
    return lines


def rule_words(profile: Profile) -> str:
    if not profile.rule:
        return "No short rule describes it."
    return (
        f"{profile.rule} (true of {percent(profile.coverage)} of it; {percent(profile.purity)} of such rows are in it)."
    )


def trait_words(profile: Profile) -> str:
    told = [
        f"{shortened(each.column, 40)} {each.typical} against {each.overall}"
        for each in profile.traits[:3]
        if abs(each.size) >= LEAST_TRAIT and each.typical != each.overall
    ]
    return f"Typical: {'; '.join(told)}." * bool(told)


def segments_text(model: SegmentModel) -> str:
    lead = [
        f"From {source_line(model.source)}.",
        *segments_verdict(model),
        *sample_lines(model.source, "The method was chosen on"),
    ]
    parts = ["\n".join(map(paragraph, lead))]
    for at, profile in enumerate(model.profiles[:MOST_SEGMENTS] if model.chosen else ()):
        lines = [f"{at + 1:>3}  {percent(profile.share):>4}  {rule_words(profile)}", " " * 11 + trait_words(profile)]
        parts.append("\n".join(paragraph(line, " " * 11) for line in lines if line.strip()))
    hidden = len(model.profiles) - MOST_SEGMENTS
    return "\n\n".join(parts + [f"And {hidden} smaller ones, which the report shows."] * (hidden > 0))


def loading_name(loading: Loading) -> str:
    return f"{loading.column} = {loading.level}" if loading.level else loading.column


def strongest(model: ReductionModel, at: int, most: int) -> list[Loading]:
    return sorted(model.loadings, key=lambda each: -abs(each.correlations[at]))[:most]


def reduction_verdict(model: ReductionModel) -> list[str]:
    count = len(model.names)
    if model.method == TSNE:
        return [
            f"A t-SNE map in {count} dimensions, with a trustworthiness of {number(model.neighbourly)} (1 is best).",
            "Rows that are near on it are alike. The sizes of its islands, and the gaps between them, mean little.",
        ]
    noun, verb = model.names[0].partition("_")[0], "account" + "s" * (count == 1)
    stand = "component stands" if model.above_noise < 2 else "components stand"
    noise = f"Against shuffled columns, {model.above_noise or 'no'} principal {stand} out."
    return [f"{counted(count, noun).capitalize()} {verb} for {percent(sum(model.shares))} of the variance.", noise]


def reduction_text(model: ReductionModel) -> str:
    lead = [
        f"From {source_line(model.source)}.",
        *reduction_verdict(model),
        *sample_lines(model.source, "It was fitted on"),
    ]
    rows = [["", "variance", "goes with (correlation)"]]
    for at, name in enumerate(model.names[:MOST_COORDINATES]):
        top = [each for each in strongest(model, at, 3) if abs(each.correlations[at]) >= LEAST_LOADING]
        words = ", ".join(f"{shortened(loading_name(each), 20)} {each.correlations[at]:+.2f}" for each in top)
        rows.append([name, percent(model.shares[at]) if model.shares else "", words])
    return "\n".join(map(paragraph, lead)) + f"\n\n{columns(rows, numeric=False)}"


def detector_verdict(model: DetectorModel) -> list[str]:
    rate, threshold = percent(model.false_alarms), number(model.threshold)
    if model.is_clean:
        return [
            "The rows were taken to be clean. "
            f"About {rate} of new ordinary rows will score above {threshold}, and be flagged."
        ]
    lines = [
        f"Flagged {percent(model.flagged)} of the rows: those that score above {threshold}, "
        f"which aims at {rate} of ordinary rows."
    ]
    if model.flagged > 1.5 * max(model.false_alarms, 1 / model.source.sampled):
        return [*lines, "A crowd of rows lies well apart from the rest, and all of it is flagged."]
    return [*lines, "No crowd of rows lies apart, so these are merely the oddest, and may all be ordinary."]


def detector_text(model: DetectorModel) -> str:
    lead = [
        f"From {source_line(model.source)}.",
        *detector_verdict(model),
        *sample_lines(model.source, "Distances are to"),
    ]
    if blamed := [f"{quote(name)} ({percent(share)})" for name, share in list(model.culprits.items())[:5]]:
        lead.append(f"The first reason is most often {', '.join(blamed)}.")
    return "\n".join(map(paragraph, lead))


def left_out_lines(left_out: dict[str, str]) -> list[str]:
    reasons: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        reasons.setdefault(reason, []).append(name)
    return [f"Left out ({reason}): {listing(names, 20)}." for reason, names in reasons.items()]
