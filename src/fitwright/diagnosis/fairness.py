"""How the model treats each group of a sensitive column, and what stands in for that column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fitwright.data.raw import name_key
from fitwright.data.table import Column
from fitwright.diagnosis.association import Binned, association
from fitwright.diagnosis.bins import Bins
from fitwright.diagnosis.curves import MOST_TARGETS, one_number, places_in_lists
from fitwright.diagnosis.rates import FALSE_ALARMS, Rate, Rates
from fitwright.explanation.probe import Probe
from fitwright.explanation.sample import Sample, some_rows
from fitwright.model.meaning import Meaning
from fitwright.problem.cases import Cases
from fitwright.problem.target import NUMBERS, Task

MOST_GROUPS, NUMBER_GROUPS, MOST_CLASSES = 12, 4, 4
FEWEST_ROWS = 20  # on each side of a test
LEAST_GAP, LEAST_RATIO = 0.05, 0.8  # between shares: either makes a difference matter
LEAST_DEVIATIONS = 0.15  # between other means
LEAST_PROXY, MOST_PROXIES = 0.25, 8
TOP_PLACES = 3


@dataclass(frozen=True)
class GroupMeasure:
    name: str
    about: str  # the class or target, if any
    is_share: bool
    rates: tuple[Rate, ...]  # for each group
    apart: tuple[int, ...]  # the groups that differ from the rest, after allowing for the number of tests


@dataclass(frozen=True)
class Audit:
    column: str
    groups: tuple[str, ...]
    rows: tuple[int, ...]
    measures: tuple[GroupMeasure, ...]
    is_used: bool
    proxies: tuple[tuple[str, float], ...]  # inputs, with the strength of their association
    # The shares of rows that have it, or any proxy, among their top reasons.
    as_reason: Rate | None
    proxy_as_reason: Rate | None


@dataclass(frozen=True)
class _Quantity:
    name: str
    about: str
    values: np.ndarray
    among: np.ndarray | bool = True
    is_tested: bool = True  # not so for what the data, and not the model, decides


def audit(probe: Probe, sample: Sample, column: Column, values: np.ndarray, reasons: np.ndarray | None) -> Audit:
    """`reasons` says, for some rows, which of the model's columns are among their top ones."""
    is_few = len(np.unique(values[~np.isnan(values)])) <= MOST_GROUPS
    bins = Bins.of(column, values, MOST_GROUPS if is_few else NUMBER_GROUPS, MOST_GROUPS)
    codes, rates = bins.codes(values), Rates(sample.cases)
    present, sizes = np.unique(codes, return_counts=True)
    masks, quantities = [codes == code for code in present], list(_quantities(probe.model.meaning, sample))
    tests = sum(each.is_tested for each in quantities) * (len(masks) if len(masks) > 2 else 1)
    measures = tuple(
        GroupMeasure(
            each.name,
            each.about,
            each.values.dtype == bool,
            tuple(rates.of(each.values, mask & each.among) for mask in masks),
            tuple(at for at, mask in enumerate(masks) if each.is_tested and _is_apart(rates, each, mask, tests)),
        )
        for each in quantities
    )
    own = [at for at in probe.used if name_key(probe.columns[at].name) == name_key(column.name)]
    proxies = _proxies(probe, sample, column, values)

    def as_reason(columns: list[int]) -> Rate | None:
        if reasons is None or not columns:
            return None
        return Rates(Cases(np.zeros(len(reasons)))).of(reasons[:, columns].sum(axis=1) > 0, np.ones(len(reasons), bool))

    return Audit(
        column.name,
        tuple(bins.label(code, code, values, sample.speller) for code in present),
        tuple(sizes.tolist()),
        measures,
        bool(own),
        tuple((probe.columns[at].name, strength) for at, strength in proxies.items()),
        as_reason(own),
        as_reason(list(proxies)),
    )


def _is_apart(rates: Rates, quantity: _Quantity, mask: np.ndarray, tests: int) -> bool:
    some, others, values = mask & quantity.among, ~mask & quantity.among, quantity.values
    if min(np.count_nonzero(some), np.count_nonzero(others)) < FEWEST_ROWS:
        return False
    gap, p_value = rates.contrast(values, some, others)
    if values.dtype == bool:
        low, high = sorted((values[some].mean(), values[others].mean()))
        matters = abs(gap) >= LEAST_GAP or low < LEAST_RATIO * high
    else:
        matters = abs(gap) >= LEAST_DEVIATIONS * values[some | others].std()
    return bool(matters and p_value * tests < FALSE_ALARMS)


def _quantities(meaning: Meaning, sample: Sample) -> Iterator[_Quantity]:
    cases, answers, labels = sample.cases, sample.answers, meaning.outputs
    if meaning.task is Task.RANKING:
        is_high = places_in_lists(cases, answers) <= TOP_PLACES
        yield _Quantity(f"share in the top {TOP_PLACES}", "", is_high)
        yield _Quantity(f"share of relevant rows in the top {TOP_PLACES}", "", is_high, cases.truth > 0)
        yield _Quantity("mean relevance", "", cases.truth, is_tested=False)
    elif meaning.task in NUMBERS:
        for at, name in enumerate(labels[:MOST_TARGETS]):
            known, one, its = one_number(meaning, cases, answers, at)
            about, misses = name * (len(labels) > 1), its.values - one.truth
            yield _Quantity("mean prediction", about, its.values, known)
            yield _Quantity("actual mean", about, one.truth, known, is_tested=False)
            yield _Quantity("mean absolute error", about, np.abs(misses), known)
            yield _Quantity("prediction less actual", about, misses, known)
            if its.bounds is not None:
                inside = (its.bounds[:, 0] <= one.truth) & (one.truth <= its.bounds[:, 1])
                yield _Quantity("interval coverage", about, inside, known)
    else:
        yield from _of_classes(meaning, sample)


def _of_classes(meaning: Meaning, sample: Sample) -> Iterator[_Quantity]:
    cases, answers, positive = sample.cases, sample.answers, meaning.terms.positive
    assert answers.choices is not None
    is_several = meaning.task is Task.MULTILABEL
    sizes = cases.truth.sum(axis=0) if is_several else np.bincount(cases.truth[cases.truth >= 0])
    for at in np.argsort(-sizes, kind="stable")[:MOST_CLASSES] if positive is None else [positive]:
        has = cases.truth[:, at] > 0 if is_several else cases.truth == at
        given = answers.choices[:, at] if is_several else answers.choices == at
        known, label = True if cases.known is None else cases.known[:, at], meaning.outputs[at]
        yield _Quantity("selection rate", label, given, known)
        yield _Quantity("actual rate", label, has, known, is_tested=False)
        yield _Quantity("false positive rate", label, given, known & ~has)
        yield _Quantity("false negative rate", label, ~given, known & has)
        yield _Quantity("calibration gap", label, answers.values[:, at] - has, known)
    if not is_several:
        yield _Quantity("error rate", "", answers.choices != cases.truth)


def _proxies(probe: Probe, sample: Sample, column: Column, values: np.ndarray) -> dict[int, float]:
    rows = some_rows(len(sample), 20_000)
    sensitive = Binned.of(column, values[rows])
    others = [at for at in probe.used if name_key(probe.columns[at].name) != name_key(column.name)]
    found = {at: association(sensitive, Binned.of(probe.columns[at], sample.cells[rows, at])) for at in others}
    clear = [
        at for at in others if found[at].strength >= LEAST_PROXY and found[at].p_value * len(others) < FALSE_ALARMS
    ]
    return {at: found[at].strength for at in sorted(clear, key=lambda at: -found[at].strength)[:MOST_PROXIES]}
