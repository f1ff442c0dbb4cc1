"""What a key's past says at a cut-off, as columns whose names read as words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fitwright.data.cells import Cells
from fitwright.data.columns import gathered
from fitwright.events.logs import Log
from fitwright.events.recipe import Mix
from fitwright.events.timeline import Past

Named = Iterator[tuple[str, Cells]]


def summaries(log: Log, keys: np.ndarray, cutoffs: np.ndarray) -> Named:
    """A count or a sum of no events is 0. Anything else about them is a gap."""
    past, windows = log.line.until(keys, cutoffs), log.recipe.windows
    before = {window.words: past.earlier(window.length) for window in windows}
    middle = windows[len(windows) // 2]
    trend = middle.words, before[middle.words], past.earlier(2 * middle.length)
    parts = [_timing(log, past), _counts(log, past, before, trend)]
    parts += [_amounts(name, values, past, before, trend) for name, values in log.numbers.items()]
    parts += [_mix(mix, log, past, trend) for mix in log.recipe.mixes]
    for part in parts:
        yield from ((log.recipe.prefix + name, cells) for name, cells in part)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)


def _timing(log: Log, past: Past) -> Named:
    line, (unit, size) = log.line, log.recipe.unit
    since_last, since_first = ((past.cutoffs - pick(line.times)) / size for pick in (past.last, past.first))
    yield f"{unit} since last event", since_last
    yield f"{unit} since first event", since_first
    yield f"{unit} from first to last event", since_first - since_last
    # Events of one moment, such as the lines of one order, have no gap between them.
    waits = np.where(line.waits > 0, line.waits / size, np.nan)
    gaps = past.last(line.sums(line.waits > 0), 0)
    mean = ratio(since_first - since_last, gaps)
    variance = ratio(past.last(line.sums(waits**2)), gaps * (gaps > 1)) - mean**2
    yield "different times with an event", gaps + (past.counts > 0)
    yield f"mean {unit} between events", mean
    yield f"deviation of {unit} between events", np.sqrt(np.maximum(variance, 0))
    yield f"most {unit} between events", past.last(line.highs(waits))
    latest = past.last(line.highs(np.where(line.waits > 0, np.arange(len(waits)), np.nan)), -1)
    yield f"{unit} between last two events", np.append(waits, np.nan)[np.nan_to_num(latest, nan=-1).astype(np.intp)]
    yield "time since last event, in usual gaps", ratio(since_last, mean)


def _counts(log: Log, past: Past, before: dict[str, Past], trend: tuple[str, Past, Past]) -> Named:
    line, longest = log.line, log.recipe.windows[-1]
    yield "events in all", past.counts
    for words, then in before.items():
        yield f"events in last {words}", past.counts - then.counts
    words, once, twice = trend
    yield f"rise in events over last {words}", past.counts - 2 * once.counts + twice.counts
    age = np.maximum(past.cutoffs - past.first(line.times), log.recipe.windows[0].length)
    yield f"events per {longest.words} since the first", np.nan_to_num(past.counts * longest.length / age)
    half_life = longest.length / 2
    faded = past.last(line.sums(np.ones(len(line.times)), half_life))
    faded *= 0.5 ** ((past.cutoffs - past.last(line.times)) / half_life)
    yield "events weighted by how recent", np.nan_to_num(faded)


def _amounts(
    name: str, values: np.ndarray, past: Past, before: dict[str, Past], trend: tuple[str, Past, Past]
) -> Named:
    line = past.line
    sums, filled = line.sums(values), line.sums(~np.isnan(values))
    total, count = past.last(sums, 0), past.last(filled, 0)
    yield f"total {name}", total
    yield f"mean {name}", ratio(total, count)
    yield f"highest {name}", past.last(line.highs(values))
    yield f"last {name}", past.last(values)
    for words, then in before.items():
        yield f"total {name} in last {words}", total - then.last(sums, 0)
    words, once, twice = trend
    lately = total - once.last(sums, 0)
    yield f"mean {name} in last {words}", ratio(lately, count - once.last(filled, 0))
    yield f"rise in {name} over last {words}", lately - (once.last(sums, 0) - twice.last(sums, 0))


def _mix(mix: Mix, log: Log, past: Past, trend: tuple[str, Past, Past]) -> Named:
    line, (codes, texts), (words, then, _) = log.line, log.mixes[mix.column], trend
    yield f"different values of {mix.column}", past.last(line.sums(line.is_new(codes)), 0)
    if mix.is_few:
        spelled = pl.Series([text.encode(errors="replace").decode() for text in texts], dtype=pl.String)
        yield f"last {mix.column}", gathered(spelled, past.last(codes, -1).astype(np.intp))
    code_of = {text: code for code, text in enumerate(texts) if text in mix.levels}
    for level in mix.levels:
        counts = line.sums(codes == code_of.get(level, -2))
        total = past.last(counts, 0)
        yield f"share of events with {mix.column} {level}", ratio(total, past.counts)
        yield f"events with {mix.column} {level} in last {words}", total - then.last(counts, 0)
