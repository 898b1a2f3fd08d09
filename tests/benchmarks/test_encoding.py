"""Run `pytest tests/benchmarks/test_encoding.py`. Each group is one representation and size.

`python -m tests.benchmarks.peers` makes the same comparison in turns, and checks the targets.
"""

from functools import cache

import numpy as np
import pytest

import evbench
from tests.benchmarks.baselines import PEERS
from tests.benchmarks.inputs import SIZES, moving_edges

window = cache(lambda size: moving_edges(*SIZES[size]))


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setattr("evbench.kernels.threads.available", lambda: 1)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("spec", dict.fromkeys(peer.spec for peer in PEERS))
def test_evbench(benchmark, spec, size):
    benchmark.group = f"{spec} at {size}"
    representation, events = evbench.representation(spec), window(size)
    representation(events)
    assert benchmark(representation, events).any()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("peer", PEERS, ids=lambda peer: f"{peer.spec}-{peer.name}")
def test_peer(benchmark, peer, size):
    if SIZES[size][0] > peer.most_events:
        pytest.skip("would take minutes")
    benchmark.group = f"{peer.spec} at {size}"
    try:
        call = peer.prepare(window(size))
    except ImportError:
        pytest.skip("needs the bench extra")
    assert benchmark.pedantic(call, rounds=3, warmup_rounds=1).any()


@pytest.mark.parametrize("spec", ["four-channel", "evrep", "acdf"])
def test_the_baselines_written_here_compute_the_same_thing(spec):
    (peer,) = (peer for peer in PEERS if peer.spec == spec)
    expected = evbench.representation(spec)(window("a"))
    np.testing.assert_allclose(peer.prepare(window("a"))(), expected, atol=1e-6)


def test_tonic_computes_the_same_hats():
    pytest.importorskip("tonic")
    (peer,) = (peer for peer in PEERS if peer.spec == "hats")
    tiles = evbench.representation("hats:layout=channels")(window("a"))[:, ::10, ::10]
    theirs = peer.prepare(window("a"))()[:, ::-1].reshape(-1, 98).T
    np.testing.assert_allclose(tiles.reshape(98, -1), theirs, rtol=1e-4)
