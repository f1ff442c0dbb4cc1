"""Results that users print, save as a page, or look at in a notebook."""

import os
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fitwright.api.options import check_page_output
from fitwright.data.writing import atomic_path
from fitwright.reports import plain_data, words
from fitwright.reports.contest import contest_text, contest_verdict

if TYPE_CHECKING:
    from fitwright.diagnosis.evidence import Evidence
    from fitwright.evaluation.contest import Contest
    from fitwright.model.model import Model
    from fitwright.monitoring.drift import Drift
    from fitwright.profiling import profile
    from fitwright.reports.pages.page import Page
    from fitwright.reports.words import Finding


class Document:
    def __init__(
        self,
        findings: "list[Finding]",
        text: str,
        page: "Callable[[], Page]",
        inputs: Iterable[Any],
        figures: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        self._figures = figures
        self.findings = findings
        """Worst first. Each has a `severity`, a `kind`, a `text` and a `remedy`."""
        self._text, self._make_page = words.printable(text), page
        self._inputs = [Path(each).absolute() for each in inputs if isinstance(each, str | os.PathLike)]

    @cached_property
    def _page(self) -> "Page":
        return self._make_page()

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._figures() | {"findings": plain_data.of(self.findings)}

    def to_html(self) -> str:
        """One page that needs no network and runs no script."""
        from fitwright.reports.pages.page import as_html

        return as_html(self._page, is_whole=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        check_page_output(path, self._inputs)
        html = self.to_html()
        with atomic_path(path) as temporary:
            temporary.write_text(html, encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        from fitwright.reports.pages.page import as_html

        return as_html(self._page, is_whole=False)

    def __repr__(self) -> str:
        return self._text


class Report(Document):
    """Of a model, from `Model.report`."""

    def __init__(self, model: "Model", evidence: "Evidence", names: tuple[str, str], inputs: Iterable[Any]) -> None:
        from fitwright.reports.cautions import cautions, report_text
        from fitwright.reports.pages.fit_page import fit_page

        self._model, self._evidence = model, evidence
        found = cautions(model, evidence)
        super().__init__(
            found, report_text(model, evidence, found), lambda: fit_page(model, evidence, found, *names), inputs
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: every figure behind the page."""
        evaluation = self._evidence.evaluation or self._model.record.cautious.estimate
        return {"score": asdict(evaluation.score), "findings": plain_data.of(self.findings)} | plain_data.of(
            self._evidence
        )


class Profile(Document):
    """Of a table, from `fitwright.profile`."""

    def __init__(self, described: "profile.Profile", inputs: Iterable[Any]) -> None:
        from fitwright.reports.pages.profile_page import profile_page
        from fitwright.reports.table_findings import profile_text, table_findings

        self._profile, found = described, table_findings(described)
        super().__init__(found, profile_text(described, found), lambda: profile_page(described, found), inputs)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        described = plain_data.of(self._profile)
        del described["relations"]["scatter"]  # it holds rows, and is only for drawing
        return {"findings": plain_data.of(self.findings)} | described


class DriftReport(Document):
    """Of new rows, from `Model.drift`."""

    def __init__(self, found: "Drift", inputs: Iterable[Any]) -> None:
        from fitwright.reports.drift import drift_findings, drift_text

        def page() -> "Page":
            from fitwright.reports.pages.drift_page import drift_page

            return drift_page(found, self.findings)

        findings, self._drift = drift_findings(found), found
        super().__init__(findings, drift_text(found, findings), page, inputs)
        self.drifted = found.drifted
        """The input columns that drifted, those that the model relies on most first."""
        self.alarm = found.alarm
        """Whether anything did: a column, the columns jointly, or the predictions."""
        self.score = found.measured.score if found.measured else found.estimated
        """On these rows: measured if they have labels, and otherwise estimated. None if they are too few."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        from fitwright.reports.drift import headline

        told = {"drifted": self.drifted, "alarm": self.alarm, "verdict": headline(self._drift), "score": self.score}
        return plain_data.of(told | {"findings": self.findings}) | plain_data.of(self._drift)


class Comparison:
    """Of two models, from `fitwright.compare`."""

    def __init__(self, contest: "Contest", a: str, b: str) -> None:
        self._contest, self._names = contest, (a, b)
        self.a, self.b = contest.a, contest.b
        self.difference = contest.difference
        """B's value less A's, with a 95% interval."""
        self.p_value = contest.p_value
        self.better = contest.better
        """Which is: "a", "b", or None if the difference is within noise."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return plain_data.of(self._contest) | {"rows": self.a.rows, "verdict": contest_verdict(self._contest)}

    def __repr__(self) -> str:
        return words.printable(contest_text(self._contest, *self._names))
