import pytest

from tests.trends.desk import Desk


@pytest.fixture
def desk(archive):
    return Desk(archive)
