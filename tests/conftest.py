import os
import sys

import httpx
import pytest
from browsing import CHROMIUM, OFFLINE
from tables import ONCE, mixed

import fitwright
from fitwright import cli

os.environ.update(ORT_DISABLE_TELEMETRY="1", MLFLOW_DISABLE_TELEMETRY="true")
TASKS = ["binary", "multiclass", "regression"]


@pytest.fixture(scope="session")
def compiled():
    """Compiles the hot loops once, so that the short searches of other tests have their time for learning."""
    fitwright.fit(mixed("binary", 100), "y", **ONCE)


@pytest.fixture(scope="session")
def models(compiled):
    return {task: fitwright.fit(mixed(task), "y", **ONCE) for task in TASKS}


@pytest.fixture(params=TASKS)
def task(request):
    return request.param


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder. Gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fitwright", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return (ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    yield (page := browser.new_page())
    page.close()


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
