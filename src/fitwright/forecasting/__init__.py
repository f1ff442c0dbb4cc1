"""Series in time: their periods, what is known at an origin, simple rules, backtests, and the doubt in a forecast."""
