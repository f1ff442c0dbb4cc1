"""Making a store around its first model."""

import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from fitwright.data.cells import distinct
from fitwright.data.inference import infer_table
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.data.spelling import counted, quote
from fitwright.data.table import Column, Kind
from fitwright.data.writing import PathLike, atomic_folder
from fitwright.errors import InputError
from fitwright.explanation.sample import some_rows
from fitwright.learners.learner import discover
from fitwright.model.model import Model
from fitwright.monitoring.history import ACCEPTED, PERSON, Event, ModelRecord, State
from fitwright.operate.adding import add_rows
from fitwright.operate.folder import LEDGER, MODELS, Charter, Folder
from fitwright.operate.ledger import Ledger
from fitwright.operate.policy import Policy
from fitwright.operate.row_form import MEASURES, RowForm
from fitwright.problem.copies import row_hashes
from fitwright.problem.criteria import OWN
from fitwright.problem.joining import Joining
from fitwright.problem.problem import Problem
from fitwright.problem.target import Task
from fitwright.problem.validation import NO_GROUP
from fitwright.reports.text import scored
from fitwright.search.roster import check_request, known_learners

SAMPLE_ROWS = 20_000
NEVER, SELDOM = 1e-12, 1e-6  # chances that two rows are alike
FEWEST_ROWS, STRAY_COPIES = 100, 0.002
ALL_DIFFERENT = 1e-3  # the pairs counted as alike in a column that has none
ROWS_IN_MEMORY = 50_000


def found(
    path: PathLike, model: Model, raw: RawTable | None, options: ReadOptions, key: str | None, policy: Policy
) -> None:
    """The store appears whole or not at all, and only its owner can read it."""
    _check_model(model)
    charter = _charter(model, raw, options, key)
    with atomic_folder(path) as building:
        building.chmod(0o700)
        (building / MODELS).mkdir()
        with closing(_begun(building, model, charter, policy)) as folder:
            folder.shelve(model, 1)
            if raw is not None:
                add_rows(folder, raw, options, is_history=True)
            _crown(folder, model)


def in_memory(model: Model) -> Folder:
    """For serving a model that has no store."""
    charter = _charter(model, None, model.record.problem.reading, None)
    folder = _begun(None, model, charter, Policy(log_rows=ROWS_IN_MEMORY))
    _crown(folder, model)
    return folder


def _begun(path: Path | None, model: Model, charter: Charter, policy: Policy) -> Folder:
    ledger = Ledger(path and path / LEDGER, is_new=True)
    with ledger.transaction():
        for name, document in {"charter": charter, "policy": policy, "state": State()}.items():
            ledger.put_document(name, document)
    return Folder(path, ledger, model)


def _crown(folder: Folder, model: Model) -> None:
    ledger, record = folder.ledger, model_record(model, 1, folder.ledger.last("rows"))
    kept = counted(sum(batch.added for batch in ledger.batches(ACCEPTED)), "labelled row")
    event = Event("created", f"Version 1 serves, with {scored(record.score)}. The store began with {kept}.", PERSON, 1)
    with ledger.transaction():
        ledger.put_model(record)
        ledger.change(State(), State(tried_through=record.through, tried_at=record.time), event)


def model_record(model: Model, version: int, through: int) -> ModelRecord:
    record = model.record
    return ModelRecord(version, time.time(), record.rows, record.fingerprint, through, record.cautious.estimate.score)


def _check_model(model: Model) -> None:
    if model.criterion.startswith(OWN):
        raise InputError(
            "A store's criterion must be declared, and this model's is a Python function, which a cycle could not "
            "run. State it by name, or with --cost, --under and --over, or --loss."
        )
    if model.portrait is None:
        raise InputError(
            "This model was saved without the portrait of its training rows that a store screens batches by. "
            "Make it again with: fitwright fit DATA --replay MODEL"
        )
    budget = model.record.budget
    try:
        check_request(budget, known_learners((), (*budget.learners, *budget.settings)))
    except InputError as error:
        own = [name for name in budget.learners if name not in discover()]
        raise InputError(
            f"A cycle could not train this model again. {error}" + " Offer it as a plug-in." * bool(own)
        ) from None


