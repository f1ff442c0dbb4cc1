"""Telling a source's decimal mark and date order from its cells, or saying that they cannot be told."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from fitwright.data.cells import listed
from fitwright.data.numbers import Number, parse_number
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import quote
from fitwright.data.table import DATE_ORDERS
from fitwright.data.times import Moment, parse_time
from fitwright.errors import InputError

_WITNESS_COLUMNS = 60
_WITNESS_ROWS = 100
# A date that fits no order but another may be a slip. More than this share means that orders are mixed.
_SLIP_SHARE = 0.02


@dataclass(frozen=True)
class Conventions:
    """Settles a column by the user's option, then by its own cells, then by the other columns."""

    raw: RawTable
    options: ReadOptions

    @cached_property
    def _witnesses(self) -> list[list[str]]:
        heads = (listed(cells[:_WITNESS_ROWS]) for cells in islice(self.raw.columns.values(), _WITNESS_COLUMNS))
        return [[cell for cell in head if isinstance(cell, str) and cell] for head in heads]

    @cached_property
    def _proved_marks(self) -> set[str]:
        proved: set[str] = set()
        for cells in self._witnesses:
            numbers = [number for number in map(parse_number, cells) if number]
            if len(numbers) >= 0.8 * len(cells):
                proved.update(mark for mark, _ in decimal_votes(numbers).most_common(1))
        return proved

    def file_decimal(self, mark: str) -> str:
        """The decimal mark for a column whose cells, all like 1.234 or all like 1,234, do not tell."""
        proved, separator = self._proved_marks, self.raw.separator
        if self.options.decimal or proved == {mark}:
            return self.options.decimal or mark
        if proved == {","} and separator in (",", None):
            return ""  # among commas, "1,2" may as well be a list
        if len(proved) == 1:
            return min(proved)
        # Semicolons separate cells where commas are decimal, and only there do dots group thousands.
        if mark == ("," if separator == ";" else "."):
            return mark
        return "." if not proved and separator in (",", None) else ""

    def decimal(self, name: str, numbers: dict[str, Number]) -> str:
        """The decimal mark of a column, given its different cells; empty if it has no need of one."""
        if self.options.decimal:
            return self.options.decimal
        votes = decimal_votes(numbers.values())
        mark = max(sorted(votes), key=votes.__getitem__, default="")
        in_doubt = [cell for cell, number in numbers.items() if number.is_ambiguous and number.marks != mark]
        if not in_doubt or len(votes) == 1:
            return mark
        cell = min(in_doubt)
        number = numbers[cell]
        if not votes and (mark := self.file_decimal(number.marks)):
            return mark
        raise InputError(
            f"Column {quote(name)} holds {quote(cell)}{self._where(name, cell)}, which is "
            f"{number.point:g} with a decimal point and {number.comma:g} with a decimal comma, and nothing "
            'shows which is meant. Pass --decimal "." or --decimal ",".'
        )

    def date_order(self, name: str, moments: dict[str, Moment]) -> str:
        """The date order of a column, given its different cells; empty if it has no need of one."""
        moments = {cell: moment for cell, moment in moments.items() if moment.mark}
        if not moments or self.options.date_order:
            return self.options.date_order or ""
        orders = fitting_orders(list(moments.values()))
        if len(orders) == 1:
            return orders[0]
        ambiguous = [cell for cell, moment in moments.items() if len(set(moment.likely().values())) > 1]
        if not ambiguous:
            return ""
        witnessed = (fitting_orders(_ordered_dates(cells)) for cells in self._witnesses)
        shown = {found[0] for found in witnessed if len(found) == 1} & set(orders)
        if len(shown) == 1:
            return shown.pop()
        cell = min(ambiguous)
        choices = list(moments[cell].likely())
        problem = "no other date shows which" if orders else "the other dates mix the orders"
        raise InputError(
            f"Column {quote(name)} holds the date {quote(cell)}{self._where(name, cell)}, which may be "
            f"{' or '.join(DATE_ORDERS[order] for order in choices)}, and {problem}. "
            f"Pass --date-order {' or '.join(choices)}."
        )

    def _where(self, name: str, cell: Any) -> str:
        cells = listed(self.raw.columns[name])
        row = next(row for row, other in enumerate(cells) if isinstance(other, str) and other == cell)
        return f" on {self.raw.place(row)} of {self.raw.name}"


def decimal_votes(numbers: Iterable[Number]) -> Counter[str]:
    return Counter(mark for number in numbers if (mark := number.proves))


def _ordered_dates(cells: list[str]) -> list[Moment]:
    return [moment for moment in map(parse_time, cells) if moment and moment.mark]


def fitting_orders(moments: list[Moment]) -> list[str]:
    """The orders under which the most dates can be read, provided that is nearly all of them."""
    fits = Counter(order for moment in moments for order in moment.readings())
    most = max(fits.values(), default=0)
    if not most or len(moments) - most > _SLIP_SHARE * len(moments):
        return []
    orders = [order for order in DATE_ORDERS if fits[order] == most]
    marks = {moment.mark for moment in moments}
    if marks == {"."} and "dmy" in orders:
        return ["dmy"]
    return [order for order in orders if order != "ymd" or "-" in marks] or orders
