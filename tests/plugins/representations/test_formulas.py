import math
import pickle

import numpy as np
import pytest
from hypothesis import given

import evbench
from evbench import Events, registry
from evbench.kernels.steps import constants_type, make_event
from evbench_plugins.representations import arithmetic
from tests.plugins.representations.cases import FOLDS, SPECS, assert_right, random_events, windows

EPOCH = 1_700_000_000_000_000
CORNERS = {
    "no events": Events([], [], [], [], 7, 5),
    "no events in a window": Events([], [], [], [], 7, 5, start=10, end=1000),
    "one event": Events([6], [4], [EPOCH], [1], 7, 5),
    "equal times": random_events(90, span=0, first=EPOCH),
    "past 2^32 µs": random_events(90, span=2**35),
    "the longest window": random_events(90, span=2**62, first=-(2**61)),
    "wide bounds": random_events(90, start=-(10**5), end=10**6),
    "several blocks": random_events(1100, 23, 21),
}


def one_pixel(t, p):
    zeros = np.zeros(len(t), np.uint16)
    return Events(zeros, zeros, t, p, 2, 1)


def test_every_built_in_has_a_reference():
    built_in = {
        name
        for name, entry in registry.installed().entries["representation"].items()
        if entry.package == "evbench"
    }
    assert built_in - {spec.partition(":")[0] for spec in SPECS} == {"evrepsl", "matrix-lstm"}


@pytest.mark.parametrize("spec", SPECS)
@given(events=windows())
def test_equals_the_reference(spec, events):
    assert_right(spec, events)


@pytest.mark.parametrize("spec", SPECS)
def test_corner_cases(spec):
    for events in CORNERS.values():
        assert_right(spec, events)


@pytest.mark.parametrize("spec", SPECS)
def test_survives_pickling_after_use(spec):
    representation, events = evbench.representation(spec), random_events(50)
    image = representation(events)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(representation))(events), image)


@pytest.mark.parametrize("spec", FOLDS)
def test_indices_stay_inside_their_cells(spec):
    """The built-in folds are compiled without bounds checks, so Python checks them here."""
    fold = evbench.representation(spec)
    events = random_events(23, 1, 1, span=49)
    names = fold.compiled_steps.constants
    k = constants_type(names)(events.duration, len(events), *fold.constant_values(events))
    cell = np.zeros(1, fold.compiled_steps.cell)
    cell = cell.view(np.recarray)[0] if cell.dtype.names else cell[0]
    for number, (t, p) in enumerate(zip(events.t.tolist(), events.p.tolist(), strict=True)):
        fold.update(cell, fold.weigh(make_event(t - events.start, p, number, k.duration), k), k)
    out = np.full(len(fold.channel_names()), np.nan, np.float32)
    fold.finish(cell, out, k)
    assert_right(spec, events, out.reshape(-1, 1, 1))


@pytest.mark.parametrize(
    "spec",
    [
        *("two-channel", "four-channel", "frequency", "voxel", "evrep", "acdf:output=score"),
        *("evsurface", "tore", "stacked-histogram:clip=100000", "event-stack", "ergo12"),
        *("event-groups", "gaussian-polarities", "lif"),
    ],
)
def test_100_000_events_on_one_pixel(spec):
    rng = np.random.default_rng(0)
    events = one_pixel(np.sort(rng.integers(0, 10**6, 100_000)), rng.random(100_000) < 0.9)
    assert_right(spec, events)


def test_hats_and_est_with_100_000_events_on_one_pixel():
    events = one_pixel(np.arange(100_000), np.ones(100_000, bool))
    assert evbench.representation("hats:tau_ms=1e12")(events).sum() == pytest.approx(100_001 / 2)
    assert evbench.representation("est")(events).sum() == pytest.approx(100_000 / 2, rel=1e-5)


