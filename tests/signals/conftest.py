from tests.trends.conftest import desk  # noqa: F401
