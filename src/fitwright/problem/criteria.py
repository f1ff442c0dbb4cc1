"""What a model is judged by, and what each criterion asks of training and of the final decision."""

import difflib
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from fitwright.data.spelling import quote
from fitwright.errors import InputError
from fitwright.problem import chance_metrics as chances
from fitwright.problem import choice_metrics as choices
from fitwright.problem import number_metrics as numbers
from fitwright.problem import rank_metrics as ranks
from fitwright.problem.cases import Answers, Cases, Measure, Terms
from fitwright.problem.number_metrics import Metric
from fitwright.problem.target import NUMBERS, ONE_CLASS, Task

OWN = "own: "  # begins the name of a criterion that was a Python callable


class Range(Enum):
    LOSS = auto()  # 0 at best
    SHARE = auto()  # from 0 to 1
    UP_TO_ONE = auto()
    ANY = auto()


class Pursuit(Enum):
    """What is done for a criterion, beyond learning good probabilities or means."""

    NOTHING = auto()
    TILT = auto()  # the decision is tuned on held-out answers
    MIXTURE = auto()  # labels are chosen together, as one of the mixtures that occur
    MEDIAN = auto()
    RELATIVE_MEDIAN = auto()  # rows count by one over their size
    LOGARITHM = auto()
    SQUARED_STEPS = auto()


@dataclass(frozen=True)
class Criterion:
    name: str
    metric: Metric
    tasks: frozenset[Task]
    higher_is_better: bool = False
    range: Range = Range.LOSS
    pursuit: Pursuit = Pursuit.NOTHING
    terms: Terms = Terms(Task.REGRESSION)  # noqa: RUF009 (it is frozen)

    def measure(self, cases: Cases, answers: Answers) -> Measure:
        return self.metric(cases, answers, self.terms)

    @property
    def sign(self) -> int:
        """Turns a value into one for which more is better."""
        return 1 if self.higher_is_better else -1


_LABELS, _ORDINAL, _RANKING = (frozenset({task}) for task in (Task.MULTILABEL, Task.ORDINAL, Task.RANKING))
_CLASSES = ONE_CLASS | _LABELS
_ALL = (
    Criterion("log_loss", chances.log_loss, _CLASSES),
    Criterion("brier", chances.brier, _CLASSES),
    Criterion("roc_auc", chances.roc_auc, _CLASSES, True, Range.SHARE),
    Criterion("average_precision", chances.average_precision, _CLASSES, True, Range.SHARE),
    Criterion("accuracy", choices.accuracy, ONE_CLASS, True, Range.SHARE),
    Criterion("accuracy", choices.accuracy, _LABELS, True, Range.SHARE, Pursuit.MIXTURE),
    Criterion("accuracy@K", chances.top_accuracy, ONE_CLASS, True, Range.SHARE),
    Criterion("balanced_accuracy", choices.balanced_accuracy, ONE_CLASS, True, Range.SHARE, Pursuit.TILT),
    Criterion("f1", choices.f1, _CLASSES, True, Range.SHARE, Pursuit.TILT),
    Criterion("macro_f1", choices.macro_f1, _CLASSES, True, Range.SHARE, Pursuit.TILT),
    Criterion("micro_f1", choices.micro_f1, _CLASSES, True, Range.SHARE, Pursuit.TILT),
    Criterion("weighted_f1", choices.weighted_f1, _CLASSES, True, Range.SHARE, Pursuit.TILT),
    # Alone, each of these three is best served by an absurd decision, so they leave the decision as it is.
    Criterion("sensitivity", choices.sensitivity, _CLASSES, True, Range.SHARE),
    Criterion("specificity", choices.specificity, _CLASSES, True, Range.SHARE),
    Criterion("precision", choices.precision, _CLASSES, True, Range.SHARE),
    Criterion("mcc", choices.mcc, ONE_CLASS, True, Range.UP_TO_ONE, Pursuit.TILT),
    Criterion("kappa", choices.kappa, ONE_CLASS - _ORDINAL, True, Range.UP_TO_ONE, Pursuit.TILT),
    Criterion("kappa", choices.kappa, _ORDINAL, True, Range.UP_TO_ONE, Pursuit.SQUARED_STEPS),
    Criterion("qwk", choices.kappa, _ORDINAL, True, Range.UP_TO_ONE, Pursuit.SQUARED_STEPS),
    Criterion("mae", choices.steps_off, _ORDINAL, pursuit=Pursuit.MEDIAN),
    Criterion("hamming_loss", choices.hamming_loss, _LABELS, range=Range.SHARE),
    Criterion("cost", choices.cost, ONE_CLASS),
    Criterion("rmse", numbers.rmse, NUMBERS),
    Criterion("mse", numbers.mse, NUMBERS),
    Criterion("r2", numbers.r2, NUMBERS, True, Range.UP_TO_ONE),
    Criterion("rmsle", numbers.rmsle, NUMBERS, pursuit=Pursuit.LOGARITHM),
    Criterion("mae", numbers.mae, NUMBERS, pursuit=Pursuit.MEDIAN),
    Criterion("median_ae", numbers.median_ae, NUMBERS, pursuit=Pursuit.MEDIAN),
    Criterion("smape", numbers.smape, NUMBERS, pursuit=Pursuit.MEDIAN),
    Criterion("mape", numbers.mape, frozenset({Task.REGRESSION}), pursuit=Pursuit.RELATIVE_MEDIAN),
    Criterion("cost", numbers.cost, NUMBERS),
    Criterion("pinball", numbers.pinball, NUMBERS),
    *(
        Criterion(name + depth, metric, _RANKING, True, Range.SHARE)
        for name, metric in {
            "ndcg": ranks.ndcg,
            "map": ranks.mean_average_precision,
            "mrr": ranks.reciprocal_rank,
        }.items()
        for depth in ("", "@K")
    ),
)
_USUAL = {Task.ORDINAL: "mae", Task.REGRESSION: "rmse", Task.MULTIOUTPUT: "r2", Task.RANKING: "ndcg@10"}
_OTHER_NAMES = {"auc": "roc_auc", "logloss": "log_loss", "recall": "sensitivity", "pr_auc": "average_precision"}
_OTHER_NAMES |= {"hamming": "hamming_loss", "quantile": "pinball", "subset_accuracy": "accuracy"}
_OTHER_NAMES |= {f"f1_{mean}": f"{mean}_f1" for mean in ("micro", "macro", "weighted")}


