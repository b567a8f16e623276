import pytest

from tests.deliverables.surveys import log_bridge, log_wall


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def bridge(data):
    return log_bridge(data)


@pytest.fixture
def wall(data):
    return log_wall(data)
