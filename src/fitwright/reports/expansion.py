"""A weighted sum of standardised columns, multiplied out into terms of the user's own values."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

from fitwright.features.basis import BEND, FARTHEST, GAP, HIGH, LEVEL, LOW, RAMP, SCALE, SHIFT, BasisColumns
from fitwright.model.simplicity import Sum
from fitwright.reports.quantities import HIDDEN, Quantity, figure, rounded

RANGES = '"(x from a to b)" is how far x has come from a: 0 below a, b - a above b, and 0 in a gap.'
DAYS = "Distances between dates are in days."
FAR = f"A number more than {FARTHEST} training ranges outside its range counts as if it were that far."
CANCELLED = 1e-5  # of what was added up for a coefficient; less than this is rounding


@dataclass(frozen=True, order=True)
class Factor:
    """A number read from one column, or a condition that is 1 if it holds and 0 otherwise."""

    source: int
    place: int  # among the factors of its source
    text: str
    is_condition: bool = False
    size: float = 1.0  # the most that it reached in training
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Term:
    factors: tuple[Factor, ...]
    weights: tuple[float, ...]  # for each output, rounded

    @property
    def amount(self) -> str:
        powers = Counter(factor.text for factor in self.factors if not factor.is_condition)
        return " × ".join(text if power == 1 else f"{text}^{power}" for text, power in powers.items())

    @property
    def condition(self) -> str:
        texts = [factor.text for factor in self.factors if factor.is_condition]
        return f"if {' and '.join(texts)}" if texts else ""


Pieces = list[tuple[Factor | None, float]]  # a sum of factors times weights, where None is 1


def expanded(model: Sum, columns: list[Quantity], gain: np.ndarray, offset: np.ndarray) -> list[Term]:
    """The constant, and then every term that has a weight."""
    pieces = [_pieces(model.basis, index, columns) for index in range(len(model.basis.sources))]
    inputs = [[index] for index in range(len(pieces))]
    inputs += [[index for index in row if index >= 0] for row in model.products.factors] if model.products else []
    added: defaultdict[tuple[Factor, ...], list[np.ndarray]] = defaultdict(list)
    added[()].append(gain * model.form.bias.astype(np.float64) + offset)
    for indices, weights in zip(inputs, gain * model.form.weights.astype(np.float64), strict=True):
        for choice in product(*(pieces[index] for index in indices)) if weights.any() else ():
            factors = tuple(sorted(factor for factor, _ in choice if factor))
            added[factors].append(weights * math.prod(weight for _, weight in choice))
    order = sorted(added, key=lambda factors: (len(factors), factors))
    terms = [Term(factors, _total(added[factors], factors, abs(gain))) for factors in order]
    return [term for term in terms if not term.factors or any(term.weights)]


def notes(terms: list[Term]) -> list[str]:
    """What a reader must know to work these terms out: first about single columns, then about notation."""
    found = dict.fromkeys(note for term in terms for factor in term.factors for note in factor.notes if note)
    return sorted(found, key=lambda note: (not note.startswith("A gap"), " is held " not in note))


def _total(parts: list[np.ndarray], factors: tuple[Factor, ...], gain: np.ndarray) -> tuple[float, ...]:
    """With enough digits that no term is off by more than a ten-thousandth of the target's spread."""
    needed = 1e-4 * gain / max(math.prod(factor.size for factor in factors), 1e-300)
    totals, sizes = np.sum(parts, axis=0), np.abs(parts).sum(axis=0)
    totals[(np.abs(totals) < CANCELLED * sizes) & (np.abs(totals) < needed)] = 0
    return tuple(map(rounded, totals, np.clip(needed, 1e-11 * np.abs(totals), 1e-2 * np.abs(totals)), strict=True))


def _pieces(basis: BasisColumns, index: int, columns: list[Quantity]) -> Pieces:
    source = int(basis.sources[index])
    column, (low, high, bend, shift, scale) = columns[source], _recipe(basis, index)
    missing = "is a gap or new" if column.levels else "is a gap"
    gap = Factor(source, len(basis.sources), f"{column.name} {missing}", True)
    if basis.kinds[index] == GAP:
        return [(gap, scale), (None, -shift * scale)]
    if basis.kinds[index] == LEVEL:
        level = column.levels[int(low)]
        factor = Factor(source, index, f"{column.name} is {level}", True, notes=(HIDDEN * level.startswith("<"),))
        return [(factor, scale), (None, -shift * scale)]

    start, end, about = column.value(low), column.value(high), (column.note, DAYS * column.is_date)
    is_only = np.count_nonzero((basis.sources == source) & (basis.kinds == RAMP)) == 1
    first, last = column.rounded(start), column.rounded(end)
    if is_only and not bend:
        mean, least, most = column.value(shift), max(start, column.low), min(end, column.high)
        mean *= abs(mean) > 1e-7 * (most - least)  # a standardised column's is 0 but for rounding
        # Measured from a nearby round value, a far-off column such as a year needs no long coefficients.
        is_far = column.is_date or abs(mean) > 5 * (most - least)
        origin = (round(mean) if column.is_date else column.rounded(mean, 1)) if is_far else 0.0
        text = f"({column.name} - {column.written(origin)})".replace(" - -", " + ") if is_far else column.name
        filled = f"A gap in {column.name} counts as {column.written(column.rounded(mean))}."
        held = f"{column.name} is held between {column.written(first)} and {column.written(last)}."
        reach = FAR if start < column.low and end > column.high else held
        size = max(abs(least - origin), abs(most - origin))
        factor = Factor(source, index, text, False, size, (filled, *about, reach))
        return [(factor, scale / column.factor), (None, (origin - mean) * scale / column.factor)]

    text = f"({column.name} from {column.written(first)} to {column.written(last)})"
    if bend:
        text = f"ln(1 + {text} / {figure(rounded(column.factor / bend, 1e-4 * column.factor / bend))})"
        slope, at_start, size = scale, -shift * scale, math.log1p((high - low) * bend)
    else:
        slope, size = scale / column.factor, min(last - first, max(column.high - first, 1e-30))
        at_start = (first - column.value(shift)) * slope
    # In a gap the standardised column is 0, which it is not at the start of its range.
    return [(Factor(source, index, text, False, size, (*about, RANGES)), slope), (None, at_start), (gap, -at_start)]


def _recipe(basis: BasisColumns, index: int) -> list[float]:
    return basis.recipe[[LOW, HIGH, BEND, SHIFT, SCALE], index].tolist()
