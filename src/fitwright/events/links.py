"""Columns from a list of links between keys, such as who called whom."""

from collections.abc import Callable, Sequence

import numpy as np

from fitwright.data.columns import read_as_before
from fitwright.data.keys import Keys, is_unique
from fitwright.data.raw import RawTable, ReadOptions
from fitwright.errors import InputError
from fitwright.events.logs import Log, time_column, windows_for
from fitwright.events.recipe import LinkRecipe
from fitwright.events.summaries import Named, ratio
from fitwright.events.timeline import Past, Timeline

MOST_PAIRS = 2_000_000  # of a row and a neighbour, at a time
ALWAYS = -1e300  # the time of a link that has none


def link_recipe(raw: RawTable, options: ReadOptions, stated: Sequence[str], latest: float, known: Keys) -> LinkRecipe:
    """Its ends are the two columns in which most values are `known` keys."""
    time, times = time_column(raw, options, stated, ()) or (None, np.zeros(0))
    some, count = (
        raw.take(np.flatnonzero(times <= latest)[:5000] if time else np.arange(min(raw.rows, 5000))),
        len(known),
    )
    names = [name for name in raw.names if not time or name != time.name]
    codes = {name: known.of(some, [name]) for name in names}
    shares = {name: np.count_nonzero((each >= 0) & (each < count)) for name, each in codes.items()}
    # A column that numbers the links, or gives their length, may hold such values by chance.
    ranked = sorted(
        names, key=lambda name: (shares[name] < 0.5 * max(shares.values()), len(names) > 2 and is_unique(some, [name]))
    )
    if len(names) < 2 or not shares[ranked[1]]:
        raise InputError(
            f"{raw.title} needs two columns of the rows' keys: where each link is from, and where it leads."
        )
    first, second = sorted(ranked[:2], key=names.index)
    return LinkRecipe(
        raw.name, (first, second), time, windows_for(time, times[times <= latest])[-2:][0] if time else None
    )


def link_summaries(
    raw: RawTable,
    options: ReadOptions,
    recipe: LinkRecipe,
    numbering: Keys,
    keys: np.ndarray,
    cutoffs: np.ndarray,
    log: Log | None,
) -> Named:
    sources, targets = (numbering.of(raw, [end]) for end in recipe.ends)
    times = np.full(raw.rows, ALWAYS)
    if recipe.time:
        times = read_as_before(raw, options, [recipe.time]).values[recipe.time.name]
    times = np.where((sources < 0) | (targets < 0) | (sources == targets), np.nan, times)
    for way, ends in (("out", sources), ("in", targets)):
        past = Timeline.of(ends, times, len(numbering)).until(keys, cutoffs)
        yield f"links {way}", past.counts
        if recipe.window:
            yield f"links {way} in last {recipe.window.words}", past.counts - past.earlier(recipe.window.length).counts

    # Each neighbour once, from the first link either way.
    owners, others, times = np.append(sources, targets), np.append(targets, sources), np.tile(times, 2)
    both = Timeline.of(owners, times, len(numbering))
    firsts = both.rows[both.is_new(others[both.rows])]
    line = Timeline.of(owners[firsts], times[firsts], len(numbering))
    neighbours, past = others[firsts][line.rows], line.until(keys, cutoffs)
    yield "neighbours", past.counts
    if recipe.window:
        yield f"new neighbours in last {recipe.window.words}", past.counts - past.earlier(recipe.window.length).counts

    def about(theirs: np.ndarray, when: np.ndarray) -> dict[str, np.ndarray]:
        facts = {"neighbours' mean number of neighbours": line.until(theirs, when).counts}
        if log:
            their_past, window, (unit, size) = log.line.until(theirs, when), log.recipe.windows[-2:][0], log.recipe.unit
            lately = their_past.counts - their_past.earlier(window.length).counts
            facts[f"neighbours' mean {unit} since last event"] = (when - their_past.last(log.line.times)) / size
            facts[f"neighbours' mean events in last {window.words}"] = lately
            facts[f"share of neighbours with no event in last {window.words}"] = lately == 0
        return facts

    yield from _means(past, neighbours, about).items()


def _means(
    past: Past, neighbours: np.ndarray, about: Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Over each row's neighbours, as they stood at that row's cut-off."""
    sizes, parts = past.ends - past.begins, []
    borders = np.flatnonzero(np.diff(np.cumsum(sizes) // MOST_PAIRS)) + 1
    for rows in np.split(np.arange(len(sizes)), borders):
        counts = sizes[rows]
        owner = np.repeat(np.arange(len(rows)), counts)
        places = (past.begins[rows] - np.cumsum(counts) + counts)[owner] + np.arange(len(owner))
        facts = about(neighbours[places], past.cutoffs[rows][owner])
        parts.append(
            {
                name: ratio(
                    *(np.bincount(owner, each, len(rows)) for each in (np.nan_to_num(values), values == values))
                )
                for name, values in facts.items()
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
