"""The learners that join a forecast, and the settings that they begin with.

They are more cautious than those for tables. Series move together, so many rows may be only one example of a promotion.
"""

from typing import Any

from fitwright.search.trial import BEND, HALF_LIFE

_ALL, _LATELY = {HALF_LIFE: 0.0}, {HALF_LIFE: 0.3}
_CAUTIOUS_NETWORK = {"rate": 0.01, "size": 0.6, "embedding": 1, "knots": 8, "dropout": 0.25, "decay": 0.3}

PORTFOLIO: dict[str, list[dict[str, Any]]] = {
    "boosting": [
        {"rate": 0.08, "leaf_rows": 40, "size": 0.4, "column_share": 0.35, BEND: True, **_ALL},
        {"rate": 0.08, **_LATELY},
        {"rate": 0.08, "leaf_rows": 20, "random_splits": True, "column_share": 0.6, BEND: True, **_LATELY},
        {"rate": 0.05, "leaf_rows": 150, "size": 0.2, "column_share": 0.3, **_ALL},
    ],
    "network": [
        {**_CAUTIOUS_NETWORK, BEND: True, **_ALL},
        {"rate": 0.015, **_ALL},
        {"rate": 0.015, BEND: True, **_LATELY},
        {**_CAUTIOUS_NETWORK, **_LATELY},
    ],
    "additive": [{BEND: True, **_ALL}, _LATELY],
}
