import sys

import pytest
from tables import mixed

import fitwright
from fitwright import cli
from fitwright.search.proposals import Proposals

TASKS = ["binary", "multiclass", "regression"]


@pytest.fixture(scope="session")
def compiled():
    """Compiles the hot loops once, so that the short searches of other tests have their time for learning."""
    with pytest.MonkeyPatch.context() as patch:
        allow_one_trial_each(patch)
        fitwright.fit(mixed("binary", 100), "y", seconds=600, quiet=True)


def allow_one_trial_each(patch):
    patch.setattr(Proposals, "take", lambda self: setattr(self, "peek", lambda: None))


@pytest.fixture
def one_trial_each(monkeypatch):
    """Ends a search by its work and not by the clock, so a slow machine changes nothing."""
    allow_one_trial_each(monkeypatch)


@pytest.fixture(scope="session")
def models(compiled):
    with pytest.MonkeyPatch.context() as patch:
        allow_one_trial_each(patch)
        return {task: fitwright.fit(mixed(task), "y", seconds=600, quiet=True) for task in TASKS}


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
