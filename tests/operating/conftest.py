import shutil

import pytest
from changing_world import orders
from tables import LINEAR

import fitwright


@pytest.fixture(scope="session")
def first_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("first") / "orders"
    fitwright.Store.init(path, orders(600, 0), "late", key="order", trials=1, **LINEAR).close()
    return path


@pytest.fixture
def store(first_store, tmp_path):
    with fitwright.Store(shutil.copytree(first_store, tmp_path / "orders")) as opened:
        yield opened
