"""Several values in one option, as in `country:US=U.S.,USA`. Double quotes protect a value that holds a mark."""

import re
import shlex
from collections.abc import Iterable

_QUOTED = r'\s*"((?:[^"]|"")*)"\s*'


def cut(text: str, mark: str) -> tuple[str, str | None]:
    """The value before the first mark, and the text after it; None if there is no mark."""
    if quoted := re.match(rf"{_QUOTED}({re.escape(mark)}|\Z)", text):
        return quoted[1].replace('""', '"'), text[quoted.end() :] if quoted[2] else None
    head, found, rest = text.partition(mark)
    return head.strip(), rest if found else None


def split_values(text: str) -> list[str]:
    """The values between commas, less any that are empty."""
    values = []
    rest: str | None = text
    while rest is not None:
        value, rest = cut(rest, ",")
        values.append(value)
    return list(filter(None, values))


def merge_flag(column: str, kept: str, others: Iterable[str]) -> str:
    """The option as it would be typed into a shell."""
    text = f"{_protected(column, ':')}:{_protected(kept, '=')}={','.join(_protected(each, ',') for each in others)}"
    return "--merge " + (shlex.quote(text) if re.search(r'["$`\\!]', text) else f'"{text}"')


def _protected(value: str, mark: str) -> str:
    is_plain = mark not in value and not value.startswith('"') and value == value.strip()
    return value if is_plain else '"' + value.replace('"', '""') + '"'
