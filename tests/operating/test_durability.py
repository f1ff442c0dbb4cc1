import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import crashes
import pytest
from changing_world import orders

from fitwright import Store
from fitwright.errors import StorageError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits on files")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    crashes.store_about_to_promote(path := tmp_path_factory.mktemp("template") / "store")
    return path


@pytest.mark.parametrize("kind", crashes.KINDS)
def test_a_kill_at_any_moment_loses_nothing(kind, template, tmp_path):
    random.seed(0)
    assert crashes.crash(kind, template, tmp_path / "store")["faults"] == []


def test_a_store_that_cannot_grow_refuses_and_stays_whole(store, serve):
    import resource

    client, before = serve(store), resource.getrlimit(resource.RLIMIT_FSIZE)
    store.add(orders(600, 1, 35))
    # For a moment, no file of this process may be written past its first kilobyte.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        for job in (lambda: store.add(orders(100, 2)), store.update):
            with pytest.raises(StorageError, match="space"):
                job()
        answer, feedback = (
            client.post(path, json={"rows": orders(1, 3).to_dicts()}) for path in ("/predict", "/feedback")
        )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (answer.status_code, answer.json()["rows"][0]["id"], feedback.status_code) == (200, None, 507)
    assert crashes.faults(store._folder.path, set(orders(600, 1)["order"])) == []
    assert (len(store.rows()), store.update().challenger) == (1200, 2)


def test_two_updates_at_once_train_one_challenger(store):
    store.add(orders(600, 1, 35))
    command = [sys.executable, "-m", "fitwright", "store", "update", store._name, "--json"]
    with ThreadPoolExecutor(2) as pool:
        outcomes = [json.loads(out) for out in pool.map(subprocess.check_output, [command] * 2)]
    assert sorted(len(each["decisions"]) for each in outcomes) == [0, 1]
    assert len(store.history().models) == 2
    with store._folder.updating():
        assert Store(store._name).update().is_busy
