"""The seasons of a set of series."""

import numpy as np

from fitwright.forecasting.frequency import Frequency

MOST_SERIES, MOST_PERIODS, LONGEST = 300, 3000, 400
LEAST_PEAK, LEAST_RISE = 0.12, 0.2  # of the autocorrelation


def seasons_of(values: np.ndarray, frequency: Frequency, length: int) -> tuple[int, ...]:
    """Those of the calendar that the series are long enough for. Without any, the one that the values show."""
    if frequency.seasons or frequency.unit == "month":
        return tuple(each for each in frequency.seasons if each + 2 <= length)
    some = values[:: 1 + len(values) // MOST_SERIES]
    lines = [
        line[known[0] : known[-1] + 1][-MOST_PERIODS:]
        for line in some
        if len(known := np.flatnonzero(line == line)) > 7
    ]
    products, squares = np.zeros(LONGEST + 2), 0
    for line in lines:
        places = np.flatnonzero(line == line)
        rest = np.zeros(len(line))
        rest[places] = line[places] - np.polynomial.Polynomial.fit(places, line[places], 1)(places)
        if (size := np.linalg.norm(rest)) > 1e-9 * np.abs(line[places]).max():
            power = np.abs(np.fft.rfft(rest / size, 2 * len(line))) ** 2
            lags = np.fft.irfft(power)[: min(len(line), len(products))]
            products[: len(lags)] += len(line) * lags
            squares += len(line)
    if not squares:
        return ()
    likeness, lags = products / squares, np.arange(2, max(min(LONGEST, length // 2), 2) + 1)
    rises = likeness[lags] - np.minimum.accumulate(likeness)[lags]
    is_peak = (likeness[lags] >= np.maximum(likeness[lags - 1], likeness[lags + 1])) & (rises > LEAST_RISE)
    peaks = lags[is_peak & (likeness[lags] > max(LEAST_PEAK, 3.5 / np.sqrt(squares)))]
    # A multiple of the season is a peak too, and may be the higher by chance.
    return (int(peaks[likeness[peaks] >= 0.8 * likeness[peaks].max()][0]),) if len(peaks) else ()
