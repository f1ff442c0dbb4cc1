"""A segment in words: a short rule, and its typical values beside everyone's."""

from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller, measure
from fitwright.data.spelling import quote
from fitwright.data.table import Column, Table
from fitwright.diagnosis.bins import Bins

MOST_CONDITIONS, LEAST_GAIN = 3, 0.02
MOST_TRAITS, MOST_COLUMNS = 12, 200


@dataclass(frozen=True)
class Trait:
    column: str
    typical: str
    overall: str
    size: float  # of the difference, from -1 to 1: in rank for a number, and in share for a level


@dataclass(frozen=True)
class Profile:
    share: float
    rule: str
    coverage: float  # the share of the segment that meets the rule
    purity: float  # the share of those who meet it that are in the segment
    traits: tuple[Trait, ...]  # the most telling first


def profiles_of(table: Table, labels: np.ndarray, count: int, speller: Speller) -> tuple[Profile, ...]:
    """The rows are in the speller's order."""
    sizes = np.bincount(labels, minlength=count)
    traits = [_traits(column, table.values[column.name], labels, count, speller) for column in table.schema.columns]
    telling = np.argsort([-max(abs(each.size) for each in its) for its in traits], kind="stable")[:MOST_COLUMNS]
    bins = [Bins.of(column, table.values[column.name], 24) for column in (table.schema.columns[at] for at in telling)]
    codes = [each.codes(table.values[each.column.name]) for each in bins]
    found = []
    for group in range(count):
        conditions, meets = _rule(bins, codes, labels == group) if count > 1 else ([], labels >= 0)
        words = [
            f"{quote(bins[at].column.name)} is "
            f"{bins[at].label(first, last, table.values[bins[at].column.name], speller)}"
            for at, first, last in conditions
        ]
        both = np.count_nonzero(meets & (labels == group))
        own = sorted((its[group] for its in traits), key=lambda each: -abs(each.size))[:MOST_TRAITS]
        shares = sizes[group] / len(labels), both / max(sizes[group], 1), both / max(meets.sum(), 1)
        found.append(Profile(float(shares[0]), " and ".join(words), float(shares[1]), float(shares[2]), tuple(own)))
    return tuple(found)


def _traits(column: Column, values: np.ndarray, labels: np.ndarray, count: int, speller: Speller) -> list[Trait]:
    known = ~np.isnan(values)
    cells, groups, found = values[known], labels[known], []
    ordered = np.sort(cells)
    ranks = (np.searchsorted(ordered, cells) + np.searchsorted(ordered, cells, "right")) / len(cells) - 1
    everyone = np.bincount(cells.astype(np.intp)) / len(cells) if column.levels else ordered[len(ordered) // 2]
    for group in range(count):
        own = groups == group
        if not own.any():
            found.append(Trait(column.name, "blank", "", 0.0))
        elif column.levels:
            shares = np.bincount(cells[own].astype(np.intp), minlength=len(everyone)) / own.sum()
            level = int((shares - everyone + 1e-6 * shares).argmax())
            name = speller.value(column, values, float(level))
            found.append(
                Trait(
                    column.name,
                    f"{name}: {shares[level]:.0%}",
                    f"{everyone[level]:.0%}",
                    float(shares[level] - everyone[level]),
                )
            )
        else:
            middle = np.sort(cells[own])[own.sum() // 2]
            found.append(
                Trait(
                    column.name,
                    measure(column, middle, 3),
                    measure(column, float(everyone), 3),
                    float(ranks[own].mean()),
                )
            )
    return found


def _rule(
    bins: list[Bins], codes: list[np.ndarray], is_member: np.ndarray
) -> tuple[list[tuple[int, int, int]], np.ndarray]:
    """Conditions are added while they raise the F score. The first favour coverage, which none can win back."""
    meets, conditions, members = np.ones(len(is_member), bool), list[tuple[int, int, int]](), is_member.sum()
    for emphasis in np.linspace(3, 1, MOST_CONDITIONS):
        best, rows = (0.0, 0.0, 0, 0, 0), np.flatnonzero(meets)
        for at, (its, column) in enumerate(zip(bins, codes, strict=True)):
            if any(at == used for used, _, _ in conditions):
                continue
            firsts, lasts = np.triu_indices(its.gap) if its.is_ordered else (np.arange(len(its.starts)),) * 2
            counts, hits = (
                np.append(0, np.bincount(column[rows], each, its.gap + 1).cumsum()) for each in (None, is_member[rows])
            )
            met, right = counts[lasts + 1] - counts[firsts], hits[lasts + 1] - hits[firsts]
            # One bound reads more easily than two.
            scores = (1 + emphasis) * right / (emphasis * members + met + 1e-9) - 0.01 * (
                (firsts > 0) & (lasts < its.gap - 1) & its.is_ordered
            )
            if len(scores) and scores[top := int(scores.argmax())] > best[0]:
                best = (scores[top], 2 * right[top] / (members + met[top]), at, int(firsts[top]), int(lasts[top]))
        if best[1] < 2 * np.count_nonzero(meets & is_member) / (members + meets.sum()) + LEAST_GAIN:
            continue
        conditions.append(best[2:])
        meets &= (codes[best[2]] >= best[3]) & (codes[best[2]] <= best[4])
    return conditions, meets
