from dataclasses import dataclass

import pytest

from evbench import timing
from evbench.runner.store import read_records
from tests import toys
from tests.toys import value

CLOCK = [0.0]


@dataclass(frozen=True, kw_only=True)
class Ticking(toys.Signed):
    """Takes 2 ms a call by a pretend clock, and 5 s more the first time."""

    def encode(self, events):
        CLOCK[0] += 0.002 if CLOCK[0] else 5.002
        return super().encode(events)


@pytest.mark.parametrize("batch_size", [1, 4])
def test_compile_time_stands_apart_from_latency(tmp_path, monkeypatch, batch_size):
    CLOCK[0] = 0.0
    monkeypatch.setattr(timing, "perf_counter", lambda: CLOCK[0])
    frame = toys.run(
        tmp_path, tasks=f"throughput:batch_size={batch_size}", representations=Ticking()
    )
    assert value(frame, "latency_ms") == pytest.approx(2 * batch_size)
    assert value(frame, "events_per_s") == pytest.approx(256 / 0.002)
    (record,) = read_records([tmp_path])
    assert record.outcome.details["compile_s"] == pytest.approx(5)
