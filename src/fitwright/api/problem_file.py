"""A problem stated in a TOML file, as keywords for `fit`."""

import difflib
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from fitwright.cleaning.plan import KEYWORDS, cleaning_from
from fitwright.data.encoding import detect_encoding
from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.problem.problem import DIRECTIONS
from fitwright.problem.validation import Method

PathLike = str | os.PathLike[str]

MOST_BYTES = 4 << 20
VALIDATIONS = tuple(method.value for method in Method)


class Shape(NamedTuple):
    accepted: Any
    wanted: str  # in words, with an example


_Value = str | int | float | bool
_COLUMN = Shape(str, 'the name of a column in quotes, such as "price"')
_COLUMNS = Shape(str | list[str], 'a name in quotes or a list of them, such as ["id", "price"]')
_TEXT = Shape(str, "text in quotes")
_WHOLE = Shape(int, "a whole number without quotes, such as 5")
_NUMBER = Shape(float, "a number without quotes, such as 2.5")
_SWITCH = Shape(bool, "true or false")

TABLES: dict[str, dict[str, Shape]] = {
    "given": {
        "drop": _COLUMNS,
        "keep": _COLUMNS,
        "weight": _COLUMN,
        "group": _COLUMN,
        "time": _COLUMN,
        "query": _COLUMN,
        "sensitive": _COLUMNS,
        "key": _COLUMNS,
        "event_time": _COLUMNS,
        "cutoff": Shape(str, 'a column or a date in quotes, such as "2025-03-31"'),
        "sheet": Shape(str | int, "a name in quotes, or a position from 1"),
        "encoding": _TEXT,
        "separator": _TEXT,
        "header_row": _WHOLE,
        "decimal": _TEXT,
        "date_order": _TEXT,
        "kinds": Shape(dict[str, str], 'columns with their kinds, such as { postcode = "category" }'),
        "missing": Shape(str | float | list[str | float], 'a list of markers, such as ["unknown", -999]'),
        "exact_spelling": _SWITCH,
    },
    "find": {
        "target": _COLUMNS,
        "task": _TEXT,
        "horizon": Shape(float | str, 'a number, or a span in quotes such as "90d"'),
        "order": Shape(list[_Value], 'a list of the classes from least to greatest, such as ["low", "high"]'),
        "monotone": Shape(
            dict[str, Literal[tuple(DIRECTIONS)]],  # type: ignore[misc]
            'columns with "up", "down" or "either", such as { age = "up" }',
        ),
    },
    "criterion": {
        "name": _TEXT,
        "cost": Shape(
            dict[str, float | str | dict[str, float | str]],
            'an amount for each true and predicted class, such as { "bad:good" = 5 }',
        ),
        "under": _NUMBER,
        "over": _NUMBER,
        "loss": Shape(list[tuple[float, float]], "a list of [error, cost] points, such as [[-1, 3], [0, 0], [1, 1]]"),
        "quantile": Shape(float | list[float], "a number or a list of them, such as [0.1, 0.9]"),
    },
    "validation": {
        "method": Shape(Literal[VALIDATIONS], f"one of {', '.join(map(quote, VALIDATIONS))}"),
        "folds": _WHOLE,
        "repeats": _WHOLE,
        "gap": Shape(float | str, 'a number, or a span in quotes such as "7d"'),
        "test": Shape(str, 'the name of a file in quotes, such as "test.csv"'),
        "holdout": Shape(float, "a share of the rows, such as 0.2"),
    },
    "cleaning": dict.fromkeys(KEYWORDS, Shape(Any, "")),  # cleaning_from knows their shapes
    "search": {
        "seconds": _NUMBER,
        "learners": Shape(str | list[str], 'a list of names in quotes, such as ["ridge", "knn"]'),
        "settings": Shape(dict[str, dict[str, Any]], "settings for each learner, such as { knn = { k = 5 } }"),
        "select": _TEXT,
        "reduce": Shape(str | int, 'a method in quotes and perhaps how many, such as "pca:10"'),
        "simple": _SWITCH,
        "trials": _WHOLE,
        "seed": _WHOLE,
        "threads": _WHOLE,
        "include_rows": _SWITCH,
        "max_latency_ms": _NUMBER,
    },
}
_RENAMED = {"name": "criterion", "method": "validation"}
_PLACES = {_RENAMED.get(key, key): (table, key) for table, keys in TABLES.items() for key in keys}  # by keyword
_KEYWORD_OF_FLAG = {"kind": "kinds", "set": "settings"}
_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")
# By the first pattern that a faulty line shows.
_SYNTAX_FIXES = {
    r"^\s*```": "Remove the lines of backticks, which came with copying.",
    "[“”„‘’]": 'Use straight quotes, like "price".',
    r"[^\S \t]|[\u200b-\u200f\u2060\ufeff]": "The line holds a special space or an invisible character. Type it again.",
    r"\\": r"Put text that holds a backslash in single quotes, like 'data\test.csv'.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in small letters.",
    r"=\s*-?\d+,\d+\s*$": "Write numbers like 1234.5, with a decimal point and no commas.",
    r"""^\s*[\w.-]*([^\W\x00-\x7f]| \w)[\w. -]*=""": "Put a name with spaces or accents in quotes.",
    "": 'Write key = value, with text in quotes, like target = "price".',
}


