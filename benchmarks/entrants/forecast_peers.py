"""Forecasts the 0.75 quantile with statsforecast or mlforecast, in their own environment.

python forecast_peers.py statsforecast|mlforecast HISTORY FUTURE OUT FREQUENCY SEASON HORIZON

The tables have the columns unique_id, ds and y, and any others are known in advance. Neither library takes absent
periods, so those get the value before.
"""

import sys

import pandas as pd
from utilsforecast.preprocessing import fill_gaps


def by_statsforecast(
    history: pd.DataFrame, future: pd.DataFrame, frequency: str, season: int, horizon: int
) -> pd.DataFrame:
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    # Multiplicative errors make its intervals explode on some series, and it takes no season longer than 24.
    model = AutoETS(season if season <= 24 else 1, "AZZ")
    recent = history.groupby("unique_id").tail(730)[["unique_id", "ds", "y"]]
    found = StatsForecast([model], frequency, n_jobs=2).forecast(horizon, recent, level=[50])
    return found.rename(columns={"AutoETS-hi-50": "prediction"})


def by_mlforecast(
    history: pd.DataFrame, future: pd.DataFrame, frequency: str, season: int, horizon: int
) -> pd.DataFrame:
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import ExpandingMean, RollingMean
    from mlforecast.target_transforms import LocalStandardScaler

    longest = {7: [364], 12: [12], 52: [52]}[season]
    forecaster = MLForecast(
        {"prediction": LGBMRegressor(objective="quantile", alpha=0.75, n_jobs=2, verbose=-1)},
        frequency,
        lags=[*range(1, 8), *longest],
        lag_transforms={1: [ExpandingMean(), RollingMean(4), RollingMean(12), RollingMean(28, min_samples=1)]},
        target_transforms=[LocalStandardScaler()],
        date_features=["dayofweek", "dayofyear"] if season == 7 else ["month"],
    )
    # A model for each step, since a quantile that is fed back as a value would climb.
    forecaster.fit(history, static_features=[], max_horizon=horizon, dropna=False)
    inputs = None
    if len(future.columns) > 2:
        inputs = forecaster.make_future_dataframe(horizon).merge(future, how="left", on=["unique_id", "ds"])
    return forecaster.predict(horizon, X_df=inputs)


if __name__ == "__main__":
    way, past, ahead, out, frequency, season, horizon = sys.argv[1:]
    rows, wanted = fill_gaps(pd.read_parquet(past), frequency, end="global"), pd.read_parquet(ahead)
    filled = rows.columns.difference(["unique_id", "ds"])
    rows[filled] = rows.groupby("unique_id")[list(filled)].ffill()
    forecast = by_statsforecast if way == "statsforecast" else by_mlforecast
    answers = forecast(rows, wanted, frequency, int(season), int(horizon))
    wanted.merge(answers, how="left", on=["unique_id", "ds"])[["prediction"]].clip(lower=0).to_parquet(out)
