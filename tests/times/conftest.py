import pytest
from series import churn, parted, purchases, sales
from tables import LINEAR, ONCE

import fitwright


@pytest.fixture(scope="session")
def shops():
    return parted(sales(), 14)


@pytest.fixture(scope="session")
def forecaster(shops, compiled):
    past, later = shops
    stated = {"key": "shop", "under": 3, "over": 1, "learners": "boosting"}
    return fitwright.forecast(past, "units", "day", future=later.drop("units"), **stated, **ONCE)


@pytest.fixture(scope="session")
def log():
    return purchases()


@pytest.fixture(scope="session")
def churn_model(log):
    return fitwright.fit(churn(log, 200), "left", events=log, key="customer", cutoff="cutoff", **LINEAR)
