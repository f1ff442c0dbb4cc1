import pytest

import fitwright


@pytest.fixture
def reopened(tmp_path):
    """A model as another process would get it."""

    def reopen(model):
        model.save(tmp_path / "reopened.fw")
        return fitwright.load(tmp_path / "reopened.fw")

    return reopen
