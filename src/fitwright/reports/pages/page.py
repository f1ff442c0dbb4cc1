"""What a page is made of. Every text goes through the template's escaping, so a column's name stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import jinja2
from markupsafe import Markup

from fitwright.reports.pages.charts import Chart
from fitwright.reports.words import Finding
from fitwright.version import VERSION

_OPTION = re.compile(r"(?<= )(--[a-z][a-z-]+)")
_RIGHT_TO_LEFT = re.compile(r'[\u0590-\u08ff\ufb1d-\ufefc](?="|[:,;)]? [\d(])')


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Sequence[str]]  # the first is the header
    text_columns: int = 1  # the rest are numbers
    block: str = "table"


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    chart: Chart | None
    facts: Sequence[tuple[str, str]] = ()
    is_wide: bool = False
    table: Grid | None = None


@dataclass(frozen=True)
class Figures:
    """Side by side, as far as there is room."""

    figures: Sequence[Figure]
    is_roomy: bool = False  # two to a line, not three
    block: str = "figures"


@dataclass(frozen=True)
class Text:
    text: str
    block: str = "text"  # or "heading" or "code"


@dataclass(frozen=True)
class Points:
    items: Sequence[str]
    block: str = "points"


@dataclass(frozen=True)
class Field:
    name: str
    value: str
    choices: Sequence[str] = ()  # are offered, and any other text may be typed


@dataclass(frozen=True)
class Form:
    fields: Sequence[Field]
    button: str
    action: str
    block: str = "form"


Block = Figures | Form | Grid | Text | Points


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    lead: Sequence[str]
    tiles: Sequence[Tile]
    findings_title: str
    findings: Sequence[Finding]
    all_clear: str  # what to say if there are none
    sections: Sequence[Section]
    footnote: str = "Rows are counted from 1 below the header."


def sections(**blocks: Iterable[Block]) -> list[Section]:
    """Titled after their keywords. Empty ones are left out."""
    listed = {title.replace("_", " ").capitalize(): list(each) for title, each in blocks.items()}
    return [Section(title, each) for title, each in listed.items() if each]


def _prose(text: str) -> Markup:
    """An option stays on one line, and a name written right to left does not draw the figures after it along."""
    pieces = _OPTION.split(_RIGHT_TO_LEFT.sub("\\g<0>\u200e", text))
    return Markup().join(Markup("<code>{}</code>").format(each) if at % 2 else each for at, each in enumerate(pieces))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["along"] = lambda share: f"{100 * share:.1f}%"
    environment.filters["prose"] = _prose
    return environment.get_template("page.html")


def as_html(page: Page, is_whole: bool) -> str:
    """A whole document, or a fragment for a notebook, whose style reaches nothing around it."""
    return _template().render(page=page, is_whole=is_whole, version=VERSION)