def _charter(model: Model, raw: RawTable | None, options: ReadOptions, key: str | None) -> Charter:
    problem, roles, targets = model.record.problem, model.roles, model.meaning.targets
    read = {column.name: column for column in (roles.weight, roles.time, *model.schema.columns) if column}
    derived = {name for name, _ in problem.cleaning.derive}
    others = [name for name in (*model.record.left_out, *problem.drop, *problem.sensitive) if name not in derived]
    if raw is not None:
        key, known = key and raw.find(key), [*read, *(target.name for target in targets)]
        some = raw.take(some_rows(raw.rows, SAMPLE_ROWS))
        stated = {name: kind for name, kind in (problem.reading.kinds or {}).items() if raw.has(name)}
        for column in infer_table(some, replace(options, kinds=stated), known).schema.columns:
            # A long whole number is likelier a name than an amount, and a float would lose its last digits.
            is_measure = column.kind in MEASURES and max(map(abs, (column.low or 0, column.high or 0))) < 2**53
            read[column.name] = column if is_measure else Column(column.name, Kind.TEXT)
        others = [name for name in others if not raw.has(name)]
    for name in filter(None, (key, roles.group, roles.query)):
        if name not in model.schema.names and name != (roles.time and roles.time.name):
            read[name] = Column(name, Kind.TEXT)
    if any(target.name == key for target in targets):
        raise InputError(f"--key {quote(key)} is the target. Give the column that names each row.")
    read |= {name: Column(name, Kind.TEXT) for name in others if name not in read}
    order = {name: at for at, name in enumerate(raw.names if raw else ())}
    columns = tuple(sorted(read.values(), key=lambda column: order.get(column.name, len(order))))
    needed = tuple(name for name in model.schema.names if name not in model.optional)
    form = RowForm(
        columns, targets, needed, key, roles.weight.name if roles.weight else None, roles.query, model.optional
    )
    if raw is not None:
        cells = dict(zip(form.inputs, form.input_cells(some, options), strict=True))
        codes = {name: distinct(each).codes for name, each in cells.items() if each is not None}
        in_needed = [codes[name] for name in needed if name in codes]
        chances = _chance_of_twins([*codes.values()]), _chance_of_twins(in_needed)
        form = replace(
            form,
            is_distinct=chances[0] < NEVER,
            is_distinct_in_needed=chances[1] < NEVER,
            seldom_repeats=chances[1] < SELDOM,
        )
    return Charter(model.criterion, _restated(model), replace(model.record.budget, threads=None), form)


def _chance_of_twins(columns: list[np.ndarray]) -> float:
    """That two rows are alike: by the twins that there are, or if the columns were unrelated, whichever is more."""
    if not columns or (rows := len(columns[0])) < FEWEST_ROWS:
        return 1.0
    hashes, firsts = np.unique(row_hashes(each + 0.0 for each in columns), return_index=True)
    counts = (np.bincount(each[firsts]).astype(np.float64) for each in columns)
    pairs = max(len(firsts) * (len(firsts) - 1), 1)
    unrelated = float(np.prod([max(float(each @ (each - 1)), ALL_DIFFERENT) / pairs for each in counts]))
    return max(unrelated, 2 * max(rows * (1 - STRAY_COPIES) - len(hashes), 0) / rows**2)


def _restated(model: Model) -> Problem:
    """What the first fit inferred is fixed, so that every challenger answers the same question."""
    problem, meaning, reading = model.record.problem, model.meaning, model.record.problem.reading
    kinds = dict(reading.kinds or {}) | {column.name: "category" for column in model.schema.columns if column.levels}
    group = model.roles.group or problem.validation.group
    if model.sides and model.sides.logs and group == NO_GROUP and not model.roles.time:
        group = model.sides.key[0]  # later cut-offs will bring the same keys again
    return replace(
        problem,
        targets=tuple(target.name for target in meaning.targets),
        task=(Task.MULTICLASS if meaning.task is Task.BINARY else meaning.task).value,
        holdout=0.0,
        joining=Joining(),  # the store keeps rows with their made columns
        reading=ReadOptions(kinds=kinds, missing=reading.missing, exact_spelling=reading.exact_spelling),
        validation=replace(problem.validation, group=group),
    )
