"""Which settings a learner tries next: the user's own, or else the learned portfolio and then Optuna's."""

import itertools
import json
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any

from fitwright.learners.learner import Learner, Span
from fitwright.search.trial import BEND

SPACE_OF_ALL = {BEND: (False, True)}
MOST_COMBINATIONS = 10_000


@cache
def portfolio() -> dict[str, list[dict[str, Any]]]:
    """Settings for each learner, in the order learned by `benchmarks/learn_portfolio.py`."""
    return json.loads(resources.files(__package__).joinpath("portfolio.json").read_text())


class Proposals:
    def __init__(
        self,
        learner: Learner,
        seed: int,
        stated: Mapping[str, Any] | None = None,
        listed: Mapping[str, list[dict[str, Any]]] | None = None,
    ) -> None:
        """Where the user has `stated` some settings, the others stay at their defaults."""
        self._learner, self._seed = learner, seed
        self._listed = list((listed or portfolio()).get(learner.name, [{}]))
        self._space = {**learner.space, **SPACE_OF_ALL} if learner.space else {}
        self._results: list[tuple[dict[str, Any], float]] = []
        self._next: dict[str, Any] | None = None
        self.swept = [name for name, given in (stated or {}).items() if isinstance(given, dict | list)]
        if stated:
            self._space = {name: _options(given, learner.defaults[name]) for name, given in stated.items()}
            lists = [options for options in self._space.values() if isinstance(options, tuple)]
            grid = itertools.islice(itertools.product(*lists), MOST_COMBINATIONS)
            is_grid = len(lists) == len(stated)
            self._listed = [dict(zip(stated, values, strict=True)) for values in grid] if is_grid else []
            self._space = {} if is_grid else self._space

    def peek(self) -> dict[str, Any] | None:
        """The next settings, which stay the same until they are taken. None if there are no more."""
        if self._next is None and (self._listed or self._space):
            chosen = self._listed.pop(0) if self._listed else self._suggested()
            self._next = {BEND: False, **self._learner.defaults, **chosen}
        return self._next

    @property
    def is_tuning(self) -> bool:
        return bool(self._space) and not self._listed and self._next is None

    @property
    def untried(self) -> int:
        """Of the combinations that the user listed."""
        return (len(self._listed) + (self._next is not None)) * bool(self.swept and not self._space)

    def take(self) -> None:
        self._next = None
        self._seed += 1

    def tell(self, settings: dict[str, Any], loss: float) -> None:
        self._results.append((settings, loss))

    def _suggested(self) -> dict[str, Any]:
        import optuna

        space = {name: _distribution(options) for name, options in self._space.items()}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(n_startup_trials=4, seed=self._seed % 2**32))
            for settings, loss in self._results:
                known = {name: settings[name] for name in space if _holds(self._space[name], settings[name])}
                study.add_trial(
                    optuna.create_trial(params=known, distributions={name: space[name] for name in known}, value=loss)
                )
            return study.ask(space).params
        finally:
            optuna.logging.set_verbosity(verbosity)


def _options(given: Any, default: Any) -> Span | tuple[Any, ...]:
    kind = type(default) if type(default) in (int, float) else lambda value: value
    if isinstance(given, dict):
        low, high = kind(given["low"]), kind(given["high"])
        return Span(low, high, log=0 < 10 * low <= high)
    return tuple(dict.fromkeys(map(kind, given if isinstance(given, list) else [given])))


def _holds(options: Span | tuple[Any, ...], value: Any) -> bool:
    return options.low <= value <= options.high if isinstance(options, Span) else value in options


def _distribution(options: Span | tuple[Any, ...]) -> Any:
    from optuna import distributions

    if not isinstance(options, Span):
        return distributions.CategoricalDistribution(options)
    if isinstance(options.low, int) and isinstance(options.high, int):
        return distributions.IntDistribution(options.low, options.high, log=options.log)
    return distributions.FloatDistribution(options.low, options.high, log=options.log)
