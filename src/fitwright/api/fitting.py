"""One call of `fit`, from its keywords to the model that the user holds."""

from dataclasses import dataclass, replace
from typing import Any

from fitwright.api.model import Model
from fitwright.api.options import (
    READING,
    check_model_output,
    check_page_output,
    names,
    plain,
    refuse_unknown,
    tables,
    target_names,
)
from fitwright.api.statement import own_code, request_from
from fitwright.api.verbs import supervised_model
from fitwright.cleaning.plan import KEYWORDS
from fitwright.data.raw import name_key
from fitwright.errors import InputError
from fitwright.explanation.probe import Probe
from fitwright.problem.criteria import OWN
from fitwright.reports.progress import Progress
from fitwright.tasks import supervised
from fitwright.tasks.memory import Memory
from fitwright.tasks.side_tables import Offered

_ABOUT_THE_CALL = ("data", "test", "problem", "replay", "out", "report", "real_use", "quiet", "preparing")
# A keyword that was given sets aside those of a problem file that it would contradict.
_AIMS = {"criterion", "cost", "under", "over", "loss", "quantile"}


def fit_with(keywords: dict[str, Any], started: float) -> Model:
    data, test, file, replay, out, report, real_use, quiet, preparing = map(keywords.pop, _ABOUT_THE_CALL)
    refuse_unknown(preparing, [*keywords, *READING, *KEYWORDS])
    given = {name: value for name, value in (keywords | preparing).items() if value is not None and value is not False}
    offered = Offered(tables(given.pop("events", None)), tables(given.pop("lookup", None)), given.pop("links", None))
    call = _Call(data, offered, out, report, real_use, quiet, started)
    call.check([data, test, replay, file, real_use, *offered.tables])
    if replay is not None:
        return call.fit(
            _replay(supervised_model(replay, "fit --replay"), given | ({"problem": file} if file else {}), data, test)
        )
    if file is None:
        return call.fit(request_from(given, data, test))

    from fitwright.api.problem_file import naming_keys, read_problem

    set_aside = (
        _AIMS - ({"under", "over"} if given.keys() & {"under", "over"} else set()) if given.keys() & _AIMS else ()
    )
    stated = {name: value for name, value in read_problem(file).items() if name not in (*given, *set_aside)}
    if test is not None or "holdout" in given:  # either takes the place of the file's sealed test
        stated = {name: value for name, value in stated.items() if name not in ("test", "holdout")}
    try:
        return call.fit(request_from(stated | given, data, stated.get("test", test)))
    except InputError as error:
        raise InputError(naming_keys(str(error), {"target", *stated} - given.keys(), file)) from error.__cause__


def _replay(model: Model, given: dict[str, Any], data: Any, test: Any) -> supervised.Request:
    record, (criterion, learners) = model._core.record, own_code(given)
    allowed = {"target", "seconds", "threads", "sensitive", criterion and "criterion", learners and "learners"}
    if changed := [name for name in given if name not in allowed and given[name] not in (0, [], (), {})]:
        raise InputError(f"A replay uses the options of its model. Leave out --{changed[0].replace('_', '-')}.")
    if model._core.criterion.startswith(OWN) != bool(criterion):
        raise InputError("A replay takes a function as criterion if, and only if, its model was fitted with one.")
    targets = target_names(given["target"], data) if "target" in given else ()
    problem, budget = record.replayed(targets, plain(given.get("threads")))
    problem = replace(problem, sensitive=names(given.get("sensitive")) or problem.sensitive)
    return supervised.Request(problem, budget, test, record, criterion, learners)


@dataclass(frozen=True)
class _Call:
    data: Any
    offered: Offered
    out: Any
    report: Any
    real_use: Any
    quiet: bool
    started: float

    def check(self, inputs: list[Any]) -> None:
        """Refuses now what would otherwise fail only after the search."""
        if self.out is not None:
            check_model_output(self.out, inputs)
        check_page_output(self.report, [*inputs, self.out])
        if self.real_use is not None and self.report is None:
            raise InputError("--real-use is compared with the training rows in the report. Add --report FILE.html.")

    def fit(self, request: supervised.Request) -> Model:
        progress = Progress(self.started, None if request.replayed else request.budget.seconds, self.quiet)
        try:
            request = replace(request, real_use=self.real_use, offered=self.offered)
            run, memory = supervised.fit(self.data, request, self.started, progress)
        finally:
            progress.close()
        notes, sources = run.reading_notes + run.search_notes, (self.data, request.test, *self.offered.tables)
        model = Model(run.model, notes, sources, criterion=request.criterion, memory=memory)
        if self.out is not None:
            model.save(self.out)
        for note in run.search_notes:
            progress.note(note)
        try:
            self._examine(model, memory, request)
        except InputError as error:
            saved = f" The model itself was saved as {self.out}." * (self.out is not None)
            raise InputError(f"{error}{saved}") from None
        return model

    def _cutoff_for_all(self, model: Model) -> str | None:
        """A date that was given in place of a column."""
        stated, sides = model._core.record.problem.joining.cutoff, model._core.sides
        return stated if sides and sides.cutoff and stated and name_key(stated) != name_key(sides.cutoff.name) else None

    def _examine(self, model: Model, memory: Memory, request: supervised.Request) -> None:
        if self.report is not None:
            reading = vars(request.problem.reading).items()
            options = {name: value for name, value in reading if name in READING and name != "kinds"}
            if self.real_use is not None and self.offered.tables:
                options |= {
                    "events": self.offered.events or None,
                    "lookup": self.offered.lookup or None,
                    "links": self.offered.links,
                    "cutoff": self._cutoff_for_all(model),
                }
            report = model.report(
                self.report, real_use=self.real_use, include_rows=request.budget.include_rows, **options
            )
            model._audits = report._evidence.fairness
        elif request.problem.sensitive:
            from fitwright.tasks.auditing import audits

            core = model._core
            model._audits = audits(
                Probe.of(core, is_cautious=True), memory.sample(core, False), request.problem.sensitive
            )