def test_counts_go_past_the_whole_numbers_of_float32():
    count = 2**24 + 2**20
    events = one_pixel(np.zeros(count, np.int8), np.ones(count, bool))
    for spec in ("two-channel", "four-channel", "voxel", "evrep"):
        assert evbench.representation(spec)(events)[0, 0, 0] == count
    assert evbench.representation("ergo12:channels=count_w6")(events)[0, 0, 0] == count / 8


def test_voxel_keeps_a_sum_that_grows_and_cancels():
    t = np.r_[0, np.full(400_000, 1), 10]
    image = evbench.representation("voxel:bins=2")(one_pixel(t, np.arange(len(t)) <= 200_000))
    np.testing.assert_allclose(image[:, 0, 0], [1, -1], atol=1e-5)


def test_evrep_finds_a_small_spread_in_long_gaps():
    gaps = 10**10 + np.arange(1000) % 2
    evrep = evbench.representation("evrep:channels=temporal")
    assert evrep(one_pixel(np.r_[0, gaps].cumsum(), [1] * 1001))[0, 0, 0] == pytest.approx(0.5e-6)
    assert evrep(one_pixel(np.arange(1000) * (10**10 + 1), [1] * 1000))[0, 0, 0] == 0


@given(events=windows())
def test_evrep_cannot_tell_a_window_from_its_reverse(events):
    x, y, t, p = (column[::-1] for column in events.columns)
    reverse = Events(x, y, events.end - t, p, events.width, events.height)
    evrep = evbench.representation("evrep")
    np.testing.assert_allclose(evrep(reverse), evrep(events), rtol=1e-5, atol=1e-9)


def test_acdf_scores_long_strings_on_dense_and_sparse_sensors():
    dense = random_events(6000, 20, 15)
    assert_right("acdf:output=score", dense)
    assert_right("acdf:output=score", Events(*random_events(99, 2, 2).columns, 50, 50))


def test_an_event_on_a_boundary_goes_to_the_later_bin():
    events = one_pixel(np.arange(50), [0] * 50)
    image = evbench.representation("stacked-histogram:bins=49")(events)
    assert image[:49, 0, 0].tolist() == [1] * 48 + [2]


def test_hats_refuses_a_surface_wider_than_its_tile():
    with pytest.raises(evbench.UsageError, match="needs cell=11 or more"):
        evbench.representation("hats:radius=5")


def test_vector_exp_and_log():
    for value in -np.geomspace(1e-9, 80, 300):
        assert arithmetic.exp(value) == pytest.approx(math.exp(value), rel=3e-7, abs=0)
    for value in np.linspace(-600, 600, 1001):
        assert arithmetic.exp64(value) == pytest.approx(math.exp(value), rel=2e-13, abs=0)
    for value in np.geomspace(1e-30, 1e30, 301):
        assert arithmetic.log(value) == pytest.approx(math.log(value), rel=3e-7)
    assert (arithmetic.exp(0.0), arithmetic.exp(-1e18), arithmetic.log(1.0)) == (1, 0, 0)


@pytest.mark.parametrize("dataset", ["nmnist", "ncars"])
@pytest.mark.parametrize(
    ("key", "spec", "tolerance"),
    [
        ("two_channel", "two-channel", 0),
        ("four_channel", "four-channel", 5e-4),
        ("voxel", "voxel:bins=5", 5e-4),
        ("evsurface", "evsurface:span_ms=50", 5e-4),
        ("evrep_released", "evrep:variant=released", 5e-4),
        ("evrep", "evrep", 1e-7),
        ("acdf", "acdf", 0),
        ("acdf_scales3", "acdf:scales=3", 0),
        ("acdf_score", "acdf:output=score", 1e-6),
    ],
)
def test_equals_the_authors_on_real_samples(shared, dataset, key, spec, tolerance):
    saved = np.load(shared / "expected" / f"{dataset}.npz")
    events = Events(*(saved[name] for name in ("x", "y", "t", "p", "width", "height")))
    image = evbench.representation(spec)(events)
    np.testing.assert_allclose(image, saved[key].reshape(image.shape), rtol=0, atol=tolerance)