def usual_criterion(task: Task) -> str:
    return _USUAL.get(task, "log_loss")


def tasks_of(name: str) -> frozenset[Task]:
    """Those that a standard criterion suits."""
    return frozenset().union(*(criterion.tasks for criterion in _ALL if criterion.name == _split(name)[0]))


def standard_name(given: str) -> str:
    name = re.sub(r"[-\s]+", "_", given.strip().lower())
    name = _OTHER_NAMES.get(name, re.sub(r"^top_?(\d+)(_accuracy)?$", r"accuracy@\1", name))
    known = list(dict.fromkeys(criterion.name for criterion in _ALL))
    if _split(name)[0] not in known:
        close = "".join(f"Did you mean {each}? " for each in difflib.get_close_matches(name, known, 1))
        raise InputError(f"There is no criterion {quote(given)}. {close}Choose from {', '.join(known)}.")
    return name


def _split(name: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(\w+)@([1-9]\d{0,8})", name)
    return (f"{parts[1]}@K", int(parts[2])) if parts else (name, 0)


def criterion_named(name: str, terms: Terms) -> Criterion:
    """`name` is a standard one."""
    suitable = {criterion.name: criterion for criterion in _ALL if terms.task in criterion.tasks}
    general, depth = _split(name)
    if general not in suitable:
        raise InputError(
            f"The criterion {name} does not suit the target, whose task is {terms.task}. "
            f"Choose from {', '.join(suitable)}, or state the --task."
        )
    if name in ("cost", "pinball") and terms.costs is None and terms.kinks is None:
        needed = "--quantile" if name == "pinball" else "--cost" if terms.task in ONE_CLASS else "--under and --over"
        raise InputError(f"The criterion {name} needs its amounts. Give {needed}.")
    criterion = replace(suitable[general], name=name, terms=replace(terms, depth=depth))
    has_gains = name == "cost" and terms.costs is not None and (terms.costs < 0).any()
    return replace(criterion, range=Range.ANY) if has_gains else criterion
