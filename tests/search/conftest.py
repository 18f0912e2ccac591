import pytest

from pipeline.search.searcher import Searcher


@pytest.fixture
def searcher(archive):
    opened = Searcher(archive)
    yield opened
    opened.close()
