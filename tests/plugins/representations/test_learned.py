import numpy as np
import pytest
import torch

import evbench
from evbench import Events
from tests.plugins.representations import reference
from tests.plugins.representations.cases import random_events

BATCH = [
    random_events(150, seed=1),
    random_events(0),
    random_events(1, seed=2),
    random_events(40, span=0, seed=3),
    random_events(60, seed=4, first=2**50, start=2**50 - 999, end=2**50 + 10**6),
]
SPECS = ["est", "matrix-lstm", "matrix-lstm:hidden=2:intervals=3:time=tau:excite=true"]


def plain_est(representation, stage, events):
    """The network at every event and bin."""
    image = torch.zeros(2, representation.bins, events.height, events.width)
    for row in reference.rows(events):
        tau = float(row.tau)
        centres = torch.arange(representation.bins) / (representation.bins - 1)
        image[1 - row.off, :, row.y, row.x] += tau * stage.kernel(tau - centres)
    return image.flatten(0, 1)


def plain_matrix_lstm(representation, stage, events):
    """The LSTM on one pixel at a time."""
    intervals = representation.intervals
    image = torch.zeros(intervals, representation.hidden, events.height, events.width)
    for part in range(intervals):
        inside = [r for r in reference.rows(events) if reference.time_bin(r, intervals) == part]
        for (y, x), own in reference.by_pixel(inside).items():
            gaps = np.diff([row.t for row in own], prepend=own[0].t)
            times = (
                [row.tau for row in own]
                if representation.time == "tau"
                else gaps / max(gaps.max(), 1)
            )
            features = torch.tensor([[row.p, float(t)] for row, t in zip(own, times, strict=True)])
            image[part, :, y, x] = stage.lstm(features)[0][-1]
    image = image.flatten(0, 1)
    return image * stage.gate(image.mean((1, 2)))[:, None, None] if representation.excite else image


def shaken_stage(representation, seed):
    torch.manual_seed(seed)
    stage = representation.stage()
    with torch.no_grad():
        for weights in stage.parameters():
            weights += 0.2 * torch.randn_like(weights)
    return stage


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spec", SPECS)
def test_values_and_gradients_equal_the_plain_network(spec, seed):
    representation = evbench.representation(spec)
    stage = shaken_stage(representation, seed)
    plain = plain_est if spec == "est" else plain_matrix_lstm
    images = stage(*representation.stage_inputs(BATCH, "cpu"))
    expected = torch.stack([plain(representation, stage, events) for events in BATCH])
    torch.testing.assert_close(images, expected, rtol=1e-4, atol=1e-4)
    pull = torch.randn_like(images)
    gradients = (torch.autograd.grad(i, list(stage.parameters()), pull) for i in (images, expected))
    for found, right in zip(*gradients, strict=True):
        torch.testing.assert_close(found, right, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("spec", SPECS)
def test_learns_and_repeats_exactly(spec):
    representation = evbench.representation(spec)
    inputs = representation.stage_inputs(BATCH, "cpu")
    target = shaken_stage(representation, 7)(*inputs).detach()

    def losses():
        torch.manual_seed(0)
        stage = representation.stage()
        optimiser = torch.optim.Adam(stage.parameters(), 1e-2)
        for _ in range(25):
            optimiser.zero_grad()
            loss = (stage(*inputs) - target).square().mean()
            loss.backward()
            optimiser.step()
            yield loss.item()

    first = list(losses())
    assert representation.trainable
    assert first[-1] < 0.7 * first[0]
    assert first == list(losses())


@pytest.mark.parametrize("spec", SPECS)
def test_a_batch_without_events_gives_zeros_and_can_be_trained_on(spec):
    representation = evbench.representation(spec)
    images = representation.stage()(*representation.stage_inputs([random_events(0)], "cpu"))
    images.sum().backward()
    assert not images.any()


@pytest.mark.parametrize("spec", SPECS)
def test_autocast_changes_nothing(spec):
    representation = evbench.representation(spec)
    expected = representation.batch(BATCH)
    with torch.autocast("cpu", torch.bfloat16):
        assert torch.equal(representation.batch(BATCH), expected)


def test_matrix_lstm_reads_a_hot_pixel_to_its_end():
    representation, count = evbench.representation("matrix-lstm"), 100_000
    p = np.random.default_rng(0).choice([-1, 1], count)
    image = representation(Events([0] * count, [0] * count, np.arange(count), p, 2, 1))
    tail = torch.tensor([[sign, 1.0] for sign in p[-500:].tolist()])
    expected = representation.ready_stage("cpu").lstm(tail)[0][-1].detach()
    np.testing.assert_allclose(image[:, 0, 0], expected, atol=1e-5)
