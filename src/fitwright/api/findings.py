"""The results of `select` and `rules`, which are tables and not models."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from fitwright.api.documents import Document
from fitwright.api.options import READING, check_outputs, names, reading_options, refuse_unknown, share_of
from fitwright.data.columns import echoed
from fitwright.data.raw import RawTable
from fitwright.data.writing import write_table
from fitwright.errors import InputError
from fitwright.problem.problem import check_choice
from fitwright.reports import plain_data
from fitwright.reports import rules as of_rules
from fitwright.reports import selection as of_selection
from fitwright.reports.progress import Progress


class Selection(Document):
    """From `fitwright.select`."""

    def __init__(
        self, found: of_selection.Selected, raw: RawTable, others: Iterable[str], inputs: Iterable[Any]
    ) -> None:
        super().__init__([], of_selection.selection_text(found), lambda: of_selection.selection_page(found), inputs)
        self._found, self._raw, self._written = found, raw, {*found.kept, *others}
        self.columns = list(found.kept)
        """Those that were kept, the most important first."""
        self.dropped = found.dropped
        """The others, each with its reason."""
        self.score = found.score
        """Of a quick model with the kept columns, on rows that did not choose them. None without a target."""

    @property
    def table(self) -> pl.DataFrame:
        """The data, with only the kept columns, the target, and any that has a role."""
        return pl.DataFrame([echoed(name, cells) for name, cells in self._raw.columns.items() if name in self._written])

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain_data.of(self._found) | {"verdict": " ".join(of_selection.verdict(self._found))}


class Rules(Document):
    """From `fitwright.rules`."""

    def __init__(self, found: of_rules.Rules, inputs: Iterable[Any]) -> None:
        super().__init__([], of_rules.rules_text(found), lambda: of_rules.rules_page(found), inputs)
        self._found = found
        self.table = found.rules
        """A row for each rule, the highest lift first."""
        self.itemsets = found.itemsets
        """A row for each frequent itemset or ordered pattern, the commonest first."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        facts = {name: getattr(self._found, name) for name in ("baskets", "support", "confidence", "pruned", "notes")}
        return plain_data.of({"itemsets": len(self.itemsets), "rules": len(self.table), **facts})


def select_with(given: dict[str, Any], started: float) -> Selection:
    from threadpoolctl import threadpool_limits

    from fitwright.api.statement import request_from
    from fitwright.features.selection import FILTERS, METHODS, Filters
    from fitwright.tasks.selecting import select_alone, select_for

    refuse_unknown(reading := given.pop("reading"), [*given, *READING])
    data, method, has_target = (
        given["data"],
        given["method"] and str(given["method"]).lower(),
        given["target"] is not None,
    )
    check_choice("--method", method, METHODS)
    if not has_target and method not in (None, FILTERS):
        raise InputError(f"--method {method} chooses columns for a target. Name it with --target.")
    check_outputs([data], given["out"], None, given["report"])
    limits = {"gaps": "max_gaps", "sameness": "max_sameness", "correlation": "max_correlation"}
    filters = Filters(
        **{
            field: float(share_of(given[name], f"--{name.replace('_', '-')}"))
            for field, name in limits.items()
            if given[name] is not None
        }
    )
    stated = {name: value for name, value in (given | reading).items() if value is not None}
    request = request_from(stated | ({} if has_target else {"target": "none"}), data, None)
    with threadpool_limits(1):
        if has_target:
            found, raw, others = select_for(data, request.problem, method, filters, request.budget, started)
        else:
            found, raw, others = select_alone(data, request.problem, filters, request.budget.seed)
    selection = Selection(found, raw, others, [data])
    _deliver(selection, found.notes, given)
    return selection


def rules_with(given: dict[str, Any]) -> Rules:
    from fitwright.baskets.baskets import LINES, LONG, TABLE, read_baskets
    from fitwright.tasks.mining import mine

    refuse_unknown(reading := given.pop("reading"), [*given, *READING])
    data, size = given["data"], given["max_size"]
    support = None if given["support"] is None else share_of(given["support"], "--support")
    if support == 0:
        raise InputError("--support must be above 0. It is the least share of the baskets, such as 0.01.")
    if size is not None and not (isinstance(size, int) and size > 0):
        raise InputError(f"--max-size must be a whole number above 0, not {size!r}.")
    check_choice("--layout", given["layout"], [LONG, LINES, TABLE])
    check_outputs([data], given["out"], None, given["report"])
    check_outputs([data, given["out"], given["report"]], given["itemsets"], None, None)
    confidence, roles = share_of(given["confidence"], "--confidence"), (given["item"], given["time"], given["layout"])
    baskets = read_baskets(data, names(given["basket"]), *roles, names(given["drop"]), reading_options(reading))
    mined = mine(baskets, support, confidence, size, bool(given["prune"]))
    facts = baskets.count, float(mined.support), float(confidence), mined.is_ordered, mined.pruned, baskets.notes
    rules = Rules(of_rules.Rules(mined.rules(), mined.itemsets(), *facts), [data])
    if given["itemsets"] is not None:
        write_table([rules.itemsets], given["itemsets"])
    _deliver(rules, baskets.notes, given)
    return rules


def _deliver(result: Selection | Rules, notes: Iterable[str], given: dict[str, Any]) -> None:
    progress = Progress(0, None, given["quiet"])
    for note in notes:
        progress.note(note)
    if given["out"] is not None:
        write_table([result.table], given["out"])
    if given["report"] is not None:
        result.save(given["report"])
