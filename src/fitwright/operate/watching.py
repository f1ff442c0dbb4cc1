"""How the served model is doing now: its loss on the latest labels, and the drift of the latest requests."""

import numpy as np

from fitwright.data.raw import DEFAULTS
from fitwright.evaluation.deciding import stated_criterion, stated_judge
from fitwright.evaluation.scoring import evaluation, finite
from fitwright.monitoring.drift import Drift
from fitwright.monitoring.history import ACCEPTED, HELD, OPEN, WAITING, LiveLoss, Stretch
from fitwright.operate.folder import CACHED_MODELS, Folder
from fitwright.operate.prediction_log import in_form
from fitwright.tasks.drifting import drift
from fitwright.tasks.judged_rows import can_score, judged

LABELLED_ROWS, LOGGED_ROWS = 3000, 1000
STRETCHES, FEWEST_ROWS = 20, 30


def live_loss(folder: Folder, champion: int) -> LiveLoss:
    """Held rows count too, since they show what is happening whether or not it is learned."""
    ledger, model = folder.ledger, folder.model(champion)
    stored = ledger.rows(ledger.model(1).through, most=LABELLED_ROWS, states=(OPEN, WAITING, ACCEPTED, HELD))
    shown, size = (
        list(dict.fromkeys(stored.versions[::-1]))[: CACHED_MODELS - 1],
        max(len(stored) // STRETCHES, FEWEST_ROWS),
    )
    stretches, own, versions = list[Stretch](), None, np.array(stored.versions)
    for version in shown:
        places = np.flatnonzero(versions == version)
        served, raw = folder.model(version), folder.form.weighable([stored.rows[at] for at in places])
        if not can_score(served, raw):
            continue
        found = judged(served, raw, DEFAULTS)
        own = found if version == champion else own
        criterion, count = stated_criterion(served.meaning, served.criterion), len(found.cases)
        for part in np.array_split(np.arange(count), count // size) if count >= size else ():
            value = criterion.measure(found.cases.take(part), found.answers.take(part)).value
            stretches.append(Stretch(int(places[part[-1]]) + 1, version, finite(value)))
    stretches.sort(key=lambda each: each.last_row)
    expected = model.record.cautious.estimate.score
    if not own:
        return LiveLoss(0, None, expected, tuple(stretches))
    judge = stated_judge(model.meaning, model.criterion)
    return LiveLoss(len(own.cases), evaluation(judge, own.cases, own.answers, {}).score, expected, tuple(stretches))


def live_drift(folder: Folder, champion: int) -> Drift | None:
    """None for a model without a portrait."""
    model, form = folder.model(champion), folder.form
    if model.portrait is None:
        return None
    rows = [[*row, *[None] * len(form.targets)] for row in in_form(form, folder.log.latest(LOGGED_ROWS))]
    raw = form.table(rows, "the latest requests")
    return drift(model, {name: raw.columns[name] for name in form.inputs}, DEFAULTS)
