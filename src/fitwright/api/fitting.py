"""One call of `fit`, from its keywords to the model that the user holds."""

from typing import Any

from fitwright.api.model import Model
from fitwright.api.options import READING, check_model_output, plain, refuse_unknown
from fitwright.api.statement import own_code, request_from, target_names
from fitwright.api.verbs import opened
from fitwright.cleaning.plan import KEYWORDS
from fitwright.errors import InputError
from fitwright.problem.criteria import OWN
from fitwright.reports.progress import Progress
from fitwright.tasks import supervised

_ABOUT_THE_CALL = ("data", "test", "problem", "replay", "out", "quiet", "preparing")
# A keyword that was given sets aside those of a problem file that it would contradict.
_AIMS = {"criterion", "cost", "under", "over", "loss", "quantile"}


def fit_with(keywords: dict[str, Any], started: float) -> Model:
    data, test, file, replay, out, quiet, preparing = map(keywords.pop, _ABOUT_THE_CALL)
    refuse_unknown(preparing, [*keywords, *READING, *KEYWORDS])
    given = {name: value for name, value in (keywords | preparing).items() if value is not None and value is not False}
    if out is not None:
        check_model_output(out, [data, test, replay, file])
    if replay is not None:
        return _fit(
            data, _replay(opened(replay), given | ({"problem": file} if file else {}), data, test), out, quiet, started
        )
    if file is None:
        return _fit(data, request_from(given, data, test), out, quiet, started)

    from fitwright.api.problem_file import naming_keys, read_problem

    set_aside = (
        _AIMS - ({"under", "over"} if given.keys() & {"under", "over"} else set()) if given.keys() & _AIMS else ()
    )
    stated = {name: value for name, value in read_problem(file).items() if name not in (*given, *set_aside)}
    if test is not None or "holdout" in given:  # either takes the place of the file's sealed test
        stated = {name: value for name, value in stated.items() if name not in ("test", "holdout")}
    try:
        return _fit(data, request_from(stated | given, data, stated.get("test", test)), out, quiet, started)
    except InputError as error:
        raise InputError(naming_keys(str(error), {"target", *stated} - given.keys(), file)) from error.__cause__


def _replay(model: Model, given: dict[str, Any], data: Any, test: Any) -> supervised.Request:
    record, (criterion, learners) = model._core.record, own_code(given)
    allowed = {"target", "seconds", "threads", criterion and "criterion", learners and "learners"}
    if changed := [name for name in given if name not in allowed and given[name] not in (0, [], (), {})]:
        raise InputError(f"A replay uses the options of its model. Leave out --{changed[0].replace('_', '-')}.")
    if model._core.criterion.startswith(OWN) != bool(criterion):
        raise InputError("A replay takes a function as criterion if, and only if, its model was fitted with one.")
    targets = target_names(given["target"], data) if "target" in given else ()
    return supervised.Request(*record.replayed(targets, plain(given.get("threads"))), test, record, criterion, learners)


def _fit(data: Any, request: supervised.Request, out: Any, quiet: bool, started: float) -> Model:
    progress = Progress(started, None if request.replayed else request.budget.seconds, quiet)
    try:
        run = supervised.fit(data, request, started, progress)
    finally:
        progress.close()
    model = Model(run.model, run.reading_notes + run.search_notes, (data, request.test), criterion=request.criterion)
    if out is not None:
        model.save(out)
    for note in run.search_notes:
        progress.note(note)
    return model
