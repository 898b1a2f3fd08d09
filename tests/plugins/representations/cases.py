"""The specs and the windows that the representation tests share."""

import numpy as np
from hypothesis import strategies as st

import evbench
from evbench import Events
from tests.plugins.representations import reference

FOLDS = [
    "two-channel",
    "four-channel",
    "occupancy",
    "frequency",
    "sae",
    "voxel",
    "voxel:bins=1",
    "evrep",
    "evrep:variant=printed",
    "acdf",
    "acdf:output=score",
    "acdf:output=score:scales=3:length=63:alpha_f=0.3:alpha_e=0.5:v_e=5",
    "acdf:output=score:length=2",
    "evsurface",
    "evsurface:span_ms=0.02",
    "time-surface",
    "time-surface:tau_ms=0.01",
    "tore",
    "bina-rep",
    "bina-rep:bits=24",
    "stacked-histogram",
    "stacked-histogram:bins=7:clip=2",
    "event-stack",
    "event-stack:variant=time:depth=4:clip=2",
    "ergo12",
    "event-groups",
    "event-groups:slices=1",
    "gaussian-polarities",
    "gaussian-polarities:slices=1",
]
CPU_ONLY = [
    "evrep:variant=released",
    "lif",
    "lif:leak=5:threshold=2.5:reach=1",
    "hats",
    "hats:cell=3:radius=1:span_ms=0.03:tau_ms=0.01:layout=channels",
    "hats:cell=5:radius=2:span_ms=500:tau_ms=0.001",
]
SPECS = [*FOLDS, *CPU_ONLY, "est"]


def random_events(count, width=7, height=5, span=100_000, seed=0, first=0, **bounds):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, width, count), rng.integers(0, height, count)
    t = first + np.sort(rng.integers(0, span + 1, count))
    return Events(x, y, t, rng.integers(0, 2, count), width, height, **bounds)


@st.composite
def windows(draw):
    span = draw(st.sampled_from([0, 7, 70, 100_000, 10**7, 2**40]))
    first = draw(st.sampled_from([0, -5, 1_700_000_000_000_000]))
    margin = draw(st.sampled_from([None, 0, 3, 10**6]))
    bounds = {} if margin is None else {"start": first - margin, "end": first + span + margin}
    width, height = draw(st.sampled_from([(1, 1), (2, 1), (3, 4), (13, 11), (31, 24)]))
    count = draw(st.sampled_from([1, 2, 3, 11, 40, 130]))
    return random_events(count, width, height, span, draw(st.integers(0, 999)), first, **bounds)


def assert_right(spec, events, image=None):
    representation = evbench.representation(spec)
    image = representation(events) if image is None else image
    expected = reference.of(spec.partition(":")[0], representation, events)
    assert image.dtype == np.float32
    assert image.shape == expected.shape
    assert np.isfinite(image).all()
    # EvRep's spread is in seconds, and the network in EST computes its triangle in float32.
    floor = {"evrep": 1e-12, "est": 2e-4}.get(spec.partition(":")[0], 1e-5)
    np.testing.assert_allclose(image, expected, rtol=1e-5, atol=floor)
