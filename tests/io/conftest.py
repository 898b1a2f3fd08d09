import pytest


@pytest.fixture
def small_chunks(monkeypatch):
    """Put block and chunk boundaries inside small files."""
    for module in ("binary", "prophesee", "aedat", "aedat4", "rosbag", "tables"):
        monkeypatch.setattr(f"evbench.io.{module}.CHUNK_EVENTS", 300)
    monkeypatch.setattr("evbench.io.binary.BLOCK_RECORDS", 101)
    monkeypatch.setattr("evbench.io.text.BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr("evbench.io.hdf5._SEARCH_ROWS", 64)
    monkeypatch.setattr("evbench.io.hdf5._JITTER_ROWS", 8)
