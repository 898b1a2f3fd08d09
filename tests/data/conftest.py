import pytest

from tests.data.toys import LOADED


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """An empty cache of the test's own."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("EVBENCH_CACHE", str(folder))
    LOADED.clear()
    return folder
