"""Why to train a challenger now, if at all."""

import time

from fitwright.data.raw import DEFAULTS
from fitwright.data.spelling import counted, listing
from fitwright.evaluation.deciding import stated_judge
from fitwright.evaluation.scoring import evaluation
from fitwright.monitoring.drift import is_decay
from fitwright.monitoring.history import ACCEPTED, State
from fitwright.operate.folder import Folder
from fitwright.reports.words import number, title
from fitwright.tasks.drifting import drifted_columns
from fitwright.tasks.judged_rows import can_score, judged

MOST_ROWS = 5000
GROWTH = 0.25
LEAST_DRIFT = 0.1


def reason_to_train(folder: Folder, state: State) -> str:
    """New rows are set against the last model that was trained, so that one change leads to one challenger."""
    ledger, policy = folder.ledger, folder.policy
    fresh = ledger.rows(state.tried_through, most=max(MOST_ROWS, policy.min_rows))
    since = [each for each in ledger.batches(ACCEPTED, most=MOST_ROWS) if each.time > state.tried_at]
    corrected = sum(each.corrected for each in since)
    if state.owed or not (len(fresh) or corrected):
        return state.owed
    if corrected >= policy.min_rows:
        return f"{counted(corrected, 'row')} were corrected"
    if policy.schedule.has_passed(time.time() - state.tried_at, len(since)):
        return f"the schedule is every {policy.schedule.text}"
    if len(fresh) < policy.min_rows or not (raw := folder.form.weighable(fresh.rows)).rows:
        return ""
    last = ledger.model(ledger.last("models"))
    last = last if folder.model_path(last.version).exists() else ledger.model(state.champion)
    model = folder.model(last.version)
    drifted = [each.column for each in drifted_columns(model, raw, DEFAULTS) if (each.distance or 0) >= LEAST_DRIFT]
    if drifted:
        return f"of drift in {listing(drifted, 3)}"
    if can_score(model, raw):
        rows, judge = judged(model, raw, DEFAULTS), stated_judge(model.meaning, model.criterion)
        now = evaluation(judge, rows.cases, rows.answers, {}).score
        if is_decay(last.score, now, judge.criterion.higher_is_better):
            return f"of decay: {title(now.criterion)} is {number(now.value)}, against {number(last.score.value)}"
    arrived = max(len(fresh), sum(each.added for each in since))
    return f"{counted(arrived, 'labelled row')} came in" if arrived >= GROWTH * last.rows else ""
