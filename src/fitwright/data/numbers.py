"""Numbers as people write them: signs, marks, currencies and units."""

import math
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from fitwright.data.table import Column

_CODES = "USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|RUB|TRY|KRW|SGD|HKD"
CURRENCY = rf"(?:US|R|A|C|NZ|HK)?\$|[¢-¥₠-₿]|{_CODES}|kr\.?|zł|Kč|Rs\.?|Fr\."
# Only well-known units may touch the digits: "41B" is a code, not 41 of something.
_TOUCHING = r"%|‰|°[CF]?|kg|mg|km|cm|mm|ml|ms|lbs?|oz|ft|min|kWh?|[KMGT]B|k?m[²³]|km/h|mph"
_WORD = r"(?<= )[^\W\d_]{1,12}[²³23]?(?:/[^\W\d_]{1,6}[²³23]?)?"
_SAME_UNIT = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}

_SHAPE = re.compile(
    rf"(?P<lead>[-+(]?) *(?P<before>{CURRENCY}|%)? *(?P<sign>[-+(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eE][-+]?\d+)?(?P<close>\)?)"
    rf" *(?P<after>{CURRENCY}|{_TOUCHING}|{_WORD})?(?P<trail>[-)]?)"
)
_GROUPS = r"[1-9]\d{{0,2}}(?P<gap>[{0}' ])\d{{3}}(?:(?P=gap)\d{{3}})*"
_INDIAN = r"[1-9]\d?(?:,\d\d)+,\d{3}"
_WITH_POINT = re.compile(rf"(?:\d*|{_GROUPS.format(',')}|{_INDIAN})(?:\.\d*)?")
_WITH_COMMA = re.compile(rf"(?:\d*|{_GROUPS.format('.')})(?:,\d+)?")
_FOR_POINT = str.maketrans("", "", ",' ")
_FOR_COMMA = str.maketrans(",", ".", ".' ")
_LOOKALIKES = str.maketrans("−–‐‑－＋．，％’ʼ\u00a0\u202f\u2009٫٬", "-----+.,%''   .,", "\u200b\u200e\u200f\ufeff")
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_SIMPLE = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
_LONGEST = 64

# These are matched by polars as well as by Python.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
PADDED_CODE = r"^\s*0[0-9]+\s*$"


class Number(NamedTuple):
    """What a text means under each decimal mark, NaN where it cannot be read that way."""

    point: float
    comma: float
    unit: str = ""
    marks: str = ""  # which of "." and "," it holds

    @property
    def is_ambiguous(self) -> bool:
        return self.point < self.comma or self.point > self.comma

    @property
    def proves(self) -> str:
        """The decimal mark that this number shows to be in use, if it shows one."""
        return "." if self.comma != self.comma else "," if self.point != self.point else ""

    def value(self, decimal: str) -> float:
        """The only reading, or if there are two, the one with this decimal mark."""
        return self.comma if (self.proves or decimal) == "," else self.point


def parse_number(text: str) -> Number | None:
    if simple := _SIMPLE.fullmatch(text):
        if simple[1] is None:
            return Number(value := float(text), value)
        if len(simple[1]) != 4:
            return Number(float(text), math.nan, "", ".")
    if not text.isascii():
        text = text.translate(_LOOKALIKES)
    text = text.strip()
    shape = _SHAPE.fullmatch(text) if len(text) <= _LONGEST else None
    if shape is None:
        return None
    lead, before, sign, digits, power, close, after, trail = shape.groups("")
    factor = _SIGNS.get(lead + sign + close + trail)
    if factor is None or (before and after):
        return None
    point = comma = math.nan
    # Nobody groups thousands in front of an exponent, so 1.234E+05 is not ambiguous.
    if _WITH_POINT.fullmatch(digits) and not (power and "," in digits):
        point = factor * float(digits.translate(_FOR_POINT) + power)
    if _WITH_COMMA.fullmatch(digits) and not (power and "." in digits):
        comma = factor * float(digits.translate(_FOR_COMMA) + power)
    if point != point and comma != comma:
        return None
    unit = before or after
    return Number(point, comma, _SAME_UNIT.get(unit.lower(), unit), "." * ("." in digits) + "," * ("," in digits))


def is_same_unit(first: str, second: str) -> bool:
    """Words may differ in case and in the plural, but "m" is neither "M" nor "ms"."""
    if min(len(first), len(second)) < 3:
        return first == second
    return first.lower().removesuffix("s") == second.lower().removesuffix("s")


def cast_numbers(text: pl.Series, column: Column) -> np.ndarray:
    """The cells that are spelled just as the column is, all at once; NaN for the rest."""
    decimal, group = (",", ".") if column.decimal == "," else (".", ",")
    whole = "0|[1-9][0-9]{0,19}" + rf"|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{3}}){{1,5}}" * column.grouped
    number = f"(?:{whole})" + f"(?:[{decimal}][0-9]{{1,20}})?" * (not column.whole)
    if re.fullmatch(CURRENCY, column.unit):
        unit = pl.escape_regex(column.unit)
        number = f"(?:{unit} ?{number}|{number}(?: ?{unit})?)"
    elif column.unit == "%":
        number += "(?: ?%)?"
    elif not column.grouped:
        number += "(?:[eE][+-]?[0-9]{1,2})?"
    cell = digits = pl.first()
    if column.unit:
        digits = digits.str.replace(column.unit, "", literal=True).str.replace(" ", "", literal=True)
    if column.grouped:
        digits = digits.str.replace_all(group, "", literal=True)
    if decimal == ",":
        digits = digits.str.replace(",", ".", literal=True)
    value = pl.when(cell.str.contains(f"^ ?-?{number}$")).then(
        digits.str.strip_prefix(" ").cast(pl.Float64, strict=False)
    )
    return text.to_frame().select(value).to_series().to_numpy(writable=True)
