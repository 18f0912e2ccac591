import pytest
from hypothesis import settings

from pipeline.archive.database import Archive

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def archive(tmp_path):
    opened = Archive(tmp_path / "home")
    yield opened
    opened.close()
