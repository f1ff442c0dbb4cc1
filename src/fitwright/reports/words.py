"""Names, numbers and paragraphs as a terminal shows them."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fitwright.problem.criteria import OWN

WIDTH = 100
TITLES = {
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "hamming_loss": "Hamming loss",
    "brier": "Brier score",
    "median_ae": "median absolute error",
    "cost": "cost a row",
    "relative_error": "absolute error in deviations of each target",
    "pinball": "pinball loss",
    **{name: name.upper() for name in ("mse", "rmsle", "mape", "mase", "smape", "mcc", "qwk", "ndcg", "map", "mrr")},
    "interval_coverage": "inside the 90% interval",
}


SEVERITIES = ("serious", "caution", "note")


@dataclass(frozen=True)
class Finding:
    severity: str
    kind: str  # a short name that programs can rely on
    text: str
    remedy: str
    columns: tuple[str, ...] = ()


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda each: SEVERITIES.index(each.severity))


def findings_text(findings: Sequence[Finding]) -> str:
    indent = " " * 11
    return "\n".join(paragraph(f"  {each.severity:<8} {each.text} {each.remedy}", indent) for each in findings)


def title(name: str) -> str:
    """What follows the first word, such as a depth or a target's name, stays as it is."""
    if name.startswith(OWN):
        return name.removeprefix(OWN)
    word = re.split("[@ ]", name)[0]
    return TITLES.get(word, word.replace("_", " ")) + name.removeprefix(word)


def number(value: float | None) -> str:
    """Four significant digits, with no exponent for sizes that people meet every day."""
    if value is None or math.isnan(value):
        return "n/a"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.4g}"
    return f"{value:,.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def percent(share: float) -> str:
    """Never rounded to nothing or to all, unless it is."""
    if not math.isfinite(share):
        return "n/a"
    places = 1 if 0 < abs(share) < 0.095 or 0.995 <= share < 1 else 0
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.{places}%}"


def roughly(share: float) -> str:
    return "most or all" if share > 0.8 else f"about {max(round(share, 1), 0.1):.0%}"


def width_of(text: str) -> int:
    """In the cells of a terminal."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def shortened(text: str, most: int = 60) -> str:
    """On one line. The middle goes, since long names often differ only at the end."""
    text = text if len(text) <= 2 * most else text[:most] + text[-most:]
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if width_of(text) <= most:
        return text
    kept = next(count for count in range(most - 1, 0, -1) if width_of(_ends(text, count)) <= most or count == 1)
    return _ends(text, kept)


def _ends(text: str, count: int) -> str:
    return f"{text[: count - count // 3]}…{text[len(text) - count // 3 :]}"


def printable(text: str) -> str:
    """A column's name must not be able to steer the terminal."""
    return "".join(letter if letter == "\n" or unicodedata.category(letter) != "Cc" else "?" for letter in text)


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def columns(rows: Sequence[Sequence[str]], numeric: bool = True) -> str:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            (str.rjust if numeric and index else str.ljust)(cell, width + len(cell) - width_of(cell))
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
