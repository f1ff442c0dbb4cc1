import shutil

import httpx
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


@pytest.fixture
def serve():
    """Starts servers on 127.0.0.1, and gives a client of each."""
    started = []

    def start(source, **options):
        started.append(fitwright.serve(source, port=0, background=True, **options))
        return httpx.Client(base_url=started[-1].url, trust_env=False, timeout=30)

    yield start
    for server in started:
        server.stop()
