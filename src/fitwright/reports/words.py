"""Names, numbers and paragraphs as a terminal shows them."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence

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
    "pinball": "pinball loss",
    **{name: name.upper() for name in ("mse", "rmsle", "mape", "smape", "mcc", "qwk", "ndcg", "map", "mrr")},
    "interval_coverage": "inside the 90% interval",
}


def title(name: str) -> str:
    """What follows the first word, such as a depth or a target's name, stays as it is."""
    if name.startswith(OWN):
        return name.removeprefix(OWN)
    word = re.split("[@ ]", name)[0]
    return TITLES.get(word, word.replace("_", " ")) + name.removeprefix(word)


def number(value: float | None) -> str:
    """Four significant digits, with no exponent for sizes that people meet every day."""
    if value is None:
        return "n/a"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.4g}"
    return f"{value:,.{max(3 - math.floor(math.log10(abs(value))), 0)}f}"


def printable(text: str) -> str:
    """A column's name must not be able to steer the terminal."""
    return "".join(letter if letter == "\n" or unicodedata.category(letter) != "Cc" else "?" for letter in text)


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def columns(rows: Sequence[Sequence[str]], numeric: bool = True) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.rjust(width) if numeric and index else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)