def read_problem(path: PathLike) -> dict[str, Any]:
    """Each value has the right type. Whether it suits the data is for `fit` to say."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for a name like ~problem.toml
    keywords: dict[str, Any] = {}
    for table, entries in _document(file).items():
        if not isinstance(entries, dict) or table not in TABLES:
            raise InputError(f"{file.name}: {_stray_table(table, entries)}")
        for key, value in entries.items():
            if key not in TABLES[table]:
                raise InputError(f"{file.name}: [{table}] has no key {quote(key)}. {_where_it_belongs(key, table)}")
            shape = TABLES[table][key]
            try:
                msgspec.convert(value, shape.accepted)
            except msgspec.ValidationError:
                given = quote(msgspec.json.encode(value).decode())[1:-1]
                raise InputError(f"{file.name}: [{table}] {key} cannot be {given}. Give {shape.wanted}.") from None
            keywords[_RENAMED.get(key) or key] = value
    if "test" in keywords:  # from the file's folder, so that it works from any other
        keywords["test"] = os.fspath(file.parent / os.path.expanduser(keywords["test"]))  # noqa: PTH111
    try:
        cleaning_from(keywords)
    except InputError as error:
        raise InputError(naming_keys(str(error), keywords, file)) from None
    return keywords


def naming_keys(message: str, keywords: Collection[str], path: PathLike) -> str:
    """The message of an error, with the keys of the file in place of the flags for these keywords."""

    def key_for(flag: re.Match[str]) -> str:
        keyword = _KEYWORD_OF_FLAG.get(flag[1], flag[1].replace("-", "_"))
        return _place(keyword) if keyword in keywords and keyword in _PLACES else flag[0]

    name = Path(path).name
    if (renamed := _FLAG.sub(key_for, message)) != message:
        return f"{name}: {renamed}"
    # An error that names no flag, such as that of an absent column, starts by quoting the value at fault.
    quoted = re.search(r'"[^"]*"', message)
    if quoted is None or message.startswith(f"{name}: "):
        return message
    try:
        stated = read_problem(path)
    except InputError:
        return message
    places = [_place(each) for each in stated if each in keywords and quoted[0] in map(quote, _texts(stated[each]))]
    return f"{message} See {' and '.join(places)} in {name}." if places else message


def _place(keyword: str) -> str:
    return "[{}] {}".format(*_PLACES[keyword])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value, *value.split(":"))
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item)


def _document(file: Path) -> dict[str, Any]:
    text = ""
    try:
        if not file.is_file():
            raise InputError(f"There is no problem file {file}. Make one with: fitwright init DATA")
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"{file.name} is too large for a problem file. Give the TOML file, not the data.")
        text = file.read_text(_encoding(file)).removeprefix("\ufeff")
        return tomllib.loads(text)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check its name and permissions.") from None
    except UnicodeError:
        raise InputError(f"{file.name} is not text in UTF-8. Save it with that encoding.") from None
    except RecursionError:
        raise InputError(f"{file.name} nests its brackets too deeply. Check that each one is closed.") from None
    except ValueError as error:  # tomllib lets that of a huge integer through
        raise InputError(f"{file.name} is not valid TOML: {_syntax_mistake(str(error), text)}") from None


def _encoding(file: Path) -> str:
    """TOML is UTF-8, but Windows saves redirected output as UTF-16. A few accents are too few to tell any other."""
    try:
        encoding = detect_encoding(file)
    except InputError:  # its advice is for tables
        raise UnicodeError from None
    return encoding if encoding.lower().startswith("utf") else "utf-8"


def _syntax_mistake(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", message)
    number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
    reason = message[: place.start()] if place else message
    line = lines[number - 1]
    fix = next(fix for sign, fix in _SYNTAX_FIXES.items() if re.search(sign, line))
    if "overwrite" in reason or "twice" in reason:
        fix = "Give each table and key once."
    return f"{reason[:1].lower()}{reason[1:200]}, on line {number} ({quote(line.strip())[1:-1]}). {fix}"


def _stray_table(name: str, entries: Any) -> str:
    if isinstance(entries, list) and name in TABLES and entries and isinstance(entries[0], dict):
        return f"[[{name}]] has double brackets. Write [{name}]."
    if not isinstance(entries, dict):
        return f"{quote(name)} stands outside any table. {_where_it_belongs(name, None)}"
    if name in _PLACES:
        return f"There is no table [{name}]. Did you mean [{'.'.join(_PLACES[name])}]?"
    close = difflib.get_close_matches(name.lower(), TABLES, 1)
    fix = f"Did you mean [{close[0]}]?" if close else f"The tables are {', '.join(f'[{each}]' for each in TABLES)}."
    return f"There is no table [{quote(name)[1:-1]}]. {fix}"


def _where_it_belongs(key: str, table: str | None) -> str:
    places = _PLACES | {each: (home, each) for home, each in _PLACES.values()}
    if close := difflib.get_close_matches(key.lower().replace("-", "_"), places, 1, 0.7):
        home, meant = places[close[0]]
        return f"It belongs in [{home}]." if meant == key else f"Did you mean {meant}, in [{home}]?"
    if table is None:
        return f"The tables are {', '.join(f'[{each}]' for each in TABLES)}."
    return f"Its keys are {', '.join(TABLES[table])}."
